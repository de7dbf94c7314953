PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: demo test fuzz mutate prove lint bench clean

demo: $(READY)
	$(BIN)/python examples/demo.py

test: $(READY)
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile $(ARGS)

GRAPHS ?= 2000
SEED ?= 1
# The processes fill the cores, so BLAS must not.
fuzz: $(READY)
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m tests.fuzz --graphs $(GRAPHS) --seed $(SEED) $(ARGS)

MINUTES ?= 10
mutate: $(READY)
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m tests.mutation --minutes $(MINUTES) --seed $(SEED) $(ARGS)

prove: $(READY)
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m tests.proofs $(ARGS)
	$(BIN)/python docs/generate.py

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=src $(BIN)/lint-imports --no-cache --no-logo

# These two variables, where set, can halve the speed of NumPy's BLAS.
bench: $(READY)
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python bench/latency.py $(ARGS)

clean:
	rm -rf .venv build dist *.egg-info

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	$(BIN)/python -m compileall -q src/netwright/*
	touch $@
