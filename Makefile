PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
HEADLINE := grpo ppo planner leach-tuned heed leach random direct

PAPERS := shwetha al-khatib juneja kadumbadi unnam

LOWEST := .venv-lowest
KERNEL_TESTS := tests/clustering tests/routing tests/attacks tests/core/test_world.py tests/core/test_graphs.py \
	tests/worlds/test_geometry.py

# Otherwise both of pytest's workers would compile each environment.
COMPILE = echo WSNRoutingAttack-v0 WSNRouting-v0 WSNClusterAttack-v0 WSNCluster-v0 | xargs -n 1 -P 2 \
	$(1)/python -c "import sys, gymnasium, wsn_gym; gymnasium.make(sys.argv[1], detectors=[]).reset()"

.PHONY: leaderboard test test-checked test-lowest lint install results validate

leaderboard: $(INSTALLED)
	$(BIN)/wsn-gym leaderboard WSNCluster-v0 $(HEADLINE:%=--policy %) --out results/WSNCluster-v0

test: $(INSTALLED)
	$(call COMPILE,$(BIN))
	$(BIN)/pytest -q -n 2 --dist worksteal

# This build checks every index, and uses only what the oldest x86-64 processor has.
# `make test` has played every protocol on it. A few slow tests run only there.
test-checked: $(INSTALLED)
	NUMBA_BOUNDSCHECK=1 NUMBA_CPU_NAME=generic $(BIN)/pytest -q -n 2 $(KERNEL_TESTS) \
		--ignore-glob "*/test_protocols.py" -k "not (planners_use or watchdog_lies or v0-flooding)"

test-lowest: $(LOWEST)/.installed
	$(call COMPILE,$(LOWEST)/bin)
	$(LOWEST)/bin/pytest -q -n 2 tests/envs tests/test_installation.py

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

results: $(INSTALLED)
	$(BIN)/wsn-gym leaderboard --suite all --out results/all
	for paper in $(PAPERS); do $(BIN)/wsn-gym reproduce $$paper || exit; done
	$(BIN)/python docs/collect.py results

validate: $(INSTALLED)
	$(BIN)/python validation/run.py

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

$(LOWEST)/.installed: pyproject.toml constraints.txt .ci/lowest.py
	$(PYTHON) -m venv --clear $(LOWEST)
	$(PYTHON) .ci/lowest.py > $(LOWEST)/constraints.txt
	$(LOWEST)/bin/pip install --quiet --no-compile --constraint $(LOWEST)/constraints.txt \
		--editable . hatchling hypothesis pytest pytest-xdist
	touch $@
