/* Transposes between AoS (a few adjacent elements for each point) and SoA (one vector across the
 * points), by loads and shuffles rather than gather instructions.
 *
 * They work on a vector's 128-bit lanes, called vec128s here to tell them from the lanes that hold
 * one element. Every target can load a vec128 from an address of its own, and shuffle cheaply
 * within it. Element s * FF_LANES_128 + j of a vector is element j of vec128 s. */
#ifndef FF_CPU_SIMD_TRANSPOSE_H
#define FF_CPU_SIMD_TRANSPOSE_H

#include "vector.h"

enum { FF_LANES_128 = 16 / sizeof(ff_real), FF_VEC128S = FF_LANES / FF_LANES_128 };

typedef ff_real ff_vec128 __attribute__((vector_size(16)));

#if FF_VECTOR_BYTES == 64
#define FF_EACH_VEC128(X, ...) \
    X(0, __VA_ARGS__), X(1, __VA_ARGS__), X(2, __VA_ARGS__), X(3, __VA_ARGS__)
#elif FF_VECTOR_BYTES == 32
#define FF_EACH_VEC128(X, ...) X(0, __VA_ARGS__), X(1, __VA_ARGS__)
#else
#define FF_EACH_VEC128(X, ...) X(0, __VA_ARGS__)
#endif

/* The same shuffle in every vec128. Indices from FF_LANES_128 up pick from b. */
#define FF_SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, FF_EACH_VEC128(FF_PICKS, __VA_ARGS__))
#define FF_PICK(s, i) ((i) / FF_LANES_128 * FF_LANES + (s)*FF_LANES_128 + (i) % FF_LANES_128)

#if FF_REAL_BITS == 32

#define FF_PICKS(s, i, j, k, l) FF_PICK(s, i), FF_PICK(s, j), FF_PICK(s, k), FF_PICK(s, l)
#define FF_LANE_BY_LANE(base, at) base[(at)[0]], base[(at)[1]], base[(at)[2]], base[(at)[3]]

/* Broadcasts element j of each vec128 within that vec128. */
FF_INLINE ff_vec ff_spread_lane(ff_vec v, int j) {
    if (j == 0) return FF_SHUFFLE(v, v, 0, 0, 0, 0);
    if (j == 1) return FF_SHUFFLE(v, v, 1, 1, 1, 1);
    return j == 2 ? FF_SHUFFLE(v, v, 2, 2, 2, 2) : FF_SHUFFLE(v, v, 3, 3, 3, 3);
}

/* Transposes FF_LANES_128 vectors, one vec128 at a time. */
FF_INLINE void ff_transpose(ff_vec *v) {
    const ff_vec a = FF_SHUFFLE(v[0], v[1], 0, 4, 1, 5), b = FF_SHUFFLE(v[0], v[1], 2, 6, 3, 7);
    const ff_vec c = FF_SHUFFLE(v[2], v[3], 0, 4, 1, 5), d = FF_SHUFFLE(v[2], v[3], 2, 6, 3, 7);
    v[0] = FF_SHUFFLE(a, c, 0, 1, 4, 5);
    v[1] = FF_SHUFFLE(a, c, 2, 3, 6, 7);
    v[2] = FF_SHUFFLE(b, d, 0, 1, 4, 5);
    v[3] = FF_SHUFFLE(b, d, 2, 3, 6, 7);
}

/* From x y z x | y z x y | z x y z to x x x x | y y y y | z z z z, for a count of 2 or 3. */
FF_INLINE void ff_deinterleave(ff_vec *v, int count) {
    const ff_vec a = v[0], b = v[1];
    if (count == 2) {
        v[0] = FF_SHUFFLE(a, b, 0, 2, 4, 6);
        v[1] = FF_SHUFFLE(a, b, 1, 3, 5, 7);
        return;
    }
    const ff_vec xy = FF_SHUFFLE(b, v[2], 2, 3, 5, 6), yz = FF_SHUFFLE(a, b, 1, 2, 4, 5);
    v[0] = FF_SHUFFLE(a, xy, 0, 3, 4, 6);
    v[1] = FF_SHUFFLE(yz, xy, 0, 2, 5, 7);
    v[2] = FF_SHUFFLE(yz, v[2], 1, 3, 4, 7);
}

FF_INLINE void ff_interleave(ff_vec *v, int count) {
    const ff_vec x = v[0], y = v[1];
    if (count == 2) {
        v[0] = FF_SHUFFLE(x, y, 0, 4, 1, 5);
        v[1] = FF_SHUFFLE(x, y, 2, 6, 3, 7);
        return;
    }
    const ff_vec xy = FF_SHUFFLE(x, y, 0, 2, 4, 6), yz = FF_SHUFFLE(y, v[2], 1, 3, 5, 7);
    const ff_vec zx = FF_SHUFFLE(v[2], x, 0, 2, 5, 7);
    v[0] = FF_SHUFFLE(xy, zx, 0, 2, 4, 6);
    v[1] = FF_SHUFFLE(yz, xy, 0, 2, 5, 7);
    v[2] = FF_SHUFFLE(zx, yz, 1, 3, 5, 7);
}

#else

#define FF_PICKS(s, i, j) FF_PICK(s, i), FF_PICK(s, j)
#define FF_LANE_BY_LANE(base, at) base[(at)[0]], base[(at)[1]]

FF_INLINE ff_vec ff_spread_lane(ff_vec v, int j) {
    return j == 0 ? FF_SHUFFLE(v, v, 0, 0) : FF_SHUFFLE(v, v, 1, 1);
}

FF_INLINE void ff_transpose(ff_vec *v) {
    const ff_vec a = v[0];
    v[0] = FF_SHUFFLE(a, v[1], 0, 2);
    v[1] = FF_SHUFFLE(a, v[1], 1, 3);
}

FF_INLINE void ff_deinterleave(ff_vec *v, int count) {
    const ff_vec a = v[0], b = v[1];
    if (count == 2) {
        ff_transpose(v);
        return;
    }
    v[0] = FF_SHUFFLE(a, b, 0, 3);
    v[1] = FF_SHUFFLE(a, v[2], 1, 2);
    v[2] = FF_SHUFFLE(b, v[2], 0, 3);
}

FF_INLINE void ff_interleave(ff_vec *v, int count) {
    const ff_vec x = v[0], y = v[1];
    if (count == 2) {
        ff_transpose(v);
        return;
    }
    v[0] = FF_SHUFFLE(x, y, 0, 2);
    v[1] = FF_SHUFFLE(v[2], x, 0, 3);
    v[2] = FF_SHUFFLE(y, v[2], 1, 3);
}

#endif

FF_INLINE ff_vec128 ff_vec128_madd(ff_vec128 a, ff_real b, ff_vec128 c) {
    const ff_vec128 all_b = b - (ff_vec128){0};
#if defined(__FMA__) && FF_REAL_BITS == 32
    return _mm_fmadd_ps(a, all_b, c);
#elif defined(__FMA__)
    return _mm_fmadd_pd(a, all_b, c);
#else
    return ff_madd(a, all_b, c);
#endif
}

typedef double ff_vec128_halves __attribute__((vector_size(16)));

/* Touches `width` elements and no more. The other lanes are 0. */
FF_INLINE ff_vec128 ff_load_vec128(const ff_real *from, int width) {
    ff_vec128 part = {from[0]};
    if (width == FF_LANES_128) {
        memcpy(&part, from, sizeof part);
    } else if (width > 1) {
        double pair = 0;
        memcpy(&pair, from, sizeof pair);
        part = (ff_vec128)(ff_vec128_halves){pair, 0};
        if (width == 3) part[FF_LANES_128 / 2] = from[2];
    }
    return part;
}

FF_INLINE void ff_store_vec128(ff_real *to, int width, ff_vec128 part) {
    if (width == FF_LANES_128) {
        memcpy(to, &part, sizeof part);
    } else if (width > 1) {
        const double pair = ((ff_vec128_halves)part)[0];
        memcpy(to, &pair, sizeof pair);
        if (width == 3) to[2] = part[FF_LANES_128 / 2];
    } else {
        to[0] = part[0];
    }
}

FF_INLINE ff_vec ff_join_vec128s(const ff_vec128 parts[FF_VEC128S]) {
#if FF_VECTOR_BYTES == 64
    __m512 v = _mm512_castps128_ps512((__m128)parts[0]);
    v = _mm512_insertf32x4(v, (__m128)parts[1], 1);
    v = _mm512_insertf32x4(v, (__m128)parts[2], 2);
    return (ff_vec)_mm512_insertf32x4(v, (__m128)parts[3], 3);
#elif FF_VECTOR_BYTES == 32
    return (ff_vec)_mm256_insertf128_ps(_mm256_castps128_ps256((__m128)parts[0]), (__m128)parts[1],
                                        1);
#else
    return parts[0];
#endif
}

/* Vec128 s comes from from[s] + offset. */
FF_INLINE ff_vec ff_load_vec128s(const ff_real *const from[FF_VEC128S], ptrdiff_t offset,
                                 int width) {
    ff_vec128 parts[FF_VEC128S];
    FF_UNROLL
    for (int s = 0; s < FF_VEC128S; s++) parts[s] = ff_load_vec128(from[s] + offset, width);
    return ff_join_vec128s(parts);
}

FF_INLINE void ff_store_vec128s(ff_real *const to[FF_VEC128S], ptrdiff_t offset, int width,
                                ff_vec v) {
#if FF_VECTOR_BYTES == 64
#define PART(s, v) (ff_vec128) _mm512_extractf32x4_ps((__m512)(v), s)
#elif FF_VECTOR_BYTES == 32
#define PART(s, v) (ff_vec128) _mm256_extractf128_ps((__m256)(v), s)
#else
#define PART(s, v) v
#endif
    const ff_vec128 parts[FF_VEC128S] = {FF_EACH_VEC128(PART, v)};
#undef PART
    FF_UNROLL
    for (int s = 0; s < FF_VEC128S; s++) ff_store_vec128(to[s] + offset, width, parts[s]);
}

/* A vector of points whose `count` elements are packed with no gap. */
FF_INLINE void ff_load_interleaved(const ff_real *from, int count, ff_vec *x) {
    const ff_real *parts[FF_VEC128S];
    FF_UNROLL
    for (int s = 0; s < FF_VEC128S; s++) parts[s] = from + s * count * FF_LANES_128;
    FF_UNROLL
    for (int c = 0; c < count; c++)
        x[c] = count == 1 ? ff_load(from) : ff_load_vec128s(parts, c * FF_LANES_128, FF_LANES_128);
    if (count > 1) ff_deinterleave(x, count);
}

/* The reverse. It overwrites x. */
FF_INLINE void ff_store_interleaved(ff_real *to, int count, ff_vec *x) {
    if (count == 1) {
        ff_store(to, x[0]);
        return;
    }
    ff_interleave(x, count);
    ff_real *parts[FF_VEC128S];
    FF_UNROLL
    for (int s = 0; s < FF_VEC128S; s++) parts[s] = to + s * count * FF_LANES_128;
    FF_UNROLL
    for (int c = 0; c < count; c++) ff_store_vec128s(parts, c * FF_LANES_128, FF_LANES_128, x[c]);
}

/* Half a vec128 from each of two places. */
FF_INLINE ff_vec128 ff_load_halves(const ff_real *low, const ff_real *high) {
#ifdef __x86_64__ /* gcc would pick an integer insert, which costs twice as much */
    return (ff_vec128)_mm_loadh_pi((__m128)ff_load_vec128(low, FF_LANES_128 / 2),
                                   (const __m64 *)high);
#else
    ff_vec128 part = ff_load_vec128(low, FF_LANES_128 / 2);
    memcpy((char *)&part + 8, high, 8);
    return part;
#endif
}

/* As many pairs of elements as a vec128 holds: in float64, `second` is not used. */
FF_INLINE ff_vec128 ff_load_pairs(const ff_real *first, const ff_real *second) {
    return FF_LANES_128 == 2 ? ff_load_vec128(first, 2) : ff_load_halves(first, second);
}

FF_INLINE void ff_store_pairs(ff_real *first, ff_real *second, ff_vec128 part) {
    const double high = ((ff_vec128_halves)part)[1];
    ff_store_vec128(first, 2, part);
    if (FF_LANES_128 > 2) memcpy(second, &high, sizeof high);
}

/* Vec128 s gets half from each of the offsets of its lanes j and j + 1. */
FF_INLINE ff_vec ff_load_vec128_halves(const ff_real *base, const ff_index *offset, int j) {
    ff_vec128 parts[FF_VEC128S];
    FF_UNROLL
    for (int s = 0; s < FF_VEC128S; s++)
        parts[s] = ff_load_halves(base + offset[s * FF_LANES_128 + j],
                                  base + offset[s * FF_LANES_128 + j + 1]);
    return ff_join_vec128s(parts);
}

/* Lane i of v[e] becomes base[offset[i] + e], for e below `width`. */
FF_INLINE void ff_load_across(const ff_real *base, const ff_index *offset, int width,
                              ff_vec v[FF_LANES_128]) {
    if (width == 1) {
#define PART(s, unused) FF_LANE_BY_LANE(base, offset + (s)*FF_LANES_128)
        v[0] = (ff_vec){FF_EACH_VEC128(PART, ~)};
#undef PART
    } else if (2 * width == FF_LANES_128) {
        v[0] = ff_load_vec128_halves(base, offset, 0);
        v[1] = ff_load_vec128_halves(base, offset, 2);
        ff_deinterleave(v, 2);
    } else {
        FF_UNROLL
        for (int j = 0; j < FF_LANES_128; j++) {
            const ff_real *from[FF_VEC128S];
            FF_UNROLL
            for (int s = 0; s < FF_VEC128S; s++) from[s] = base + offset[s * FF_LANES_128 + j];
            v[j] = ff_load_vec128s(from, 0, width);
        }
        ff_transpose(v);
    }
}

/* The reverse. It overwrites v. */
FF_INLINE void ff_store_across(ff_real *base, const ff_index *offset, int width,
                               ff_vec v[FF_LANES_128]) {
    ff_transpose(v);
    FF_UNROLL
    for (int j = 0; j < FF_LANES_128; j++) {
        ff_real *to[FF_VEC128S];
        FF_UNROLL
        for (int s = 0; s < FF_VEC128S; s++) to[s] = base + offset[s * FF_LANES_128 + j];
        ff_store_vec128s(to, 0, width, v[j]);
    }
}

#endif
