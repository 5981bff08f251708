PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint bench dashboards services services-stop

install: .venv/.installed

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e ".[semantic,dev]"
	touch $@

demo: install
	$(BIN)/situate demo

test: install
	$(BIN)/pytest -n 3 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e ".[bench]"
	$(BIN)/python -m benchmarks.compare

dashboards: install
	$(BIN)/python -m dashboards

services: install
	$(BIN)/python scripts/services.py start

services-stop: install
	$(BIN)/python scripts/services.py stop
