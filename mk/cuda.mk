# The CUDA back end: by nvcc with CUDA=1, or as C against tests/cuda-emulator with CUDA=host.

ifneq ($(CUDA),0)
NVCC ?= nvcc
NVCCFLAGS ?=
CUDA_ARCH ?= 80 90

cuda_flags = $(FF_CPPFLAGS) -Isrc -DFF_INDEX32=$(INDEX32_CUDA)
cuda_cc = $(CC) $(cuda_flags) $(CUDA_CPPFLAGS) $(FF_CFLAGS) -fPIC -fvisibility=hidden

ifeq ($(CUDA),host)
CUDA_CPPFLAGS := -Itests/cuda-emulator
# As for a tiny GPU, so that small tests reach the loops over tiles and over a thread's points.
cuda_flags += -DFF_MAX_GRID_COLUMNS=13 -DFF_MIN_TILES=2 -DFF_CUDA_CACHED_BYTES=2048
cuda_kernel_cc = $(cuda_cc) -DFF_DEVICE_CODE -fno-math-errno -fno-strict-aliasing -x c
$(foreach source,$(wildcard tests/cuda-emulator/*.c),$(call compile,$(source),$(cuda_cc)))
else
cuda_root := $(shell $(NVCC) --dryrun -E -x cu /dev/null 2>&1 | sed -n 's/^.. TOP=//p')
ifeq ($(cuda_root)$(filter clean,$(MAKECMDGOALS)),)
$(error CUDA=1 needs the CUDA toolkit (on Debian or Ubuntu, nvidia-cuda-toolkit), but "$(NVCC)" does \
	not run: put nvcc on PATH or set NVCC)
endif
$(if $(CUDA_ARCH),,$(error CUDA_ARCH is empty, expected a list such as "80 90"))

# A distribution's toolkit is on the compiler's own paths, and has neither directory.
cuda_directory = $(abspath $(dir $(firstword $(wildcard $(addprefix $(cuda_root)/,$1)))))
CUDA_CPPFLAGS := $(addprefix -isystem ,$(call cuda_directory,include/cuda_runtime_api.h))
cuda_libraries := $(call cuda_directory,lib64/libcudart_static.a lib/libcudart_static.a)
# cuFFT's archive would need a C++ library. pip's package has only the versioned name.
cufft := $(notdir $(firstword $(wildcard $(addsuffix /libcufft.so.??,$(cuda_libraries)))))
CUDA_LDLIBS := $(addprefix -L,$(cuda_libraries)) -lcudart_static \
	$(if $(cufft),-l:$(cufft) -Xlinker -rpath=$(cuda_libraries),-lcufft) -ldl -lrt

# Machine code for each architecture, and the last one's PTX for GPUs that are newer still.
cuda_targets := $(foreach a,$(CUDA_ARCH),-gencode arch=compute_$a,code=sm_$a) \
	-gencode arch=compute_$(lastword $(CUDA_ARCH)),code=compute_$(lastword $(CUDA_ARCH))
# Without exceptions and guarded statics, the objects need no C++ library.
cuda_host_flags := -O2 -Wall -Wextra -Wno-missing-field-initializers -fPIC -fvisibility=hidden \
	-fno-exceptions -fno-threadsafe-statics
# nvcc parses <cmath> three times for each object, and that of C++17 is much longer.
cuda_kernel_cc = $(NVCC) -std=c++14 $(cuda_flags) -DFF_DEVICE_CODE $(cuda_targets) \
	$(addprefix -Xcompiler ,$(cuda_host_flags)) \
	$(if $(filter 1,$(WERROR)),-Werror all-warnings) $(NVCCFLAGS)
# Outside the templates, ties such as those between a mesh's vertices must fall as on the CPU.
unfused := -fmad=false
endif

cuda_kernels := $(wildcard src/lib-cuda/*/*.cu)
$(foreach source,$(wildcard src/lib-cuda/*/*.c),$(call compile,$(source),$(cuda_cc)))
$(foreach source,$(filter-out %_tmpl.cu,$(cuda_kernels)),$(call compile,$(source),$(cuda_kernel_cc) $(unfused)))
$(foreach source,$(filter %_tmpl.cu,$(cuda_kernels)),$(foreach real,32 64, \
	$(foreach bits,$(call index-widths,$(source),$(INDEX32_CUDA)),$(call compile,$(source), \
		$(cuda_kernel_cc) -DFF_REAL_BITS=$(real) -DFF_INDEX_BITS=$(bits),f$(real)_i$(bits)_cuda))))
endif
