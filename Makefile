# Each target does its own set-up, into .venv. ARGS goes to the command that the target ends in.
PYTHON ?= $(firstword $(foreach name,python3 python3.14 python3.13 python3.12 python3.11,\
	$(shell $(name) -c 'import sys; sys.version_info >= (3, 11) and print(sys.executable)' 2>/dev/null)))
BIN := .venv/bin
UV := uv==$(shell sed -n '/^name = "uv"$$/{n;s/version = "\(.*\)"/\1/p;}' uv.lock)
# Tests spend much of their time waiting, so four processes are quicker even on two cores.
# Without stealing, one process is left with all the scenarios' tests at the end.
PARALLEL := --numprocesses=4 --dist=worksteal

.PHONY: demo test test-slow test-agents test-as-user lint bench docs sandbox

demo: sandbox
	$(BIN)/harness run scenarios/law_01 $(ARGS)

# The source is compiled first, since hundreds of tests start the command and Python may be set not to cache.
test: sandbox
	@$(BIN)/python -m compileall -q harness sandbox scoring
	$(BIN)/pytest $(PARALLEL) -m 'not slow and not agents' $(ARGS)

test-slow: sandbox
	$(BIN)/pytest $(PARALLEL) -m slow $(ARGS)

test-agents: sandbox .venv/agents/synced
	bash tests/agents/isolated.sh $(BIN)/pytest $(PARALLEL) -m agents tests/agents $(ARGS)

# For root, whom the kernel and the harness treat differently.
test-as-user: sandbox
	bash tests/as-ordinary-user.sh $(PARALLEL) $(ARGS)

lint: .venv/synced
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

bench: sandbox
	$(BIN)/python -m benchmarks $(ARGS)

# The reference pages that come from the code.
docs: .venv/synced
	$(BIN)/python docs/generate.py

sandbox: .venv/synced
	@bash containers/set-up.sh $(BIN) "$(findstring bwrap,$(ARGS))"

.venv/synced: pyproject.toml uv.lock | $(BIN)/uv
	$(BIN)/uv sync --frozen --inexact --compile-bytecode --quiet --python $(BIN)/python
	@touch $@

# Other makers' programs, for `test-agents`. They have an environment of their own, as their pins are not ours.
# It has the system's Python, which is the only one that a bubblewrap sandbox finds.
.venv/agents/synced: tests/agents/programs.txt | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python /usr/bin/python3 .venv/agents
	$(BIN)/uv pip install --quiet --python .venv/agents --requirements $<
	@touch $@

$(BIN)/uv:
	@test -n "$(PYTHON)" || { echo "Python 3.11 or later is needed. Name one with PYTHON=..." >&2; exit 1; }
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || bash containers/install.sh \
		"$$($(PYTHON) -c 'import sys; print("python%d.%d-venv" % sys.version_info[:2])')"
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check $(UV)
