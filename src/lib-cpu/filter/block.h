/* filter: the rows that one call of an inner loop reads and writes. */
#ifndef FF_CPU_FILTER_BLOCK_H
#define FF_CPU_FILTER_BLOCK_H

#include "lib-cpu/simd/rows.h"
#include "lib-cpu/simd/transpose.h"

enum { L1_WAY_BYTES = 4096 }; /* addresses this far apart share a set */

typedef struct {
    ff_real *at;
    ptrdiff_t pitch;
    ptrdiff_t width; /* the reals to compute in each row: a vector or more */
} row_set;

/* Rows of an array that are needed soon. An inner loop prefetches them as it goes. */
typedef struct {
    const char *at;
    ptrdiff_t pitch, element; /* in bytes */
} upcoming;

/* Across rows, tap t of result j reads from[j + t] + offset. Along a row, it reads
 * from[j] + offset + t * step. */
typedef struct {
    const ff_real *const *from;
    ptrdiff_t offset, step; /* the step is 0 across rows */
    row_set to;
    ptrdiff_t count;
    upcoming next;
} block;

FF_INLINE void prefetch_chunk(upcoming next, ptrdiff_t j, ptrdiff_t x, int vectors) {
    FF_UNROLL
    for (int i = 0; i < vectors * FF_LANES; i += FF_LINE_REALS)
        ff_prefetch(next.at, j * next.pitch + (x + i) * next.element);
}

FF_INLINE ptrdiff_t whole_vectors(ptrdiff_t reals) {
    return (reals + FF_LANES - 1) & -(ptrdiff_t)FF_LANES;
}

#if FF_REAL_BITS == 32
#define BACKWARDS 3, 2, 1, 0
#else
#define BACKWARDS 1, 0
#endif
#define PICK_OPPOSITE(s, ...) FF_PICKS(FF_VEC128S - 1 - (s), __VA_ARGS__)

FF_INLINE ff_vec128 reversed(ff_vec128 v) {
    return __builtin_shufflevector(v, v, BACKWARDS);
}

FF_INLINE ff_vec reversed_vector(ff_vec v) {
    return __builtin_shufflevector(v, v, FF_EACH_VEC128(PICK_OPPOSITE, BACKWARDS));
}

#endif
