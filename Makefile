PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint docs audit benchmark

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	$(BIN)/python -m compileall -q src
	touch $@

demo: install
	$(BIN)/vintagelab run studies/demo.toml

test: install
	$(BIN)/pytest --quiet --numprocesses 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: install
	$(BIN)/vintagelab schema > docs/study.schema.json
	$(BIN)/python -m vintagelab.analyses.reference > docs/keys.md

audit: install
	PYTHONPATH=tests $(BIN)/python -m audit $(ARGS)

benchmark: install
	$(BIN)/pip install --quiet --constraint constraints.txt duckdb glum
	$(BIN)/python tests/benchmarks/side_by_side.py $(ARGS)
