PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
HEADLINE := ppo planner leach-tuned heed leach random direct

PAPERS := shwetha al-khatib juneja kadumbadi unnam

.PHONY: leaderboard test lint install results

leaderboard: $(INSTALLED)
	$(BIN)/wsn-gym leaderboard WSNCluster-v0 $(HEADLINE:%=--policy %) --out results/WSNCluster-v0

test: $(INSTALLED)
	$(BIN)/pytest -q -n 2

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

results: $(INSTALLED)
	$(BIN)/wsn-gym leaderboard --suite all --out results/all
	for paper in $(PAPERS); do $(BIN)/wsn-gym reproduce $$paper || exit; done
	$(BIN)/python docs/collect.py results

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
