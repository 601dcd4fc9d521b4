# Every target creates .venv on first use. Commands are relative to the checkout, whose path may hold spaces.
PYTHON ?= python3
PY := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)/python
PYTEST := $(PY) -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile
INSTALLED := .venv/installed

# Variables reach the shell through its environment, so a folder's name may hold spaces and quotes.
SEEDS_OPTION := $(if $(value SEEDS),--seeds "$$SEEDS")

.DEFAULT_GOAL := help
.PHONY: help setup test quick lint toolchain build-systems lowest test-lowest board-bench sketch sketches vowels temporal-xor librispeech-cnn bench sweep

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-16s %s\n", $$1, $$2 }' Makefile

setup: $(INSTALLED) ## Create .venv with the pinned packages (PYTHON=python3.11 chooses the interpreter)

vowels: setup ## Train the Japanese Vowels network and sweep its number formats (SEEDS=10 for ten seeds)
	$(PY) -m pipelines.vowels $(SEEDS_OPTION)

temporal-xor: setup ## Train an Elman network and an MLP on temporal XOR (SEEDS=10 for ten seeds)
	$(PY) -m pipelines.temporal_xor $(SEEDS_OPTION)

librispeech-cnn: setup ## Identify ten speakers (LIBRISPEECH=DIR names a copy that holds dev-clean; SEEDS=3)
	$(PY) -m pipelines.librispeech_cnn $(if $(value LIBRISPEECH),--librispeech "$$LIBRISPEECH") $(SEEDS_OPTION)

sketch: setup ## Compile arduino/speaker or SKETCH=DIR, against the ESP32 core or else the stand-in
	$(PY) -m tools.arduino $(if $(value SKETCH),"$$SKETCH",arduino/speaker)

sketches: setup ## Export the sketches in arduino/ again, after a change to the firmware or a kernel
	$(PY) -m tools.arduino.sketches

bench: setup ## Measure the public models against the peers (MODELS=DIR for others; OPTIONS="--chip esp32s3")
	$(PY) -m tools.corpus $(if $(value MODELS),"$$MODELS") $(OPTIONS)

board-bench: setup ## Time the public models on a board, beside the emulator (CHIP=esp32s3, PORT=..., MODELS=DIR)
	$(PY) -m tools.board_bench $(if $(value MODELS),"$$MODELS") $(if $(value CHIP),--chip "$$CHIP") $(if $(value PORT),--on "$$PORT")

sweep: setup ## Time every command on small and large inputs (CASES="..." chooses some)
	$(PY) -m tools.sweep $(CASES)

test: setup ## Run the tests (TESTS=tests/compiler runs some)
	$(PYTEST) $(TESTS)

quick: setup ## Run the tests that are not marked slow
	$(PYTEST) -m "not slow" $(TESTS)

lint: setup ## Run ruff, mypy, import-linter and clang-format
	$(PY) -m ruff check .
	$(PY) -m ruff format --check .
	$(PY) -m mypy
	$(dir $(PY))lint-imports
	find edgesmith tests tools \( -name '*.[ch]' -o -name '*.cpp' \) \
	  -exec $(dir $(PY))clang-format --dry-run --Werror {} +

toolchain: setup ## Build the ESP32 compiler for the emulator, and arduino-cli (Debian 12 on x86-64)
	$(PY) -m tools.toolchain

# Apart from the rest, since they need other releases of the same packages.
build-systems: setup ## Install PlatformIO and ESP-IDF's component manager, for the tests of exports
	@test -d .venv/build-systems || $(PY) -m pip install --quiet --disable-pip-version-check --no-warn-conflicts \
	  --target .venv/build-systems platformio==6.2.0 idf-component-manager==3.1.2

lowest: setup ## Install the oldest releases that pyproject.toml allows, beside the pinned ones
	$(PY) -m tools.lowest

test-lowest: lowest ## Run the tests on those oldest releases (TESTS=... runs some)
	PYTHONPATH="$$PWD/.venv/lowest" $(PYTEST) -p no:platformdirs $(TESTS)

$(INSTALLED): requirements.txt pyproject.toml
	@test -x $(PY) || "$(PYTHON)" -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' || \
	  { echo 'edgesmith needs Python 3.11 to 3.13. Name one, as in: make setup PYTHON=python3.11' >&2; exit 1; }
	@$(PY) -m pip --version >/dev/null 2>&1 || "$(PYTHON)" -m venv .venv
	@echo 'Installing into .venv. The first time, that takes a few minutes and about 4 GB.' >&2
	$(PY) -m pip install --quiet --disable-pip-version-check --requirement requirements.txt --editable .
	@touch $@
