PYTHON ?= python3
BIN := .venv/bin
PIP = $(BIN)/python -m pip --quiet --disable-pip-version-check

# The test tools are compiled only as far as they are used, so what is compiled must be kept.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test quick lowest lint faults bench lock

# HOST and PORT count only on the command line, since some shells set HOST to the machine's name.
given = $(if $(filter command line,$(origin $(1))),$(2) $($(1)))

run: .venv/.run
	@exec $(BIN)/war serve $(call given,HOST,--host) $(call given,PORT,--port)

# One worker more than two cores, since many tests wait for a server. tests/conftest.py sets the order.
PYTEST := pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

test: .venv/.dev
	$(BIN)/$(PYTEST) $(ARGS)

# The tests that need no server or browser. tests/support/quick.py says how they are chosen.
quick: .venv/.dev
	$(BIN)/pytest --numprocesses 2 --dist worksteal --quick -m 'not slow' --ignore tests/browser -rfE $(ARGS)

# The same tests as `make test`, on the lowest version of each library that pyproject.toml allows.
lowest: .venv-lowest/.dev
	.venv-lowest/bin/$(PYTEST) $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npx --yes @biomejs/biome@2.6.11 lint --error-on-warnings

faults: .venv/.dev
	$(BIN)/python -m tests.faults $(ARGS)

bench: .venv/.dev
	$(BIN)/python -m benchmarks $(ARGS)

# Needs uv.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml --all-extras --group dev --output-file constraints.txt

.venv/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("War needs Python 3.11 or newer. Try: make run PYTHON=python3.12")'
	@$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/.run: .venv/pyvenv.cfg pyproject.toml constraints.txt
	@echo "Installing into .venv ..." >&2
	@$(PIP) install --constraint constraints.txt --editable .
	@touch $@

.venv/.dev: .venv/.run
	@echo "Installing the test tools ..." >&2
	@$(PIP) install --no-compile 'pip>=25.1'
	@$(PIP) install --no-compile --constraint constraints.txt --editable '.[otel,parquet,s3]' --group dev
	@touch $@

# Each `name>=version` becomes `name==version`, so a lowest version that cannot be installed fails.
# fakeredis stays as locked: later ones answer INFO, but without the fields that Redis gives.
.venv-lowest/.dev: BIN := .venv-lowest/bin
.venv-lowest/.dev: pyproject.toml
	$(PYTHON) -m venv --clear $(@D)
	sed -En 's/.*"([A-Za-z0-9_.-]+)(\[.*\])?>=([0-9.]+).*/\1==\3/p' $< >$(@D)/lowest.txt
	grep ^fakeredis== constraints.txt >>$(@D)/lowest.txt
	$(PIP) install --no-compile 'pip>=25.1'
	$(PIP) install --no-compile --constraint $(@D)/lowest.txt --editable '.[otel,parquet,s3]' --group dev
	@touch $@
