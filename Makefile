PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test lint

demo: .venv/base
	mkdir -p build
	$(BIN)/hexapla train examples/en-es --lang en-es -o build/en-es.model
	$(BIN)/hexapla combine examples/en-es --model build/en-es.model -o build/combined.txt --explain build/why.jsonl
	$(BIN)/hexapla evaluate examples/en-es --lang en-es --no-routing --html build/report.html
	$(BIN)/python examples/doubtful_words.py
	@echo "The model, the combined text, the reasons and a report are in build/."

test: .venv/dev
	$(BIN)/pytest

lint: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -e .
	touch $@

.venv/dev: .venv/base
	$(BIN)/pip install --quiet -e ".[dev,serve,cluster]"
	touch $@
