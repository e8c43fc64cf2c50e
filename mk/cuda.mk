# The CUDA back end: by nvcc with CUDA=1, or as C against tests/cuda-emulator with CUDA=host.

ifneq ($(CUDA),0)
NVCC ?= nvcc
NVCCFLAGS ?=
CUDA_ARCH ?= native

cuda_flags = $(FF_CPPFLAGS) -Isrc -DFF_INDEX32=$(INDEX32_CUDA)
cuda_cc = $(CC) $(cuda_flags) $(CUDA_CPPFLAGS) $(FF_CFLAGS) -fPIC -fvisibility=hidden

ifeq ($(CUDA),host)
CUDA_CPPFLAGS := -Itests/cuda-emulator
emulated_kernel_flags := -fno-math-errno -fno-strict-aliasing -ffp-contract=off
unfused := -ffp-contract=off
ifeq ($(SANITIZE),1)
# These would triple the time that kernels take to build. ASan still sees an access out of bounds.
emulated_kernel_flags += -fno-sanitize=null,pointer-overflow,object-size \
	-fno-sanitize-address-use-after-scope
else ifeq ($(SANITIZE),thread)
$(if $(is_clang),$(error CUDA=host SANITIZE=thread needs gcc))
# Only kernels are instrumented, and the emulator replaces the sanitizer's runtime.
SANITIZERS :=
CUDA_CPPFLAGS += -DCUDA_HOST_WATCHER=1
emulated_kernel_flags += -g1 -fsanitize=thread --param tsan-distinguish-volatile=1 \
	--param tsan-instrument-func-entry-exit=0
# This build also fuses products into sums, as nvcc does.
emulated_kernel_flags += -DCUDA_HOST_FUSES -include cuda_runtime.h -ffp-contract=fast \
	-fexpensive-optimizations $(if $(filter avx2,$(ALL_ISAS)),-mfma)
endif
cuda_kernel_cc = $(cuda_cc) -DFF_DEVICE_CODE $(emulated_kernel_flags) -x c
$(BUILDDIR)/tests/c/emulator/%.o: TEST_COMPILE += $(emulated_kernel_flags)
# The emulator itself is optimised and not instrumented, since every thread passes through it.
$(foreach source,$(wildcard tests/cuda-emulator/*.c), \
	$(call compile,$(source),$(filter-out -fsanitize=%,$(cuda_cc)) -O2))
else
# The script explains its own failures.
ifneq ($(MAKECMDGOALS),clean)
cuda_architectures := $(shell sh tools/cuda-architectures.sh '$(NVCC)' '$(strip $(CUDA_ARCH))')
$(if $(cuda_architectures),,$(error CUDA=1 cannot be built))
endif

cuda_root := $(shell $(NVCC) --dryrun -E -x cu /dev/null 2>&1 | sed -n 's/^.. TOP=//p')
# A distribution's toolkit is on the compiler's own paths, and needs no directory.
cuda_directory = $(abspath $(dir $(firstword $(wildcard $(foreach root,$(cuda_root),$(addprefix $(root)/,$1))))))
CUDA_CPPFLAGS := $(addprefix -isystem ,$(call cuda_directory,include/cuda_runtime_api.h))
cuda_libraries := $(call cuda_directory,lib64/libcudart_static.a lib/libcudart_static.a)
# cuFFT's archive would need a C++ library. pip's package has only the versioned name.
cufft := $(notdir $(firstword $(wildcard $(addsuffix /libcufft.so.??,$(cuda_libraries)))))
CUDA_LDLIBS := $(addprefix -L,$(cuda_libraries)) -lcudart_static \
	$(if $(cufft),-l:$(cufft) -Xlinker -rpath=$(cuda_libraries),-lcufft) -ldl -lrt

# Machine code for each architecture, and the last one's PTX for GPUs that are newer still.
cuda_targets := $(foreach a,$(cuda_architectures),-gencode arch=compute_$a,code=sm_$a) \
	$(foreach a,$(lastword $(cuda_architectures)),-gencode arch=compute_$a,code=compute_$a)
# On many cores, the largest object sets the build time. More threads would take too much memory.
cuda_targets += $(if $(word 2,$(cuda_architectures)),--threads 2)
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

# As for a tiny GPU, so that small tests reach the loops over tiles and over a thread's points. Only
# the .c files may read these, so that TINY_GRID rebuilds no kernel.
tiny_grid_flags := -DFF_MAX_GRID_COLUMNS=13 -DFF_MIN_TILES=2 -DFF_MAX_BANDED_COSTS=6000 \
	-DFF_CUDA_CACHED_BYTES=2048
grid_flags := $(if $(filter 1,$(TINY_GRID)),$(tiny_grid_flags))

cuda_host_sources := $(wildcard src/lib-cuda/*/*.c)
cuda_kernels := $(wildcard src/lib-cuda/*/*.cu)
$(foreach source,$(cuda_host_sources),$(call compile,$(source),$(cuda_cc) $(grid_flags)))
$(foreach source,$(filter-out %_tmpl.cu,$(cuda_kernels)),$(call compile,$(source),$(cuda_kernel_cc) $(unfused)))
$(foreach source,$(filter %_tmpl.cu,$(cuda_kernels)),$(foreach real,32 64, \
	$(foreach bits,$(call index-widths,$(source),$(INDEX32_CUDA)),$(call compile,$(source), \
		$(cuda_kernel_cc) -DFF_REAL_BITS=$(real) -DFF_INDEX_BITS=$(bits),f$(real)_i$(bits)_cuda))))
endif
