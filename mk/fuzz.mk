# `make fuzz` builds the library with clang, libFuzzer, ASan and UBSan. It runs each fuzzer on the
# inputs in tests/fuzz, and then on new ones for FUZZ_SECONDS. Failures land in $(BUILDDIR)/fuzz.

FUZZ_SECONDS ?= 60
FUZZ_ISAS ?= baseline
FUZZERS := arguments files

.PHONY: fuzz $(FUZZERS:%=fuzz-%)
fuzz:
	@$(MAKE) --no-print-directory $(FUZZERS:%=fuzz-%) BUILDDIR=$(BUILDDIR)/fuzz CC=clang SANITIZE=1 \
		CFLAGS='-O1 -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp' \
		ISAS='$(FUZZ_ISAS)' STATIC_ORDERS=1 STATIC_BOUNDS= INDEX32=0

$(BUILDDIR)/arguments: tests/fuzz/arguments.h $(wildcard tests/fuzz/calls/*.c)
$(BUILDDIR)/files: $(filter-out %/main.o %/output.o %/staging.o,$(COMMAND_OBJECTS))
$(BUILDDIR)/files: wrapped := _exit malloc calloc free
$(FUZZERS:%=$(BUILDDIR)/%): $(BUILDDIR)/%: tests/fuzz/%.c $(STATIC_LIB)
	$(call say,LD) $(COMMAND_COMPILE) -Itests -fsanitize=fuzzer $(wrapped:%=-Xlinker --wrap=%) -o $@ \
		$(filter %.c %.o,$^) $(STATIC_LIB) $(COMMAND_LDLIBS) $(FF_LDLIBS)

# A failure of the command leaves its input's name allocated, as it would when it exits.
$(FUZZERS:%=fuzz-%): fuzz-%: $(BUILDDIR)/%
	@mkdir -p $<-inputs
	cd $(BUILDDIR) && OMP_NUM_THREADS=1 ASAN_OPTIONS=detect_leaks=$(if $(filter files,$*),0,1) \
		./$* $*-inputs $(abspath tests/fuzz/$*) -close_fd_mask=3 -timeout=20 -max_len=1024 -len_control=0 \
		$(if $(filter 0,$(FUZZ_SECONDS)),-runs=0,-max_total_time=$(FUZZ_SECONDS))
