# The Check suites, which are one program, and `make test`.

TEST_PROGRAM := $(BUILDDIR)/tests/run
SUITES := $(filter-out $(if $(filter 0,$(CUDA)),cuda) $(if $(filter host,$(CUDA)),,emulator),$(notdir $(wildcard tests/c/*)))
TEST_SOURCES := $(wildcard $(SUITES:%=tests/c/%/*.c) tests/support/*.c tests/support/*/*.c)
TEST_OBJECTS := $(patsubst %.c,$(BUILDDIR)/%.o,$(TEST_SOURCES))

PKG_CONFIG ?= pkg-config
CHECK_CPPFLAGS ?= $(shell $(PKG_CONFIG) --cflags check 2>/dev/null)
CHECK_LDLIBS ?= $(shell $(PKG_CONFIG) --libs check 2>/dev/null)
TEST_CPPFLAGS = -D_GNU_SOURCE -Itests $(CHECK_CPPFLAGS) $(CUDA_CPPFLAGS)
TEST_COMPILE = $(CC) $(FF_CPPFLAGS) $(TEST_CPPFLAGS) $(FF_CFLAGS) -ffp-contract=off
TEST_LINK = $(CC) $(FF_LDFLAGS) -Wl,--wrap=malloc,--wrap=calloc,--wrap=free \
	$(TEST_OBJECTS) $1 $(STATIC_LIB) $(CHECK_LDLIBS) $(FF_LDLIBS)

$(TEST_OBJECTS): $(BUILDDIR)/%.o: %.c $(call stamp,tests-compile,$(TEST_COMPILE))
	$(if $(CHECK_LDLIBS),,$(error The tests need Check: run `make setup`))
	@mkdir -p $(@D)
	$(call say,CC) $(TEST_COMPILE) -MMD -MP -c $< -o $@

$(TEST_PROGRAM): $(TEST_OBJECTS) $(STATIC_LIB) $(call stamp,tests-link,$(call TEST_LINK))
	$(call say,LD) $(call TEST_LINK) -o $@

-include $(TEST_OBJECTS:.o=.d)

.PHONY: test test-c test-interface
# In turn, even with -j: the suites use every core, and their reports should not be mixed.
test: test-environment all $(TEST_PROGRAM)
	@for part in interface c python; do $(MAKE) --no-print-directory test-$$part || exit; done

test-interface: library
	CC='$(CC) $(SANITIZERS)' CXX='$(CXX)' CPPFLAGS='$(CPPFLAGS)' \
		LDLIBS_BUT_FFTW='$(filter-out $(FFTW_LDLIBS),$(FF_LDLIBS))' \
		tests/interface.sh $(STATIC_LIB) $(SHARED_LIB)

test-c: $(TEST_PROGRAM)
	$(EMULATOR) $(TEST_PROGRAM) $(TESTS)
