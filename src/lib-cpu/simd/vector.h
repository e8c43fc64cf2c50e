/* Vectors of the target's own width, and the few operations that need an intrinsic. */
#ifndef FF_CPU_SIMD_VECTOR_H
#define FF_CPU_SIMD_VECTOR_H

#include <string.h>

#include "kernels/common/variant.h"

#if defined(__AVX2__)
#include <immintrin.h>
#elif defined(__x86_64__)
#include <emmintrin.h> /* which takes a tenth of the time to read */
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#if defined(__AVX512F__)
#define FF_VECTOR_BYTES 64
#define FF_X86(operation) _mm512_##operation
#elif defined(__AVX2__)
#define FF_VECTOR_BYTES 32
#define FF_X86(operation) _mm256_##operation
#else
#define FF_VECTOR_BYTES 16
#define FF_X86(operation) _mm_##operation
#endif

#if FF_REAL_BITS == 32
#define FF_X86_REAL(operation) FF_X86(operation##_ps)
#define FF_NEON(operation) operation##_f32
typedef int32_t ff_lane_mask;
#else
#define FF_X86_REAL(operation) FF_X86(operation##_pd)
#define FF_NEON(operation) operation##_f64
typedef int64_t ff_lane_mask;
#endif

enum { FF_LANES = FF_VECTOR_BYTES / sizeof(ff_real), FF_WIDE_LANES = FF_VECTOR_BYTES / 8 };

typedef ff_real ff_vec __attribute__((vector_size(FF_VECTOR_BYTES)));
typedef ff_lane_mask ff_mask __attribute__((vector_size(FF_VECTOR_BYTES)));
typedef int32_t ff_int_vec __attribute__((vector_size(FF_LANES * sizeof(int32_t))));
typedef ff_index ff_offsets __attribute__((vector_size(FF_LANES * sizeof(ff_index))));

#define FF_ALL_LANES ((1U << FF_LANES) - 1) /* as ff_bits gives them */

/* float64, whatever ff_real is, and as many lanes of ff_real. */
typedef double ff_wide __attribute__((vector_size(FF_VECTOR_BYTES)));
typedef int64_t ff_wide_mask __attribute__((vector_size(FF_VECTOR_BYTES)));
typedef ff_real ff_narrowed __attribute__((vector_size(FF_WIDE_LANES * sizeof(ff_real))));

/* Subtracting zero keeps the sign of a zero, and compiles to nothing. */
FF_INLINE ff_vec ff_splat(ff_real x) {
    return x - (ff_vec){0};
}

FF_INLINE ff_wide ff_wide_splat(double x) {
    return x - (ff_wide){0};
}

FF_INLINE ff_vec ff_load(const ff_real *from) {
    ff_vec v;
    memcpy(&v, from, sizeof v);
    return v;
}

FF_INLINE void ff_store(ff_real *to, ff_vec v) {
    memcpy(to, &v, sizeof v);
}

/* Any address will do, so it is not formed as a pointer into an array. */
FF_INLINE void ff_prefetch(const void *base, ptrdiff_t bytes) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch((const void *)((uintptr_t)base + (uintptr_t)bytes), 0, 2);
}

/* Hides where a pointer came from. Otherwise gcc adds up every row's offset before a loop, and then
 * has to fetch each from the stack. */
#define FF_OPAQUE(pointer) __asm__("" : "+r"(pointer))

/* For a loop that is long and seldom run. */
#define FF_KEEP_ROLLED _Pragma("GCC unroll 1")

/* 0, 1, 2, ... */
FF_INLINE ff_vec ff_iota(void) {
    static const ff_real numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return ff_load(numbers);
}

FF_INLINE ff_wide ff_wide_iota(void) {
    static const double numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
    ff_wide v;
    memcpy(&v, numbers, sizeof v);
    return v;
}

/* v where the mask is set, and 0 elsewhere. */
FF_INLINE ff_vec ff_where(ff_mask mask, ff_vec v) {
    return (ff_vec)(mask & (ff_mask)v);
}

FF_INLINE ff_wide ff_wide_where(ff_wide_mask mask, ff_wide v) {
    return (ff_wide)(mask & (ff_wide_mask)v);
}

FF_INLINE ff_vec ff_select(ff_mask mask, ff_vec yes, ff_vec no) {
    return (ff_vec)((mask & (ff_mask)yes) | (~mask & (ff_mask)no));
}

FF_INLINE ff_mask ff_is_nan(ff_vec x) {
    return x != x; /* NOLINT(misc-redundant-expression) */
}

FF_INLINE ff_mask ff_is_finite(ff_vec x) {
    return x * 0 == 0;
}

FF_INLINE ff_vec ff_magnitude(ff_vec v) {
    return ff_where(~(ff_mask)ff_splat(-0.0F), v);
}

FF_INLINE ff_vec ff_negate_where(ff_mask mask, ff_vec v) {
    return (ff_vec)((mask & (ff_mask)ff_splat(-0.0F)) ^ (ff_mask)v);
}

FF_INLINE void ff_swap_where(ff_mask mask, ff_vec *a, ff_vec *b) {
    const ff_mask difference = mask & ((ff_mask)*a ^ (ff_mask)*b);
    *a = (ff_vec)((ff_mask)*a ^ difference);
    *b = (ff_vec)((ff_mask)*b ^ difference);
}

/* a * b + c, rounded once where the target can. */
FF_INLINE ff_vec ff_madd(ff_vec a, ff_vec b, ff_vec c) {
#if defined(__FMA__)
    return FF_X86_REAL(fmadd)(a, b, c);
#elif defined(__aarch64__)
    return FF_NEON(vfmaq)(c, a, b);
#else
    return a * b + c;
#endif
}

FF_INLINE ff_vec ff_sqrt(ff_vec x) {
#if defined(__x86_64__)
    return FF_X86_REAL(sqrt)(x);
#elif defined(__aarch64__)
    return FF_NEON(vsqrtq)(x);
#else
    for (int lane = 0; lane < FF_LANES; lane++) x[lane] = (ff_real)sqrt(x[lane]);
    return x;
#endif
}

/* These two give b where a is NaN. */
FF_INLINE ff_vec ff_lesser(ff_vec a, ff_vec b) {
#if defined(__x86_64__)
    return FF_X86_REAL(min)(a, b);
#else
    return (ff_vec)((ff_mask)ff_where(a < b, a) | (ff_mask)ff_where(~(a < b), b));
#endif
}

FF_INLINE ff_vec ff_greater(ff_vec a, ff_vec b) {
#if defined(__x86_64__)
    return FF_X86_REAL(max)(a, b);
#else
    return -ff_lesser(-a, -b);
#endif
}

/* Without an instruction for it, adding and taking away 2^mantissa rounds to a whole number. */
FF_INLINE ff_wide ff_wide_floor(ff_wide x) {
#if defined(__AVX2__)
    return FF_X86(floor_pd)(x);
#elif defined(__aarch64__)
    return vrndmq_f64(x);
#else
    const ff_wide_mask sign = (ff_wide_mask)x & (ff_wide_mask)ff_wide_splat(-0.0);
    const ff_wide_mask small = (ff_wide)((ff_wide_mask)x ^ sign) < 0x1p52;
    const ff_wide big = (ff_wide)(sign | (small & (ff_wide_mask)ff_wide_splat(0x1p52)));
    const ff_wide nearest = (x + big) - big;
    return nearest - ff_wide_where(nearest > x, ff_wide_splat(1));
#endif
}

FF_INLINE ff_vec ff_floor(ff_vec x) {
#if FF_REAL_BITS == 64
    return ff_wide_floor(x);
#elif defined(__AVX2__)
    return FF_X86(floor_ps)(x);
#elif defined(__aarch64__)
    return vrndmq_f32(x);
#else
    const ff_vec big =
        ff_negate_where(x < 0, ff_where(ff_magnitude(x) < 0x1p23F, ff_splat(0x1p23F)));
    const ff_vec nearest = (x + big) - big;
    return nearest - ff_where(nearest > x, ff_splat(1));
#endif
}

/* A mask as one bit for each lane. */
FF_INLINE unsigned ff_wide_bits(ff_wide_mask mask) {
#if defined(__AVX512F__)
    return _mm512_movepi64_mask((__m512i)mask);
#elif defined(__x86_64__)
    return (unsigned)FF_X86(movemask_pd)((ff_wide)mask);
#else
    return (unsigned)((mask[0] & 1) | (mask[1] & 2));
#endif
}

FF_INLINE unsigned ff_bits(ff_mask mask) {
#if FF_REAL_BITS == 64
    return ff_wide_bits(mask);
#elif defined(__AVX512F__)
    return _mm512_movepi32_mask((__m512i)mask);
#elif defined(__x86_64__)
    return (unsigned)FF_X86(movemask_ps)((ff_vec)mask);
#elif defined(__aarch64__)
    return (unsigned)vaddvq_s32(mask & (ff_mask){1, 2, 4, 8});
#else
    return (unsigned)((mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8));
#endif
}

/* The reverse. */
FF_INLINE ff_mask ff_mask_of(unsigned bits) {
    static const ff_lane_mask lane_bits[] = {1,   2,   4,    8,    16,   32,   64,    128,
                                             256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    ff_mask own;
    memcpy(&own, lane_bits, sizeof own);
    return (own & (ff_lane_mask)bits) == own;
}

FF_INLINE bool ff_all(ff_mask mask) {
    return ff_bits(mask) == FF_ALL_LANES;
}

#endif
