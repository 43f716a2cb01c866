PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: setup run demo test lint

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --constraint constraints.txt --editable ".[dev,onnx,ray]"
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

test: setup
	.venv/bin/pytest --numprocesses 2 --dist loadfile

lint: setup
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
