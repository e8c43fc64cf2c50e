# `make gpu-kit` gathers what a bare GPU machine lacks, and `make gpu-check` runs the check.

GPU_KIT := $(BUILDDIR)/gpu-kit
# The environment of `make gpu-kit` alone has no pytest.
check_python = $(if $(wildcard $(VENV)/bin/pytest),$(VENV_PYTHON),$(PYTHON))

.PHONY: gpu-kit gpu-check
gpu-kit:
	@VENV='$(VENV)' PYTHON='$(PYTHON)' tools/setup.sh gpu-kit
	@tools/gpu-check/kit.sh $(GPU_KIT) $(VENV_PYTHON)

gpu-check:
	@$(check_python) -B tools/gpu-check --build $(BUILDDIR)/gpu-check \
		$(addprefix --kit ,$(wildcard $(GPU_KIT))) $(GPU_CHECK_FLAGS)

# The C suites as with TINY_GRID=1. These objects take the place of the archive's.
ifneq ($(CUDA),0)
tiny_grid_cc = $(cuda_cc) $(tiny_grid_flags)
tiny_grid_objects := $(cuda_host_sources:%.c=$(BUILDDIR)/tiny-grid/%.o)

$(tiny_grid_objects): $(BUILDDIR)/tiny-grid/%.o: %.c $(call stamp,tiny-grid,$(tiny_grid_cc))
	@mkdir -p $(@D)
	$(call say,CC) $(tiny_grid_cc) -MMD -MP -c $< -o $@

$(TEST_PROGRAM)-tiny-grid: $(TEST_PROGRAM) $(tiny_grid_objects)
	$(call say,LD) $(call TEST_LINK,$(tiny_grid_objects)) -o $@

-include $(tiny_grid_objects:.o=.d)
endif
