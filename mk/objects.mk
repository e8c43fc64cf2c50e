# The rule for one object of the library, which both back ends use.

# $(call object-name,source,variant) holds the layer and the surface, because an archive tells its
# members apart by name: src/lib-cpu/reg/simd_tmpl.c gives cpu_reg_simd.f32_i32_avx2.
object-name = $(subst /,_,$(patsubst %_tmpl,%,$(basename $(patsubst src/%,%,$(1:src/lib-%=%)))))$(2:%=.%)

define object-rule
LIB_OBJECTS += $(BUILDDIR)/obj/$3.o
$(BUILDDIR)/obj/$3.o: $1 $(call stamp,$3,$2)
	@mkdir -p $$(@D)
	$$(call say,$(if $(filter %.cu,$1),CU,CC)) $2 -MMD -MP -c $$< -o $$@
endef

# $(call compile,source,command,variant) adds an object to the library. Only templates have variants.
compile = $(eval $(call object-rule,$1,$(strip $2),$(call object-name,$1,$3)))

# $(call index-widths,template,INDEX32) asks the dispatch header of the template's surface. If that
# names both lists, FF_WIDE_INDEX is the CPU's and FF_EACH_INDEX is CUDA's.
wide_only_lib-cpu := $(shell grep -l FF_WIDE_INDEX src/kernels/dispatch/*_dispatch.h)
wide_only_lib-cuda := $(shell grep -L FF_EACH_INDEX $(wide_only_lib-cpu))
wide_only = $(wide_only_$(word 2,$(subst /, ,$1)))
dispatch-header = src/kernels/dispatch/$(word 3,$(subst /, ,$1))_dispatch.h
index-widths = 64 $(if $(filter $(call dispatch-header,$1),$(wide_only)),,$(if $(filter 1,$2),32))
