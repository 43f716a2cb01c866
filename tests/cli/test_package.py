import os
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_help_imports_nothing_heavy():
    code = "import sys; from pedcast.cli.app import app; app(['--help'], standalone_mode=False); print(*sys.modules)"
    words = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert {"predict", "train", "models"} <= words
    assert not {"torch", "numpy", "pandas", "mlflow"} & words


def test_a_mistake_gets_one_message_and_no_traceback(tmp_path):
    done = subprocess.run(["pedcast", "inspect", "missing.csv"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert "missing.csv" in done.stderr


def test_the_wheel_alone_forecasts_and_draws_outside_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}, "text": True}
    assert str(tmp_path) in subprocess.check_output([sys.executable, "-c", "import pedcast; print(pedcast)"], **options)
    for command in ("sample walk.csv --seconds 20", "predict walk.csv -o next.csv --plot next.png"):
        subprocess.run([sys.executable, "-m", "pedcast", *command.split()], check=True, **options)
    assert (tmp_path / "next.csv").read_text().startswith('"id","at","step","time","x","y"')
    assert (tmp_path / "next.png").read_bytes().startswith(b"\x89PNG")
