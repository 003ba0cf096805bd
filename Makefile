PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test test-slow test-cluster notebooks lint java

install: .venv/installed

demo: java install
	$(BIN)/avepipe demo

test: java install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2

test-slow: java install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 -m slow

test-cluster: java install
	$(BIN)/pytest -m cluster

notebooks: java install
	$(BIN)/jupyter execute notebooks/*.ipynb

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("avepipe needs Python 3.11 or newer: run make with PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --editable '.[dev]'
	touch $@

# Checked before the long install, not after it.
java:
	@"$${JAVA_HOME:+$$JAVA_HOME/bin/}java" -version 2>/dev/null || \
	{ echo "Spark needs Java 17 or newer. Install it (apt install default-jre-headless, or brew install openjdk@17), or set JAVA_HOME." >&2; exit 2; }
