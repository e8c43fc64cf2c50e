/* Weighted sums of whole rows. */
#ifndef FF_CPU_SIMD_ROWS_H
#define FF_CPU_SIMD_ROWS_H

#include <stddef.h>

#include "vector.h"

enum { FF_MAX_SUMMED = 8 }; /* rows that one loop adds up */

/* Longer sums go in blocks of this many taps, which are added by Kahan's method. A tap loses at
 * most 2^-24 of a float32 sum, so three axes together lose less than 1e-5. */
enum { FF_SUM_BLOCK = 48 };

/* One step of Kahan summation. Returns the rounding error, which the next block must subtract. */
FF_INLINE ff_vec ff_add_block(ff_vec *sum, ff_vec block) {
    const ff_vec before = *sum;
    *sum += block;
    const ff_vec excess = (*sum - before) - block;
    return ff_where(ff_is_finite(excess), excess);
}

enum { FF_LINE_REALS = 64 / sizeof(ff_real) }; /* the reals in a cache line */

/* The rows of a weighted sum that has not been computed yet. */
typedef struct {
    int count;
    const ff_real *row[FF_MAX_SUMMED];
    ff_real weight[FF_MAX_SUMMED];
    ptrdiff_t rows_ahead, sum_ahead; /* prefetch distances, in bytes */
} ff_terms;

FF_INLINE void ff_terms_start(ff_terms *terms, ptrdiff_t rows_ahead, ptrdiff_t sum_ahead) {
    terms->count = 0;
    terms->rows_ahead = rows_ahead;
    terms->sum_ahead = sum_ahead;
}

FF_INLINE void ff_terms_add(ff_terms *terms, const ff_real *row, ff_real weight) {
    terms->row[terms->count] = row;
    terms->weight[terms->count++] = weight;
}

FF_INLINE ff_vec ff_sum_at(int count, const ff_real *const *row, const ff_vec *weight,
                           ptrdiff_t i) {
    ff_vec sum = ff_load(row[0] + i) * weight[0];
    FF_UNROLL_FULLY
    for (int t = 1; t < count; t++) sum = ff_madd(ff_load(row[t] + i), weight[t], sum);
    return sum;
}

/* The last vector overlaps the one before, so it is read before anything is written. */
FF_INLINE void ff_sum_vectors(int count, ff_real *to, const ff_terms *terms, ptrdiff_t length) {
    const ff_real *row[FF_MAX_SUMMED];
    ff_vec weight[FF_MAX_SUMMED];
    FF_UNROLL_FULLY
    for (int t = 0; t < count; t++) {
        row[t] = terms->row[t];
        weight[t] = ff_splat(terms->weight[t]);
    }
    const ptrdiff_t last = length - FF_LANES;
    const ff_vec end = ff_sum_at(count, row, weight, last);
    const ptrdiff_t rows_ahead = terms->rows_ahead, sum_ahead = terms->sum_ahead;
    ptrdiff_t i = 0;
    for (; i + FF_LINE_REALS <= length; i += FF_LINE_REALS) {
        ff_prefetch(to + i, sum_ahead);
        if (rows_ahead) {
            FF_UNROLL_FULLY
            for (int t = 0; t < count; t++) ff_prefetch(row[t] + i, rows_ahead);
        }
        FF_UNROLL
        for (int v = 0; v < FF_LINE_REALS; v += FF_LANES)
            ff_store(to + i + v, ff_sum_at(count, row, weight, i + v));
    }
    for (; i < last; i += FF_LANES) ff_store(to + i, ff_sum_at(count, row, weight, i));
    ff_store(to + last, end);
}

/* Adds the terms in their order. `to` may be one of their rows. */
static void ff_sum_terms(ff_real *to, const ff_terms *terms, ptrdiff_t length) {
    if (terms->count == 0) {
        memset(to, 0, length * sizeof *to);
    } else if (length < FF_LANES) {
        for (ptrdiff_t i = 0; i < length; i++) {
            ff_real sum = terms->row[0][i] * terms->weight[0];
            for (int t = 1; t < terms->count; t++) sum += terms->row[t][i] * terms->weight[t];
            to[i] = sum;
        }
    } else {
        switch (terms->count) {
        case 1: ff_sum_vectors(1, to, terms, length); break;
        case 2: ff_sum_vectors(2, to, terms, length); break;
        case 3: ff_sum_vectors(3, to, terms, length); break;
        case 4: ff_sum_vectors(4, to, terms, length); break;
        case 5: ff_sum_vectors(5, to, terms, length); break;
        case 6: ff_sum_vectors(6, to, terms, length); break;
        case 7: ff_sum_vectors(7, to, terms, length); break;
        default: ff_sum_vectors(FF_MAX_SUMMED, to, terms, length);
        }
    }
}

/* Replaces the terms with their sum, in `to`. That changes no bit of a longer sum. */
FF_INLINE void ff_terms_flush(ff_terms *terms, ff_real *to, ptrdiff_t length) {
    ff_sum_terms(to, terms, length);
    terms->count = 0;
    ff_terms_add(terms, to, 1);
}

/* to = to + sign * from */
FF_INLINE void ff_add_row(ff_real *to, const ff_real *from, ff_real sign, ptrdiff_t length) {
    const ff_terms terms = {2, {to, from}, {1, sign}, 0, 0};
    ff_sum_terms(to, &terms, length);
}

/* ff_add_block along a row. The rounding errors overwrite `block`. */
static inline void ff_add_block_row(ff_real *sum, ff_real *block, ptrdiff_t length) {
    ptrdiff_t i = 0;
    for (; i + FF_LANES <= length; i += FF_LANES) {
        ff_vec total = ff_load(sum + i);
        ff_store(block + i, ff_add_block(&total, ff_load(block + i)));
        ff_store(sum + i, total);
    }
    for (; i < length; i++) {
        ff_vec total = ff_splat(sum[i]);
        block[i] = ff_add_block(&total, ff_splat(block[i]))[0];
        sum[i] = total[0];
    }
}

#endif
