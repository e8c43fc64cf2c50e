# `make quick SURFACE=resize` builds and runs one C suite, with a quarter of its trials, in
# $(BUILDDIR)/quick. It builds one instruction set, and optimises only the templates that do the work.

quick_isa = $(or $(filter $(ISAS),$(shell grep -owm1 avx2 /proc/cpuinfo)),$(firstword $(ISAS)))
templates := $(filter %_tmpl.c,$(cpu_sources))
own_templates := $(filter src/lib-cpu/$(SURFACE)/%,$(templates))

ifneq ($(own_templates),)
quick_settings = UNOPTIMISED='$(filter-out $(own_templates),$(templates))'
else
# A surface such as solve runs on the others' SIMD code.
quick_settings = UNOPTIMISED=%/scalar_tmpl.c FF_TEST_ISAS=$(quick_isa) INDEX32=0 STATIC_ORDERS=
endif

.PHONY: quick
quick:
	$(if $(filter $(SUITES),$(subst $() ,+,$(strip $(SURFACE)))),,$(error SURFACE is "$(SURFACE)", expected one of: $(SUITES)))
	@$(MAKE) --no-print-directory $(all_cores) test-c BUILDDIR=$(BUILDDIR)/quick SUITES=$(SURFACE) \
		CFLAGS=-O1 ISAS=$(quick_isa) FF_TEST_SHORTER=4 $(quick_settings)
