PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALLED := .venv/.installed
HEADLINE := grpo ppo planner leach-tuned heed leach random direct

KERNEL_TESTS := tests/clustering tests/routing tests/attacks tests/core/test_world.py tests/core/test_graphs.py \
	tests/worlds/test_geometry.py

.PHONY: leaderboard test test-checked lint install results validate

leaderboard: $(INSTALLED)
	$(BIN)/wsn-gym leaderboard WSNCluster-v0 $(HEADLINE:%=--policy %) --out results/WSNCluster-v0

# Each environment is compiled first. Otherwise both of pytest's workers would compile it.
test: $(INSTALLED)
	echo WSNRoutingAttack-v0 WSNRouting-v0 WSNClusterAttack-v0 WSNCluster-v0 | xargs -n 1 -P 2 \
		$(BIN)/python -c "import sys, gymnasium, wsn_gym; gymnasium.make(sys.argv[1], detectors=[]).reset()"
	$(BIN)/pytest -q -n 2 --dist worksteal

# This build checks every index, and uses only what the oldest x86-64 processor has.
# `make test` has played every protocol on it. A few slow tests run only there.
test-checked: $(INSTALLED)
	NUMBA_BOUNDSCHECK=1 NUMBA_CPU_NAME=generic $(BIN)/pytest -q -n 2 $(KERNEL_TESTS) \
		--ignore-glob "*/test_protocols.py" -k "not (planners_use or watchdog_lies or v0-flooding)"

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# PARTS chooses among those in docs/results.py. Without it, all run.
results: $(INSTALLED) $(if $(PARTS),,validate)
	$(BIN)/python docs/results.py $(PARTS)
	$(BIN)/python docs/collect.py
	$(if $(PARTS),,$(BIN)/python docs/hot_spot.py)

validate: $(INSTALLED)
	$(BIN)/python validation/run.py

install: $(INSTALLED)

# An environment of another Python cannot be upgraded, so it is made again.
.venv/pyvenv.cfg: .python-version
	$(PYTHON) -m venv --clear .venv

$(INSTALLED): .venv/pyvenv.cfg pyproject.toml constraints.txt
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
