# `make run` and `make test` work on a fresh machine: each installs what it needs.
PYTHON ?= python3
VENV ?= .venv
ARGS ?=
PYTEST = $(VENV)/bin/pytest
LAB_WORKERS = -n 3 --dist loadgroup

.PHONY: run venv lint test-quick lab test test-full bench fuzz docs

run: $(VENV)/.run
	@$(VENV)/bin/volready check $(ARGS)

$(VENV)/.run: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --constraint constraints.txt --editable .
	@touch $@

$(VENV)/.dev: $(VENV)/.run
	$(VENV)/bin/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

venv: $(VENV)/.dev

lint: venv
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/mypy --python-version 3.11 packaging/bundle/*.py
	$(VENV)/bin/lint-imports

# Needs no root, and changes nothing outside the checkout.
test-quick: lint
	$(PYTEST) -q -n 2 tests/unit

# Installs the real parts that the lab tests run. Needs root on Debian 12 or 13.
lab: venv
	VENV=$(VENV) tests/lab/setup.sh

test: lint lab
	$(PYTEST) -q $(LAB_WORKERS) -m 'not full' --durations 15

test-full: lint
	VENV=$(VENV) tests/lab/setup.sh full
	$(PYTEST) -q $(LAB_WORKERS)

# Needs an idle machine, and NPD=/path/to/node-problem-detector.
bench: venv lab
	@test -x "$(NPD)" || { echo "give NPD=/path/to/node-problem-detector" >&2; exit 2; }
	$(VENV)/bin/python -m tests.bench.footprint --npd "$(NPD)"
	for name in growth servers_and_mounts needs_scale explain_scale cluster_scale predict_scale audit_scale controller_tenants tenant_floods refusals; do \
		$(VENV)/bin/python -m tests.bench.$$name || exit; done

$(VENV)/.fuzz: $(VENV)/.dev
	$(VENV)/bin/pip install --quiet --constraint constraints.txt atheris
	@touch $@

# Needs Python 3.11 to 3.13 on x86-64 Linux, for which atheris has wheels. What crashes is kept in build/fuzz/.
FUZZ ?= paste archive masking grpc wire volfile
FUZZ_SECONDS ?= 60
fuzz: $(VENV)/.fuzz
	for name in $(FUZZ); do nice -n 19 $(VENV)/bin/python -m tests.fuzz $$name -max_total_time=$(FUZZ_SECONDS) || exit; done

docs: venv
	$(VENV)/bin/python -m tests.generated_docs

include packaging/dist.mk
