# The static and the shared library.

STATIC_LIB := $(BUILDDIR)/lib/libfastfields.a
SHARED_LIB := $(BUILDDIR)/lib/libfastfields.so
SONAME := libfastfields.so.$(firstword $(subst ., ,$(VERSION)))

upper = $(shell echo $1 | tr a-z A-Z)
define static_header
#define FF_STATIC_ORDERS(X, ...) $(foreach order,$(static_orders),X(__VA_ARGS__, $(order)))
#define FF_STATIC_BOUNDS(X, ...) $(foreach b,$(call upper,$(static_bounds)),X(__VA_ARGS__, $b))
endef
build_options := CUDA=$(CUDA) FFTW=$(FFTW) INDEX32_CPU=$(INDEX32_CPU) INDEX32_CUDA=$(INDEX32_CUDA) \
	STATIC_ORDERS='$(static_orders)' STATIC_BOUNDS='$(static_bounds)' ISAS='$(ISAS)'$(if \
	$(cuda_architectures), CUDA_ARCH='$(cuda_architectures)')
define config_header
#define FF_CUDA $(if $(filter 0,$(CUDA)),0,1)
#define FF_FFTW $(FFTW)
#define FF_BUILD_OPTIONS "$(build_options)"
endef
# Expanding this writes them.
generated_headers := $(call write-if-changed,$(GENERATED)/ff_static.h,$(static_header)) \
	$(call write-if-changed,$(GENERATED)/ff_config.h,$(config_header))

# Fused multiply-adds are written out, so that every leaf of one instruction set rounds alike.
LIB_FLAGS = $(FF_CPPFLAGS) -Isrc $(FF_CFLAGS) -fPIC -fvisibility=hidden -ffp-contract=off \
	-fno-math-errno -fno-trapping-math
CPU_FLAGS = -fopenmp -DFF_INDEX32=$(INDEX32_CPU) \
	$(foreach isa,$(call upper,$(ISAS)),-DFF_HAS_$(isa)=1)
# Loops over taps must unroll in the static leaves, and longer ones must not.
PEEL := $(if $(is_clang),,-fpeel-loops --param max-completely-peel-times=4 \
	--param max-completely-peeled-insns=400 -fno-tree-vectorize)
ISA_FLAGS_avx2 := -mavx2 -mfma -mf16c
ISA_FLAGS_avx512 := -mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma -mf16c \
	-mprefer-vector-width=512

# $(call is-fallback,template,index bits,isa) is not empty for the variants that few calls take: 64-bit
# offsets where there are 32-bit ones, and a baseline that AVX2 beats. They leave out some specialised
# stages, and take -O1, which runs about as fast and builds in two thirds of the time.
is-fallback = $(or $(filter-out $2,$(lastword $(call index-widths,$1,$(INDEX32_CPU)))), \
	$(and $(filter baseline,$3),$(filter avx2,$(ISAS))))
fallback_flags := -DFF_IS_TUNED=0 $(if $(filter -O2 -O3,$(CFLAGS)),-O1)
SIMD_FLAGS := '-DFF_SIMD="lib-cpu/simd/lanes.h"'

# $(call cpu-variant,template,real bits,index bits,isa)
cpu-variant = $(call compile,$1,$(CC) $(LIB_FLAGS) -DFF_REAL_BITS=$2 -DFF_INDEX_BITS=$3 -DFF_TARGET=$4 \
	$(if $(filter scalar,$4),,$(SIMD_FLAGS) $(PEEL) $(ISA_FLAGS_$4)) \
	$(if $(call is-fallback,$1,$3,$4),$(fallback_flags),-DFF_IS_TUNED=1) \
	$(if $(filter $(UNOPTIMISED),$1),-O0),f$2_i$3_$4)

cpu_sources := $(wildcard src/lib-cpu/*/*.c)
$(foreach source,$(wildcard src/lib/*/*.c),$(call compile,$(source),$(CC) $(LIB_FLAGS)))
$(foreach source,$(filter-out %_tmpl.c,$(cpu_sources)),$(call compile,$(source),$(CC) $(LIB_FLAGS) $(CPU_FLAGS)))
$(foreach source,$(filter %_tmpl.c,$(cpu_sources)), \
	$(foreach isa,$(if $(filter %/scalar_tmpl.c,$(source)),scalar,$(ISAS)),$(foreach real,32 64, \
	$(foreach bits,$(call index-widths,$(source),$(INDEX32_CPU)), \
		$(call cpu-variant,$(source),$(real),$(bits),$(isa))))))

$(STATIC_LIB): $(LIB_OBJECTS) $(call stamp,archive,$(AR) $(LIB_OBJECTS))
	@mkdir -p $(@D)
	@rm -f $@
	$(call say,AR) $(AR) rcs $@ $(LIB_OBJECTS)

$(SHARED_LIB): $(STATIC_LIB) $(call stamp,shared,$(CC) $(FF_LDFLAGS) $(FF_LDLIBS))
	$(call say,LD) $(CC) -shared -Wl,-soname,$(SONAME) $(FF_LDFLAGS) -o $@ \
		-Wl,--whole-archive $< -Wl,--no-whole-archive $(FF_LDLIBS)
	@ln -sf $(@F) $(@D)/$(SONAME)

.PHONY: library
library: $(STATIC_LIB) $(SHARED_LIB)

-include $(LIB_OBJECTS:.o=.d)
