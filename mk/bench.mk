# `make bench` installs the peers and times the library beside them. BENCH_FLAGS=--help lists options.

PROGRAMS := $(addprefix $(BUILDDIR)/tools/bench/,overhead $(if $(FFTW_LDLIBS),spectral))
BENCH = PYTHONPATH=$(abspath $(BUILDDIR))/python:tools FF_COMMAND=$(abspath $(COMMAND)) \
	$(VENV_PYTHON) -B -m bench $(BENCH_FLAGS)

$(PROGRAMS): $(BUILDDIR)/%: %.c $(STATIC_LIB)
	@mkdir -p $(@D)
	$(call say,LD) $(CC) $(FF_CPPFLAGS) $(FF_CFLAGS) $(FF_LDFLAGS) -o $@ $^ $(FF_LDLIBS)

.PHONY: bench
bench: $(PACKAGE) $(COMMAND) $(PROGRAMS) $(call installed,tools/requirements/bench.txt) \
		$(if $(filter 1,$(CUDA)),$(call installed,tools/requirements/bench-cuda.txt))
	@$(BENCH)
	@$(foreach program,$(PROGRAMS),$(program) &&) true
	$(if $(filter 1,$(CUDA)),@$(BENCH) --device cuda)

.PHONY: bench-dask
bench-dask: $(PACKAGE) $(call installed,tools/requirements/bench.txt)
	@PYTHONPATH=$(abspath $(BUILDDIR))/python $(VENV_PYTHON) -B -P tools/bench/volumes.py $(BUILDDIR)

# Each choice is a whole build, so this takes long.
.PHONY: bench-build cuda-objects
cuda-objects: $(filter $(BUILDDIR)/obj/cuda_%,$(LIB_OBJECTS))
bench-build: test-environment
	@MAKEFLAGS= $(VENV_PYTHON) -B -P tools/bench/build_cost.py $(if $(filter 1,$(CUDA)),cuda,cpu)
