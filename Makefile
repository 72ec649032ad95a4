PYTHON ?= python3
BIN := .venv/bin
OLDEST := .venv/oldest

.PHONY: demo reference test test-oldest

demo: .venv/.product
	$(BIN)/ritornel demo

reference: .venv/.development
	$(BIN)/python docs/reference.py

# Test processes run side by side, so each keeps to one thread.
test: .venv/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

# The lowest version of each dependency that pyproject.toml allows. Old libraries warn of changes that have since come.
test-oldest: $(OLDEST)/.installed
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(OLDEST)/bin/pytest -q -W ignore::DeprecationWarning $(TESTS)

$(OLDEST)/.installed: pyproject.toml
	$(PYTHON) -m venv --clear $(OLDEST)
	$(OLDEST)/bin/pip install -q -c constraints.txt uv hypothesis pytest symusic
	$(OLDEST)/bin/uv pip install -q -p $(OLDEST) --resolution lowest-direct -e '.[cluster,school,sklearn,tables]'
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

# pyctcdecode asks for NumPy 1 but runs on NumPy 2, so it comes without its dependencies.
.venv/.development: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	$(BIN)/pip install -q -c constraints.txt --no-deps pyctcdecode
	touch $@ .venv/.product
