PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint lab generated

$(BIN)/orch: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

demo: $(BIN)/orch
	$(BIN)/python -m examples.demo

test: $(BIN)/orch
	$(BIN)/python -m compileall -q orchestrator thin_runtime
	$(BIN)/pytest --numprocesses auto --dist worksteal

lint: $(BIN)/orch
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# The image of the throw-away hosts that tests use. Needs root, on Debian, with debootstrap and apt-utils.
lab: $(BIN)/orch
	$(BIN)/python -m tests.support.lab

# The reference pages and the JSON Schemas, from the code.
generated: $(BIN)/orch
	$(BIN)/python -m tools.generate
