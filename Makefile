# Needs only make and Python 3.8 or later. Every target builds the environment that it uses.
PYTHON ?= python3
# Not `?=`: some shells export an ENV of their own.
ENV = .env
UPSTREAM_ENV = .env-upstream
BIN = $(ENV)/bin
PIP = $(BIN)/python -m pip install --quiet --no-warn-conflicts

export PYTHONNOUSERSITE = 1
export PIP_ROOT_USER_ACTION = ignore

.PHONY: help env env-upstream demo lint test test-upstream test-installs benchmark devkit litert

help:  ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-14s %s\n", $$1, $$2}' Makefile

env:  ## Build the current stack, with this project in it
	@$(PYTHON) tools/environment.py environment.yml $(ENV)

env-upstream:
	@$(PYTHON) tools/environment.py environment-upstream.yml $(UPSTREAM_ENV)

demo: env  ## Draw scenes, train a tiny detector on them, and score it
	$(BIN)/python -m tools.demo

lint: env  ## Check style, types and import rules
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint  ## Lint, then run all tests; ARGS go to pytest
	$(BIN)/python -m pytest $(ARGS)

test-upstream: env-upstream  ## Run the engine's and the configs' tests on OpenMMLab's own releases
	$(UPSTREAM_ENV)/bin/python -m pytest tests/engine tests/configs $(ARGS)

test-installs: env  ## Install into fresh environments and run there; needs git and the network
	$(BIN)/python -m pytest tests/installs/check_*.py $(ARGS)

benchmark: devkit  ## Time us beside the peers; ARGS go to tools/benchmark
	$(PIP) hotcoco powerboxes
	$(BIN)/python -m tools.benchmark $(ARGS)

# Needs a C++ compiler. Its requirements would put a second OpenCV over the first.
devkit: env
	$(PIP) --no-deps dotadevkit

# Runs the trained detector of the tests on real data.
litert: env
	$(PIP) ai-edge-litert
