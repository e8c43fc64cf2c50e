# fastfields. `make` builds the libraries and the command; docs/building.md lists the other targets
# and the variables. Everything is written under $(BUILDDIR).

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SUFFIXES:
MAKEFLAGS += --no-builtin-rules

include mk/config.mk

ifneq ($(and $(filter setup,$(MAKECMDGOALS)),$(filter-out setup,$(MAKECMDGOALS))),)
# `make setup test` reads the rules only after set-up, since they ask what is installed.
.PHONY: $(MAKECMDGOALS) after-setup
$(filter-out setup,$(MAKECMDGOALS)): after-setup ; @:
after-setup: setup
	@$(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$$(nproc)) \
		$(filter-out setup,$(MAKECMDGOALS))
else ifneq ($(MAKECMDGOALS),setup)
include mk/objects.mk
include mk/cuda.mk
include mk/library.mk
include mk/command.mk
include mk/binding.mk
include mk/tests.mk
include mk/fuzz.mk
include mk/python.mk
include mk/bench.mk
include mk/lint.mk
include mk/install.mk

.PHONY: all clean
all: library $(COMMAND)

clean:
	rm -rf $(BUILDDIR)
endif

.PHONY: setup
setup:
	@VENV='$(VENV)' PYTHON='$(PYTHON)' tools/setup.sh $(SETUP)
