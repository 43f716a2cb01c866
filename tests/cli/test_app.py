import subprocess
import sys


def test_help_imports_nothing_heavy():
    code = "import sys; from pedcast.cli.app import app; app(['--help'], standalone_mode=False); print(*sys.modules)"
    words = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert {"predict", "train", "models"} <= words
    assert not {"torch", "numpy", "pandas", "mlflow"} & words


def test_a_mistake_gets_one_message_and_no_traceback(tmp_path):
    done = subprocess.run(["pedcast", "inspect", "missing.csv"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert "missing.csv" in done.stderr
