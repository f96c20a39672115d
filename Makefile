# Each target sets up what it needs in .venv, so a fresh clone needs only Python 3.11+ and make.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint bench screenshot peers browser

run: .venv/.with-app
	$(BIN)/nablab $(ARGS)

test: .venv/.with-test browser
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

# Needs Node.js too.
lint: .venv/.with-test .venv/.with-lint node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	npx biome ci
	npx tsc

bench: .venv/.with-test peers browser
	$(BIN)/python -m benchmarks $(ARGS)

screenshot: .venv/.with-test browser
	$(BIN)/python -m scripts.screenshot

# PyTorch, Keras and JAX. Without them, the tests that compare against them are skipped.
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

node_modules: package.json
	npm install --no-package-lock --no-audit --no-fund
	@touch $@
