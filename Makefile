# Each target sets up what it needs, starting from Python 3.11 or later.

VENV ?= .venv
BIN := $(VENV)/bin
# Elsewhere than on Linux there is no software pair to compare, so any adapter will do.
ADAPTERS ?= $(if $(filter Linux,$(shell uname)),vulkan opengl,"")
# Tests that do not depend on the adapter, and so run once.
ONCE := tests/geometry tests/models tests/scene_files tests/web tests/godot tests/drivers
GDSCRIPT := src/trompe/hosts/godot benchmarks/godot
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist loadfile

# The parts that break first.
QUICK := tests/geometry tests/gpu tests/render tests/test_everything_at_once.py tests/test_package.py tests/test_released.py

.PHONY: demo generate quick test lint bench

# make demo ARGS="--trees 1000000"
demo: | $(BIN)/pip
	@VENV=$(VENV) $(BIN)/python scripts/demo.py $(ARGS)

# The GLSL and the three.js bundle, which are checked in so that users need no compiler.
generate: $(VENV)/.installed-dev node_modules/.package-lock.json
	PATH="$(abspath $(BIN)):$$PATH" npm run --silent generate

quick: $(VENV)/.installed-dev
	$(BIN)/ruff check
	$(PYTEST) $(QUICK) $(ARGS)

test: lint
	@sh scripts/system-packages.sh test $(BIN)/python
	$(PYTEST) $(ONCE)
	@for adapter in $(ADAPTERS); do \
		echo "Testing on $${adapter:-the default adapter}"; \
		TROMPE_ADAPTER=$$adapter $(PYTEST) $(addprefix --ignore=,$(ONCE)) || exit; \
	done

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/gdlint $(GDSCRIPT)
	$(BIN)/gdformat --check $(GDSCRIPT)
	@sh scripts/system-packages.sh lint $(BIN)/python
	@$(MAKE) --no-print-directory --silent node_modules/.package-lock.json
	npm run --silent lint

bench: $(VENV)/.installed-bench
	@sh scripts/system-packages.sh bench $(BIN)/python
	@$(MAKE) --no-print-directory --silent node_modules/.package-lock.json
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/pip:
	@sh scripts/make-venv.sh $(VENV)

$(VENV)/.installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[$*]"
	@touch $@ $(VENV)/.installed

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund
