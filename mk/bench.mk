# `make bench` installs the peers and times the library beside them. BENCH_FLAGS=--help lists options.

OVERHEAD := $(BUILDDIR)/tools/bench/overhead
BENCH = PYTHONPATH=$(abspath $(BUILDDIR))/python:tools $(VENV_PYTHON) -B -m bench $(BENCH_FLAGS)

$(OVERHEAD): tools/bench/overhead.c $(STATIC_LIB)
	@mkdir -p $(@D)
	$(CC) $(FF_CPPFLAGS) $(FF_CFLAGS) $(FF_LDFLAGS) -o $@ $^ $(FF_LDLIBS)

.PHONY: bench
bench: $(PACKAGE) $(OVERHEAD) $(call installed,tools/requirements/bench.txt) \
		$(if $(filter 1,$(CUDA)),$(call installed,tools/requirements/bench-cuda.txt))
	@$(BENCH)
	@$(OVERHEAD)
	$(if $(filter 1,$(CUDA)),@$(BENCH) --device cuda)
