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
