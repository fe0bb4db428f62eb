PYTHON ?= python3
PROFILE ?= quick
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: book test lint bench install

book: install
	$(BIN)/facelib book --profile $(PROFILE)

# The book's build runs every notebook, at smoke and from its record.
test: lint
	$(BIN)/pytest --numprocesses auto
	$(BIN)/facelib book --profile smoke

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/nbstripout --verify --keep-id notebooks/*.ipynb
	$(BIN)/mypy

bench: install
	$(BIN)/pip install --quiet -c constraints.txt -e '.[peers]'
	for script in $(filter-out %/timing.py,$(wildcard benchmarks/*.py)); do $(BIN)/python $$script || exit 1; done

install: $(VENV)/.installed

$(VENV)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@
