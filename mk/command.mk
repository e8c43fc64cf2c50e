# The fastfields command and its demo.

COMMAND := $(BUILDDIR)/bin/fastfields
DEMO_INPUTS := $(BUILDDIR)/tools/demo/demo-inputs
DEMO_DIR := $(BUILDDIR)/demo
# Where this is empty, the demo warps a generated phantom.
DEMO_IMAGE ?= $(wildcard /usr/share/mricron/templates/ch2.nii.gz)

NIFTI_CPPFLAGS ?= -isystem /usr/include/nifti
COMMAND_CPPFLAGS = -D_GNU_SOURCE -Itools/fastfields $(NIFTI_CPPFLAGS) $(CUDA_CPPFLAGS)
COMMAND_LDLIBS = -lnifti2 -lpng -lisal

COMMAND_COMPILE = $(CC) $(FF_CPPFLAGS) $(COMMAND_CPPFLAGS) $(FF_CFLAGS) -fopenmp -fno-math-errno \
	-fno-trapping-math $(if $(is_clang),-Wno-pass-failed)
COMMAND_LINK = $(CC) $(FF_LDFLAGS) $(1) $(STATIC_LIB) $(COMMAND_LDLIBS) $(FF_LDLIBS)
COMMAND_COMPILE_STAMP := $(call stamp,command-compile,$(COMMAND_COMPILE))
COMMAND_LINK_STAMP := $(call stamp,command-link,$(call COMMAND_LINK))

COMMAND_OBJECTS := $(patsubst %.c,$(BUILDDIR)/%.o,$(wildcard tools/fastfields/*.c tools/fastfields/*/*.c))
DEMO_OBJECTS := $(patsubst %.c,$(BUILDDIR)/%.o,$(wildcard tools/demo/*.c))

$(COMMAND_OBJECTS) $(DEMO_OBJECTS): $(BUILDDIR)/%.o: %.c $(COMMAND_COMPILE_STAMP)
	@mkdir -p $(@D)
	$(call say,CC) $(COMMAND_COMPILE) -MMD -MP -c $< -o $@

$(COMMAND): $(COMMAND_OBJECTS)
$(DEMO_INPUTS): $(DEMO_OBJECTS) $(filter-out %/main.o,$(COMMAND_OBJECTS))
$(COMMAND) $(DEMO_INPUTS): $(STATIC_LIB) $(COMMAND_LINK_STAMP)
	@mkdir -p $(@D)
	$(call say,LD) $(call COMMAND_LINK,$(filter %.o,$^)) -o $@

-include $(COMMAND_OBJECTS:.o=.d) $(DEMO_OBJECTS:.o=.d)

.PHONY: command demo
command: $(COMMAND)

DEMO_SOURCE = $(or $(DEMO_IMAGE),$(DEMO_DIR)/phantom.nii)

demo: $(COMMAND) $(DEMO_INPUTS)
	@mkdir -p $(DEMO_DIR)
	$(if $(DEMO_IMAGE),,$(DEMO_INPUTS) phantom "$(DEMO_SOURCE)")
	$(DEMO_INPUTS) transforms "$(DEMO_SOURCE)" $(DEMO_DIR)/affine.txt $(DEMO_DIR)/field.nii
	$(COMMAND) warp "$(DEMO_SOURCE)" $(DEMO_DIR)/warped.nii --like "$(DEMO_SOURCE)" \
	    --affine $(DEMO_DIR)/affine.txt --field $(DEMO_DIR)/field.nii --order 3 \
	    --png $(DEMO_DIR)/before-after.png --verbose
	@echo "wrote $(DEMO_DIR)/warped.nii and $(DEMO_DIR)/before-after.png"
