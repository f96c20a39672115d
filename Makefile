# Each target sets up what it needs in .venv, so a fresh clone needs only Python 3.11+ and make.
PYTHON ?= python3
BIN := .venv/bin
# `make test PEERS=` does without PyTorch, Keras and JAX, and skips the tests that need them.
PEERS ?= peers
PYTEST := -m pytest -n 2 --dist loadfile
# The tests start hundreds of processes, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-long test-site test-lowest test-newest lint bench screenshot peers browser

run: .venv/.with-app
	$(BIN)/nablab $(ARGS)

# In the folders' own order the engine's short files come last, so both workers finish together.
test: .venv/.with-test-notebook $(PEERS) browser
	$(BIN)/python $(PYTEST) --no-loadscope-reorder -m "not long" $(ARGS)

# Those that take over ten seconds each, such as the ways to install and the walk through every lesson.
test-long: .venv/.with-test-notebook $(PEERS) browser
	$(BIN)/python $(PYTEST) -m long $(ARGS)

# The tests of the page again, on the edition that runs in the browser. Needs Node.js too.
test-site: .venv/.with-test browser
	$(BIN)/python $(PYTEST) --edition=site $(or $(ARGS),tests/browser)

# The engine and the server, on the lowest bound of each dependency, or on the newest Python (which needs micromamba).
test-lowest test-newest: test-%: .envs/%/.ready
	.envs/$*/bin/python $(PYTEST) -m "not long" $(or $(ARGS),tests/engine tests/app)

# Needs Node.js too.
lint: .venv/.with-test .venv/.with-test-notebook .venv/.with-lint node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/python -m scripts.protocol_types --check
	npx biome ci
	npx tsc

bench: .venv/.with-test peers browser
	$(BIN)/python -m benchmarks $(ARGS)

screenshot: .venv/.with-test browser
	$(BIN)/python -m scripts.screenshot

peers: .venv/.with-peers

browser: .venv/.with-test
	@$(BIN)/python -c "from tests.browsers import chromium_on_path as found; exit(not found())" \
		|| $(BIN)/playwright install chromium

.venv/.with-app: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.with-%: .venv/.with-app
	$(BIN)/pip install --quiet --editable ".[$*]"
	@touch $@

.envs/lowest/.ready: pyproject.toml
	$(PYTHON) -m venv --clear $(@D)
	sed -nE 's/^ +"([^">]+)>=([0-9.]+).*/\1==\2/p' pyproject.toml > $(@D)/bounds.txt
	$(@D)/bin/pip install --quiet --constraint $(@D)/bounds.txt --editable ".[test]"
	@touch $@

# A user's machine may have no compiler, so every dependency must have a wheel.
.envs/newest/.ready: pyproject.toml
	micromamba create --yes --quiet --prefix $(abspath $(@D)) --channel conda-forge python pip
	$(@D)/bin/python -m pip install --quiet --only-binary :all: --editable ".[test]"
	@touch $@

node_modules: package.json
	npm install --no-package-lock --no-audit --no-fund
	@touch $@
