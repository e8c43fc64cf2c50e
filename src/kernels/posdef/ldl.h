/* posdef: products and L D L' solves with one symmetric n x n matrix, packed as its diagonal and
 * then its upper triangle by rows.
 *
 * Element i of any array here is at [i * pitch]. */
#ifndef FF_KERNELS_POSDEF_LDL_H
#define FF_KERNELS_POSDEF_LDL_H

#include "kernels/common/lanes.h"

/* SIMD code steps only through scratch rows, where a 32-bit pitch would just add sign extensions.
 */
#ifdef FF_SIMD
typedef ptrdiff_t ff_pitch;
#else
typedef ff_index ff_pitch;
#endif

/* Calls function(n, ...), where n is a constant if it is at most FF_SYM_UNROLLED. */
enum { FF_SYM_UNROLLED = 4 };
#define FF_SYM_UNROLL(function, n, ...)    \
    ((n) == 1   ? function(1, __VA_ARGS__) \
     : (n) == 2 ? function(2, __VA_ARGS__) \
     : (n) == 3 ? function(3, __VA_ARGS__) \
     : (n) == 4 ? function(4, __VA_ARGS__) \
                : function(n, __VA_ARGS__))

FF_INLINE int64_t ff_sym_entries(int64_t n) {
    return n * (n + 1) / 2;
}

/* Where entry (i, j) is, for i < j. */
FF_INLINE ff_index ff_sym_upper(ff_index n, ff_index i, ff_index j) {
    return n + i * (2 * n - i - 1) / 2 + j - i - 1;
}

FF_INLINE ff_index ff_sym_entry(ff_index n, ff_index i, ff_index j) {
    return i == j ? i : i < j ? ff_sym_upper(n, i, j) : ff_sym_upper(n, j, i);
}

/* Channel i of h x. */
FF_INLINE ff_lanes ff_sym_row_product(ff_index n, const ff_lanes *h, ff_pitch h_pitch,
                                      const ff_lanes *x, ff_pitch x_pitch, ff_index i) {
    ff_lanes sum = h[ff_sym_entry(n, i, 0) * h_pitch] * x[0];
    FF_UNROLL
    for (ff_index j = 1; j < n; j++)
        sum = ff_lanes_madd(h[ff_sym_entry(n, i, j) * h_pitch], x[j * x_pitch], sum);
    return sum;
}

/* 1 / pivot, or 0 if the pivot is below the rounding error of terms of this size. NaN gives NaN. */
FF_INLINE ff_lanes ff_sym_invert_pivot(ff_index n, ff_lanes pivot, ff_lanes size) {
    const ff_lanes noise =
        ff_lanes_madd(size, ff_lanes_of((ff_real)(2 * n) * FF_EPSILON), ff_lanes_of(FF_TINY));
    return ff_lanes_choose(noise, pivot, ff_lanes_of(0), 1 / pivot);
}

/* Factors h in place: L' goes above its diagonal, and 1 / D into `inverse`. `work` has n elements.
 *
 * Pivot k is v' h v, where v is row k of the inverse of L, so it is compared with v' diag(h) v.
 * Comparing it with h(k, k) alone would accept singular matrices with ill-conditioned first rows.
 */
FF_INLINE void ff_ldl_factor(ff_index n, ff_lanes *h, ff_lanes *inverse, ff_lanes *work,
                             ff_pitch pitch) {
    FF_UNROLL
    for (ff_index k = 0; k < n; k++) {
        ff_lanes pivot = h[k * pitch], size = pivot;
        FF_UNROLL
        for (ff_index j = 0; j < k; j++) {
            ff_lanes t = h[ff_sym_upper(n, j, k) * pitch];
            FF_UNROLL
            for (ff_index i = 0; i < j; i++)
                t = ff_lanes_madd(-h[ff_sym_upper(n, i, j) * pitch], work[i * pitch], t);
            const ff_lanes l = t * inverse[j * pitch];
            work[j * pitch] = t;
            h[ff_sym_upper(n, j, k) * pitch] = l;
            pivot = ff_lanes_madd(-l, t, pivot);
        }
        FF_UNROLL
        for (ff_index j = k - 1; j >= 0; j--) {
            ff_lanes v = h[ff_sym_upper(n, j, k) * pitch];
            FF_UNROLL
            for (ff_index i = j + 1; i < k; i++)
                v = ff_lanes_madd(-h[ff_sym_upper(n, j, i) * pitch], work[i * pitch], v);
            work[j * pitch] = v;
            size = ff_lanes_madd(v * h[j * pitch], v, size);
        }
        inverse[k * pitch] = ff_sym_invert_pivot(n, pivot, size);
    }
}

/* 1 if every pivot could be inverted, and otherwise NaN. */
FF_INLINE ff_lanes ff_sym_validity(ff_index n, const ff_lanes *inverse, ff_pitch pitch) {
    ff_lanes valid = ff_lanes_of(1);
    FF_UNROLL
    for (ff_index k = 0; k < n; k++)
        valid = ff_lanes_if_greater(inverse[k * pitch], ff_lanes_of(0), valid);
    return valid / valid; /* NOLINT(misc-redundant-expression) */
}

/* Solves for x in place, by forward and back substitution with the factors of ff_ldl_factor. */
FF_INLINE void ff_ldl_substitute(ff_index n, const ff_lanes *h, const ff_lanes *inverse,
                                 ff_lanes *x, ff_pitch pitch) {
    FF_UNROLL
    for (ff_index k = 1; k < n; k++) {
        FF_UNROLL
        for (ff_index j = 0; j < k; j++)
            x[k * pitch] =
                ff_lanes_madd(-h[ff_sym_upper(n, j, k) * pitch], x[j * pitch], x[k * pitch]);
    }
    FF_UNROLL
    for (ff_index j = n - 1; j >= 0; j--) {
        ff_lanes v = x[j * pitch] * inverse[j * pitch];
        FF_UNROLL
        for (ff_index k = j + 1; k < n; k++)
            v = ff_lanes_madd(-h[ff_sym_upper(n, j, k) * pitch], x[k * pitch], v);
        x[j * pitch] = v;
    }
}

/* Scratch for one voxel's matrix and vectors. A matrix that is not packed has its n diagonal
 * entries. `result` is as long as `matrix`. */
typedef struct {
    bool is_packed;
    ff_pitch pitch;
    ff_lanes *matrix, *result, *vector, *inverse, *work;
} ff_sym_scratch;

/* The unrolled sizes always have space for a packed matrix, so that their layout is a constant. */
FF_INLINE int64_t ff_sym_scratch_entries(int64_t n, bool is_packed) {
    return is_packed || n <= FF_SYM_UNROLLED ? ff_sym_entries(n) : n;
}

FF_INLINE int64_t ff_sym_scratch_size(int64_t n, bool is_packed) {
    return 2 * ff_sym_scratch_entries(n, is_packed) + 3 * n;
}

/* With fewer channels than this, offsets in a scratch fit in 32 bits. It has under 2^22 + 2^13
 * elements, and the largest pitch for so many is a CUDA block's 256 threads. */
enum { FF_SYM_NARROW_CHANNELS = 1 << 11 };

enum { FF_SYM_UNROLLED_SCRATCH = FF_SYM_UNROLLED * (FF_SYM_UNROLLED + 4) };

FF_INLINE ff_sym_scratch ff_sym_scratch_at(ff_index n, bool is_packed, ff_lanes *memory,
                                           ff_pitch pitch) {
    const ff_index entries = (ff_index)ff_sym_scratch_entries(n, is_packed);
    ff_lanes *vector = memory + 2 * entries * pitch;
    const ff_sym_scratch scratch = {is_packed,
                                    pitch,
                                    memory,
                                    memory + entries * pitch,
                                    vector,
                                    vector + n * pitch,
                                    vector + 2 * n * pitch};
    return scratch;
}

/* Factors the scratch's matrix, whether packed or diagonal. */
FF_INLINE void ff_sym_factor(ff_index n, ff_sym_scratch s) {
    if (s.is_packed) {
        ff_ldl_factor(n, s.matrix, s.inverse, s.work, s.pitch);
        return;
    }
    FF_UNROLL
    for (ff_index k = 0; k < n; k++)
        s.inverse[k * s.pitch] =
            ff_sym_invert_pivot(1, s.matrix[k * s.pitch], s.matrix[k * s.pitch]);
}

/* Solves for the scratch's vector in place, after ff_sym_factor. */
FF_INLINE void ff_sym_substitute(ff_index n, ff_sym_scratch s) {
    if (s.is_packed) {
        ff_ldl_substitute(n, s.matrix, s.inverse, s.vector, s.pitch);
        return;
    }
    FF_UNROLL
    for (ff_index k = 0; k < n; k++) s.vector[k * s.pitch] *= s.inverse[k * s.pitch];
}

#endif
