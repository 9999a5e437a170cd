PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs bench bench-search bench-real soak test-agents test-windows compiled

demo: .venv/installed
	$(BIN)/swarm-es demo --goal findings --text $(DIR)

test: .venv/installed-dev compiled
	$(BIN)/pytest -q -n auto

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32
	$(BIN)/lint-imports

docs: .venv/installed
	$(BIN)/python -m tests.api_page

bench: .venv/installed-dev .venv/installed-bench compiled
	$(BIN)/python -m tests.benchmarks.speed $(ARGS)

bench-search: .venv/installed-bench compiled
	$(BIN)/python -m tests.benchmarks.search $(ARGS)

bench-real: .venv/installed-bench compiled
	$(BIN)/python -m tests.benchmarks.real $(ARGS)

test-agents: .venv/installed-dev compiled
	$(BIN)/python -m tests.agents.real $(ARGS)

test-windows: .venv/installed-dev compiled
	$(BIN)/python -m tests.windows.wine $(ARGS)

soak: .venv/installed-dev compiled
	$(BIN)/python -m tests.faults.soak $(ARGS)

# An installed package has bytecode; without it every command that a test starts compiles the source again.
compiled: | $(BIN)/python
	@$(BIN)/python -m compileall -q swarm_es

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	@touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e ".[$*]"
	@touch $@
