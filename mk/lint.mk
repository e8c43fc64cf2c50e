# `make lint` checks all sources, and `make format` rewrites their layout.

CLANG_FORMAT ?= clang-format
CLANG_TIDY ?= clang-tidy
ANALYSE_ALL ?= 1

sources-named = $(sort $(shell find include src tests tools examples python -name '$1'))
C_SOURCES = $(call sources-named,*.c) $(call sources-named,*.cu)
C_HEADERS = $(call sources-named,*.h)
PYTHON_FOLDERS := python tests tools examples
TYPED_PYTHON := python/fastfields tools/bench tools/gpu-check tools/hatch_build.py examples/python examples/dask

.PHONY: lint lint-environment lint-format lint-tidy lint-python lint-shell tidy-each format
lint: lint-format lint-python lint-shell lint-tidy

lint-environment:
	$(call require,tools/requirements/lint.txt,make setup SETUP=lint)

lint-format:
	$(call say,CHECK,layout) $(CLANG_FORMAT) --dry-run --Werror $(C_SOURCES) $(C_HEADERS)

lint-python: lint-environment
	$(VENV_PYTHON) -m ruff check --no-cache $(PYTHON_FOLDERS)
	$(VENV_PYTHON) -m ruff format --no-cache --check $(PYTHON_FOLDERS)
	$(VENV_PYTHON) -m mypy --strict --cache-dir $(BUILDDIR)/mypy $(TYPED_PYTHON)

lint-shell:
	shellcheck .ci/run $(call sources-named,*.sh)

# With CUDA=host, the CUDA code is C. One static order and boundary stand for all.
lint-tidy:
	@$(MAKE) --no-print-directory tidy-each BUILDDIR=$(BUILDDIR)/lint CUDA=host STATIC_ORDERS=1

tidy_isa := $(or $(filter avx2,$(ALL_ISAS)),baseline)
tidy_variant = -DFF_REAL_BITS=32 -DFF_INDEX_BITS=$(lastword $(call index-widths,$*,1))
tidy/src/%: tidy_flags = -Isrc $(CPU_FLAGS)
tidy/src/%_tmpl.c: tidy_flags = -Isrc $(tidy_variant) -DFF_TARGET=$(tidy_isa) -DFF_IS_TUNED=1 \
	$(filter -m%,$(ISA_FLAGS_$(tidy_isa)))
tidy/src/%/simd_tmpl.c: tidy_variant += $(SIMD_FLAGS)
tidy/src/%.cu: tidy_flags = -Isrc -DFF_DEVICE_CODE -DFF_INDEX32=1
tidy/src/%_tmpl.cu: tidy_flags = -Isrc -DFF_DEVICE_CODE -DFF_INDEX32=1 $(tidy_variant)
tidy/tests/%: tidy_flags = $(TEST_CPPFLAGS)
tidy/tests/cuda-emulator/%: tidy_flags = -Isrc
tidy/tests/fuzz/% tidy/tools/%: tidy_flags = $(COMMAND_CPPFLAGS) -Itests -fopenmp
tidy/python/%: tidy_flags = $(PYTHON_CPPFLAGS)

# The static analyser takes most of its time on templates, kernels and test cases.
tidy/%_tmpl.c tidy/%.cu tidy/tests/c/%: tidy_checks = $(if $(filter 0,$(ANALYSE_ALL)),'--checks=-clang-analyzer-*')

tidy-each: $(if $(filter tidy-each,$(MAKECMDGOALS)),$(addprefix tidy/,$(C_SOURCES)))
tidy/%:
	$(call say,TIDY,$*) $(CLANG_TIDY) --quiet $(tidy_checks) $* -- -x c -std=gnu11 -fno-caret-diagnostics $(FF_CPPFLAGS) \
		$(CUDA_CPPFLAGS) $(tidy_flags)

format: lint-environment
	@$(CLANG_FORMAT) -i $(C_SOURCES) $(C_HEADERS)
	$(VENV_PYTHON) -m ruff format --no-cache $(PYTHON_FOLDERS)
