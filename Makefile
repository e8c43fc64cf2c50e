# fastfields. `make` builds the libraries and the command; docs/building.md lists the other targets
# and the variables. Everything is written under $(BUILDDIR).

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SUFFIXES:
MAKEFLAGS += --no-builtin-rules

include mk/config.mk
all_cores = $(if $(filter -j%,$(MAKEFLAGS)),,-j$$(nproc))

ifneq ($(and $(filter setup,$(MAKECMDGOALS)),$(filter-out setup,$(MAKECMDGOALS))),)
# `make setup test` reads the rules only after set-up, since they ask what is installed.
.PHONY: $(MAKECMDGOALS) after-setup
$(filter-out setup,$(MAKECMDGOALS)): after-setup ; @:
after-setup: setup
	@$(MAKE) --no-print-directory $(all_cores) $(filter-out setup,$(MAKECMDGOALS))
else ifneq ($(MAKECMDGOALS),setup)
include mk/objects.mk
include mk/cuda.mk
include mk/library.mk
include mk/command.mk
include mk/binding.mk
include mk/tests.mk
include mk/quick.mk
include mk/fuzz.mk
include mk/python.mk
include mk/bench.mk
include mk/gpu-check.mk
include mk/lint.mk
include mk/install.mk

.PHONY: all clean
all: library $(COMMAND)

clean:
	rm -rf $(BUILDDIR)
endif

# `make setup GOAL` installs only what that goal needs: these parts of tools/setup.sh, or else `build`.
needs_demo := demo
needs_python := python
needs_quick := c-tests
needs_test-c := c-tests
needs_test-interface := c-tests
needs_fuzz := build clang
needs_gpu-check := tests
needs_lint := tests lint
needs_format := lint
needs = $(or $(needs_$1),$(if $(filter test% bench%,$1),tests,build))
SETUP ?= $(sort $(foreach goal,$(filter-out setup,$(MAKECMDGOALS)),$(call needs,$(goal))))

.PHONY: setup
setup:
	@VENV='$(VENV)' PYTHON='$(PYTHON)' tools/setup.sh $(SETUP)
