# `make demo` and `make test` need only Python 3.11+ and make: each installs what it needs into .venv.
PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test lint

demo: .venv/.has-hornbeam
	mkdir -p build
	$(BIN)/hornbeam fit example:credit --target outcome -o build/credit.json

test: .venv/.has-test
	$(BIN)/pytest -n auto --maxprocesses 4 $(PYTEST_ARGS)

lint: .venv/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/.has-hornbeam: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv
