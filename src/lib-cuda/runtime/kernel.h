/* How kernels are written, in C that both nvcc and the emulator accept. Make defines FF_DEVICE_CODE
 * in every .cu file, for the headers that the host's C files include too. */
#ifndef FF_CUDA_RUNTIME_KERNEL_H
#define FF_CUDA_RUNTIME_KERNEL_H

#include <cuda_runtime.h>

#include "kernels/common/variant.h"
#include "launch.h"

/* FF_KERNEL(name, blocks, type, call) defines a kernel whose body is `call`, in which `args` points
 * to its one parameter. It gets few enough registers for `blocks` blocks to share a multiprocessor.
 * Shared memory is all dynamic, from ff_shared_memory(), and aligned to 16 bytes. */
#ifdef __CUDACC__
#if __CUDA_ARCH__ == 750
#define FF_RESIDENT_THREADS 1024 /* the most that a multiprocessor holds */
#elif __CUDA_ARCH__ <= 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000 || __CUDA_ARCH__ == 1030
#define FF_RESIDENT_THREADS 2048 /* also in the host's pass, which has no architecture */
#else
#define FF_RESIDENT_THREADS 1536
#endif
#define FF_RESIDENT_BLOCKS(blocks)                                                            \
    ((blocks)*FF_BLOCK_THREADS > FF_RESIDENT_THREADS ? FF_RESIDENT_THREADS / FF_BLOCK_THREADS \
                                                     : (blocks))
#define FF_KERNEL(name, blocks, type, call)                                                \
    static __global__ void __launch_bounds__(FF_BLOCK_THREADS, FF_RESIDENT_BLOCKS(blocks)) \
        name(const __grid_constant__ type parameter) {                                     \
        const type *args = &parameter;                                                     \
        call;                                                                              \
    }
#define FF_DEVICE static __device__ __forceinline__
#define FF_DEVICE_CALLED static __device__ __noinline__ /* long, and used in several places */
#define FF_PRAGMA(text) _Pragma(#text)
#define FF_UNROLL_BY(count) FF_PRAGMA(unroll count)

/* These hide the value of an ff_index, or of a pointer to global memory, from the optimiser. */
#if FF_INDEX_BITS == 32
#define FF_HIDE_INDEX(index) asm volatile("" : "+r"(index))
#else
#define FF_HIDE_INDEX(index) asm volatile("" : "+l"(index))
#endif
#define FF_HIDE_GLOBAL(pointer)                \
    do {                                       \
        asm volatile("" : "+l"(pointer));      \
        __builtin_assume(__isGlobal(pointer)); \
    } while (0)

FF_DEVICE void *ff_shared_memory(void) {
    extern __shared__ double2 ff_shared[];
    return ff_shared;
}
#else
#define FF_KERNEL(name, blocks, type, call) CUDA_HOST_KERNEL(name, FF_BLOCK_THREADS, type, call)
#define FF_DEVICE static __attribute__((unused)) /* not inlined by force, to build quickly */
#define FF_DEVICE_CALLED FF_DEVICE
#define FF_UNROLL_BY(count)
#define FF_HIDE_GLOBAL(pointer) (void)(pointer)
#define FF_HIDE_INDEX(index) (void)(index)
#define ff_shared_memory cuda_host_shared_memory
#endif

/* Steps `i` through [0, count), one value a thread, on a grid from ff_grid_for. */
#define FF_FOR_EACH(i, count)                                                             \
    for (int64_t i = (int64_t)blockIdx.x * FF_BLOCK_THREADS + threadIdx.x; (i) < (count); \
         (i) += (int64_t)gridDim.x * FF_BLOCK_THREADS)

/* One variant, float32 with the narrowest index that is built, has the most specialised kernels.
 * FF_TUNED(a, b) is a in that variant, and b in the others. */
#if FF_REAL_BITS == 32 && (FF_INDEX_BITS == 32 || !FF_INDEX32)
#define FF_TUNED(tuned, other) tuned
#else
#define FF_TUNED(tuned, other) other
#endif

/* The name of a kernel or a table in a template, such as pull_3d_1_DCT2_f32_i32_cuda. */
#define FF_CUDA_NAME(name) FF_VARIANT(name, cuda)

#endif
