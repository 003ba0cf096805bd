PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test test-slow test-long test-cluster test-matrix test-install test-browser worker-env notebooks lint java

install: .venv/installed

demo: java install
	$(BIN)/avepipe demo

test: java install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2

test-slow test-long: test-%: java install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 -m $*

test-cluster: java worker-env
	$(BIN)/pytest -m cluster

# The Spark tests on each older Spark, or with TESTS, only those.
test-matrix: test-spark-3.5 test-spark-4.0

test-spark-%: java .venv/spark-%
	PYTHONPATH=$(CURDIR)/.venv/spark-$* SPARK_HOME=$(CURDIR)/.venv/spark-$*/pyspark OMP_NUM_THREADS=1 \
		$(BIN)/pytest $(or $(TESTS),--numprocesses 2 tests/spark tests/pipelines tests/quality tests/warehouse)

.PRECIOUS: .venv/spark-%
.venv/spark-%: | install
	$(BIN)/pip install --quiet --no-compile --target $@ 'pyspark==$*.*' delta-spark

test-install test-browser: test-%: java install
	$(BIN)/pytest -m $*

worker-env: build/worker-env.tar.gz

build/worker-env.tar.gz: .venv/installed conf/worker-requirements.txt $(shell find avepipe -name '*.py')
	rm -rf build/worker-env $@
	$(PYTHON) -m venv --without-pip build/worker-env
	$(BIN)/pip freeze --exclude-editable > build/versions.txt
	$(BIN)/pip --python build/worker-env/bin/python install --quiet --no-compile -c build/versions.txt -r conf/worker-requirements.txt
	$(BIN)/pip --python build/worker-env/bin/python install --quiet --no-compile --no-deps .
	$(BIN)/venv-pack --quiet --prefix build/worker-env --output $@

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
