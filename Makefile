PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: setup run demo experiments test lint

# A .venv names the place it was made in. A zip download has no .git, and DVC must be told so.
# Without the link, a bare `mlflow ui` before the first run would make a second database.
# DVC that is killed as it rewrites its list of locks leaves the file empty, and then refuses to start.
setup: .venv/installed
	@. .venv/bin/activate; test "$$VIRTUAL_ENV" -ef .venv || { \
		echo "This folder was moved or copied, and .venv still names the old place. Run rm -r .venv, then make again." >&2; \
		exit 1; }
	@test -e .git || git rev-parse >/dev/null 2>&1 || grep -qs no_scm .dvc/config.local || { \
		echo "This is not a git clone, so DVC will work without git. After a git init, delete .dvc/config.local." >&2; \
		.venv/bin/dvc config --local core.no_scm true; }
	@test -e mlflow.db -o -L mlflow.db || ln -s mlruns/mlflow.db mlflow.db || true
	@test -s .dvc/tmp/rwlock || rm -f .dvc/tmp/rwlock

.venv/installed: pyproject.toml constraints.txt
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --constraint constraints.txt --editable ".[dev,onnx,ray,video]"
	grep -q MLFLOW_DISABLE_TELEMETRY .venv/bin/activate || echo 'export MLFLOW_DISABLE_TELEMETRY=true' >> .venv/bin/activate
	touch $@

# fetch exits with 3 when no source can be reached. Any other failure, such as a wrong hash, stops here.
run: setup
	@.venv/bin/pedcast fetch; status=$$?; \
	if [ $$status = 3 ]; then \
		echo "No data source can be reached, so this runs the demo on a SIMULATED crowd, not on ETH/UCY." >&2; \
		.venv/bin/dvc repro pipelines/demo/dvc.yaml; \
	elif [ $$status = 0 ]; then .venv/bin/dvc repro; \
	else exit $$status; fi

demo: setup
	.venv/bin/dvc repro pipelines/demo/dvc.yaml

# DVC lists every parameter and dependency of every pipeline, and has no setting to keep fewer.
MODEL ?= ov-modes
experiments:
	@dvc exp show --only-changed --drop 'Created|data/|src/|.*[af]de(_px)?$$' --keep '$(MODEL)\.' $(OPTIONS)

test: setup
	.venv/bin/pytest --numprocesses 2 --dist loadfile

lint: setup
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports --no-cache
