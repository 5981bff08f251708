PYTHON ?= python3
BIN := .venv/bin
NODE := .venv/node
# The tests start many processes, which are slow if each compiles the source again.
unexport PYTHONDONTWRITEBYTECODE
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: install demo check test lint lint-console docs bench dashboards services services-stop

install: .venv/.installed

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml | $(BIN)/python
	$(INSTALL) -e .
	touch $@

.venv/.installed: pyproject.toml | $(BIN)/python
	$(INSTALL) -e ".[semantic,mqtt,opcua,dev]"
	touch $@ .venv/.product

demo: .venv/.product
	$(BIN)/situate demo

check: lint
	$(BIN)/pytest -q -n 3 --dist worksteal -m "not (service or browser or model or slow)"

test: install
	$(BIN)/pytest -n 3 --dist loadfile

lint: install lint-console
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-console: install $(NODE)/.installed
	$(NODE)/node_modules/.bin/biome ci --reporter=concise
	mkdir -p build
	$(BIN)/python -m scripts.console.openapi > build/openapi.json
	$(NODE)/node_modules/.bin/openapi-typescript build/openapi.json --output build/api.d.ts
	$(NODE)/node_modules/.bin/tsc --project scripts/console

$(NODE)/.installed: scripts/console/package.json
	mkdir -p $(NODE)
	cp $< $(NODE)
	npm install --silent --no-package-lock --prefix $(NODE)
	touch $@

docs: install
	$(BIN)/python -m scripts.references

bench: install
	$(INSTALL) -e ".[bench]"
	$(BIN)/python -m benchmarks.compare

dashboards: install
	$(BIN)/python -m dashboards

services: install
	$(BIN)/python scripts/services.py start

services-stop: install
	$(BIN)/python scripts/services.py stop
