# The virtual environment of the tests and linters, and the Python tests.

VENV_PYTHON := $(VENV)/bin/python

# $(call installed,FILE.txt) is a prerequisite that installs those requirements in the environment.
installed = $(VENV)/installed/$1
$(call installed,%.txt): %.txt
	@VENV='$(VENV)' PYTHON='$(PYTHON)' tools/setup.sh $<

# $(call require,FILE.txt,command) is a recipe that only checks for them, and else names the command.
require = @cmp -s $1 $(call installed,$1) || { echo "$(VENV) lacks $1: run \`$2\`" >&2; exit 1; }

.PHONY: test-environment test-python
test-environment:
	$(call require,tools/requirements/test.txt,make setup)

test-python: test-environment all $(PACKAGE)
	FF_BUILDDIR=$(abspath $(BUILDDIR)) PYTHONPATH=$(abspath $(BUILDDIR))/python \
		$(VENV_PYTHON) -B -m pytest -q -p no:cacheprovider tests/python $(PYTEST_FLAGS)
