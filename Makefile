PYTHON ?= python3
BIN := .venv/bin

# The tools are installed without byte code, since most of their files are never imported. Python
# has to keep what it then compiles, or each of the tests' many processes would compile it anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run tools test lint bench pictures

run: .venv/.has-app
	@$(BIN)/tdtui $(ARGS)

tools: .venv/.has-tools

# Each core has a worker, so a second thread in the linear algebra would only spin.
test: tools
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --dist worksteal $(ARGS)

lint: tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: tools
	$(BIN)/python -m tests.bench $(ARGS)

pictures: tools
	$(BIN)/python -m docs.pictures

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
		echo "tdtui needs Python 3.11 or later, and $(PYTHON) is not that." \
			"Name one, as in: make run PYTHON=python3.12" >&2; exit 1; }
	$(PYTHON) -m venv --clear .venv

.venv/.has-app: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.has-tools: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile --editable ".[lint,test]"
	@touch $@
