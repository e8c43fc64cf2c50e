# The static library and its shared twin.

STATIC_LIB := $(BUILDDIR)/lib/libfastfields.a
SHARED_LIB := $(BUILDDIR)/lib/libfastfields.so
SONAME := libfastfields.so.$(firstword $(subst ., ,$(VERSION)))

upper = $(shell echo $1 | tr a-z A-Z)
define static_header
#define FF_STATIC_ORDERS(X, ...) $(foreach order,$(static_orders),X(__VA_ARGS__, $(order)))
#define FF_STATIC_BOUNDS(X, ...) $(foreach b,$(call upper,$(static_bounds)),X(__VA_ARGS__, $b))
endef
build_options := CUDA=$(CUDA) FFTW=$(FFTW) INDEX32_CPU=$(INDEX32_CPU) INDEX32_CUDA=$(INDEX32_CUDA) \
	STATIC_ORDERS='$(static_orders)' STATIC_BOUNDS='$(static_bounds)' ISAS='$(ISAS)'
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

# Code that few calls reach takes -O1, which runs it about as fast and builds it in two thirds of the
# time: a baseline that another set beats, plain twins, and 64-bit offsets where there are 32-bit ones.
seldom_run := $(if $(filter avx2,$(ISAS)),%_baseline) $(foreach s,deform posdef reg,$s_scalar_tmpl.%) \
	$(if $(filter 1,$(INDEX32_CPU)),$(foreach s,deform pushpull pushpull_scalar splinc, \
		$s_tmpl.f32_i64_% $s_tmpl.f64_i64_%))
lighter = $(if $(and $(filter -O2 -O3,$(CFLAGS)),$(filter $(seldom_run),$1)),-O1)

# $(call compile,group,sources,flags) builds each source into $(BUILDDIR)/obj/<group>. The objects'
# names end in the group, because an archive tells its members apart by name.
define compile
LIB_OBJECTS += $(patsubst %.c,$(BUILDDIR)/obj/$1/%.$1.o,$(notdir $2))
$(BUILDDIR)/obj/$1/%.$1.o: $(dir $(firstword $2))%.c $(call stamp,$1,$(CC) $(LIB_FLAGS) $3 $(call lighter,$(addsuffix .$1,$(basename $(notdir $2)))))
	@mkdir -p $$(@D)
	$$(CC) $$(LIB_FLAGS) $3 $$(call lighter,$$*.$1) -MMD -MP -c $$< -o $$@
endef

templates := $(wildcard src/lib-cpu/*_tmpl.c)
scalar_templates := $(filter %_scalar_tmpl.c,$(templates))
templates_of = $(if $(filter scalar,$1),$(scalar_templates),$(filter-out $(scalar_templates),$(templates)))

# $(call tuned,index bits,isa) is 1 for the variants that nearly every call takes, which get more
# specialised code: the narrowest index, and any instruction set but a baseline that another beats.
tuned = $(if $(or $(filter 64-1,$1-$(INDEX32_CPU)),$(and $(filter baseline,$2),$(filter avx2,$(ISAS)))),0,1)

$(eval $(call compile,lib,$(wildcard src/lib/*.c)))
$(eval $(call compile,cpu,$(filter-out $(templates),$(wildcard src/lib-cpu/*.c)),$(CPU_FLAGS)))
$(foreach isa,$(ISAS) scalar,$(foreach real,32 64,$(foreach bits,$(call index-widths,$(INDEX32_CPU)), \
	$(eval $(call compile,f$(real)_i$(bits)_$(isa),$(call for-index,$(bits),$(call templates_of,$(isa))), \
		-DFF_REAL_BITS=$(real) -DFF_INDEX_BITS=$(bits) -DFF_TARGET=$(isa) \
		$(if $(filter scalar,$(isa)),,$(PEEL) -DFF_IS_TUNED=$(call tuned,$(bits),$(isa))) \
		$(ISA_FLAGS_$(isa)))))))
LIB_OBJECTS += $(CUDA_OBJECTS)

$(STATIC_LIB): $(LIB_OBJECTS) $(call stamp,archive,$(AR) $(LIB_OBJECTS))
	@mkdir -p $(@D)
	@rm -f $@
	@echo $(AR) rcs $@ ...
	@$(AR) rcs $@ $(LIB_OBJECTS)

$(SHARED_LIB): $(STATIC_LIB) $(call stamp,shared,$(CC) $(FF_LDFLAGS) $(FF_LDLIBS))
	$(CC) -shared -Wl,-soname,$(SONAME) $(FF_LDFLAGS) -o $@ \
		-Wl,--whole-archive $< -Wl,--no-whole-archive $(FF_LDLIBS)
	ln -sf $(@F) $(@D)/$(SONAME)

.PHONY: library
library: $(STATIC_LIB) $(SHARED_LIB)

-include $(LIB_OBJECTS:.o=.d)
