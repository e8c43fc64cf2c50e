/* What every kernel header needs, in C that gcc, clang and nvcc all accept. */
#ifndef FF_KERNELS_COMMON_BASE_H
#define FF_KERNELS_COMMON_BASE_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include <fastfields/core/bound.h>
#include <fastfields/core/context.h>

/* Inlining is how constant arguments specialise a function. Unoptimised builds keep real calls. */
#if defined(__CUDACC__)
#define FF_INLINE static __host__ __device__ __forceinline__
#elif defined(__OPTIMIZE__)
#define FF_INLINE static inline __attribute__((always_inline))
#else
#define FF_INLINE static inline
#endif

/* For a function that is seldom run, and called from many places. */
#ifdef __CUDACC__
#define FF_RARE static __host__ __device__ __noinline__ __attribute__((unused))
#else
#define FF_RARE static __attribute__((noinline, unused))
#endif

/* For short loops whose count is a constant in the static leaves. */
#if defined(__CUDA_ARCH__)
#define FF_UNROLL _Pragma("unroll")
#elif defined(__clang__) || defined(__CUDACC__)
#define FF_UNROLL
#else
#define FF_UNROLL _Pragma("GCC unroll 4")
#endif

/* The same for up to 8 rounds. */
#if defined(__clang__) || defined(__CUDACC__)
#define FF_UNROLL_FULLY FF_UNROLL
#else
#define FF_UNROLL_FULLY _Pragma("GCC unroll 8")
#endif

/* For loops that nvcc would unroll for little but a longer build. */
#if defined(__CUDA_ARCH__)
#define FF_NO_UNROLL _Pragma("unroll 1")
#else
#define FF_NO_UNROLL
#endif

#define FF_SWAP(a, b)                \
    do {                             \
        const __auto_type was = (a); \
        (a) = (b);                   \
        (b) = was;                   \
    } while (0)

#define FF_MAX_TAPS (FF_MAX_ORDER + 1)

/* Products that nvcc does not fuse into a sum, so that they round as on the CPU. */
FF_INLINE double ff_product(double a, double b) {
#if defined(__CUDA_ARCH__) || defined(CUDA_HOST_FUSES)
    return __dmul_rn(a, b);
#else
    return a * b;
#endif
}

FF_INLINE float ff_float_product(float a, float b) {
#if defined(__CUDA_ARCH__) || defined(CUDA_HOST_FUSES)
    return __fmul_rn(a, b);
#else
    return a * b;
#endif
}

FF_INLINE int64_t ff_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

FF_INLINE int64_t ff_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

FF_INLINE int64_t ff_abs(int64_t a) {
    return a < 0 ? -a : a;
}

FF_INLINE int64_t ff_ceil_div(int64_t a, int64_t b) {
    return (a + b - 1) / b;
}

#endif
