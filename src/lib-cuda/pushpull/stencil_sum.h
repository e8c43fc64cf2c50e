/* pushpull: the weighted sum of a stencil's voxels, as in ff_gather. */
#ifndef FF_CUDA_PUSHPULL_STENCIL_SUM_H
#define FF_CUDA_PUSHPULL_STENCIL_SUM_H

#include "stencil.h"

/* Which weights may be 0. These add nothing, even to NaN, and each costs a test. */
typedef enum {
    FF_ZEROS_IGNORED, /* right if the result is finite, except for the sign of 0 */
    FF_ZEROS_LAST,    /* the last tap, and from order 2 the first */
    FF_ZEROS_ANY
} ff_zeros;

typedef enum { FF_ROWS_STRIDED, FF_ROWS_CONTIGUOUS } ff_rows;

/* The constants of one sum. */
typedef struct {
    ff_leaf leaf;
    int derivative;
    ff_type type;
    ff_rows rows;
    ff_zeros in_row, across_rows;
} ff_sum_spec;

/* The value, or the derivatives along the stencil's three axes. */
FF_DEVICE int ff_sum_count(ff_sum_spec spec) {
    return spec.derivative ? FF_MAX_DIM : 1;
}

/* Hiding each address keeps nvcc from regrouping them into longer sums of 64 bits. */
FF_DEVICE const char *ff_tap_address(ff_sum_spec spec, const char *first, const ff_tap *tap) {
    const char *address = ff_skip(first, tap->offset, ff_type_bytes(spec.type));
    FF_HIDE_GLOBAL(address);
    return address;
}

FF_DEVICE void ff_load_row(ff_sum_spec spec, const char *row, const ff_tap *columns, float *value) {
    FF_UNROLL
    for (int k = 0; k <= spec.leaf.order; k++)
        value[k] = spec.rows == FF_ROWS_STRIDED
                       ? ff_load_element(spec.type, ff_tap_address(spec, row, &columns[k]), 0)
                       : ff_load_element(spec.type, row, k);
}

/* The sum along one axis. It starts with a tap that needs no test, and from -0, so that a single
 * tap is copied bit for bit. */
FF_DEVICE float ff_weigh_taps(ff_zeros zeros, int count, int derivative, const ff_tap *tap,
                              const float *value) {
    float sum = -0.0F;
    FF_UNROLL
    for (int turn = 0; turn < count; turn++) {
        const int k = count > 2 && turn < 2 ? 1 - turn : turn;
        const bool is_end = k == count - 1 || (k == 0 && count > 2);
        const bool is_tested = zeros == FF_ZEROS_ANY || (zeros == FF_ZEROS_LAST && is_end);
        const float weight = tap[k].weight[derivative];
        if (!is_tested || weight != 0) sum = fmaf(weight, value[k], sum);
    }
    return sum;
}

FF_DEVICE void ff_sum_plane(ff_sum_spec spec, const char *plane, const ff_stencil *stencil,
                            float *sums) {
    const int rows = ff_stencil_taps(spec.leaf, 1), columns = ff_stencil_taps(spec.leaf, 2);
    float row_sum[2][FF_MAX_TAPS];
    FF_UNROLL
    for (int j = 0; j < rows; j++) {
        float value[FF_MAX_TAPS];
        ff_load_row(spec, ff_tap_address(spec, plane, &stencil->tap[1][j]), stencil->tap[2], value);
        FF_UNROLL
        for (int r = 0; r <= spec.derivative; r++)
            row_sum[r][j] = ff_weigh_taps(spec.in_row, columns, r, stencil->tap[2], value);
    }
    FF_UNROLL
    for (int a = 0; a < ff_sum_count(spec); a++)
        sums[a] = ff_weigh_taps(spec.across_rows, rows, a == 1, stencil->tap[1], row_sum[a == 2]);
}

/* Adds the first plane, and moves on to the next. */
FF_DEVICE void ff_add_plane(ff_sum_spec spec, const char *corner, ff_stencil *stencil,
                            bool is_first, float *sums) {
    const ff_tap *tap = stencil->tap[0];
    float part[FF_MAX_DIM] = {0};
    ff_sum_plane(spec, ff_tap_address(spec, corner, tap), stencil, part);
    FF_UNROLL
    for (int a = 0; a < ff_sum_count(spec); a++) {
        const float weight = tap->weight[spec.derivative && a == 0];
        const bool is_tested =
            spec.across_rows == FF_ZEROS_ANY ||
            (spec.across_rows == FF_ZEROS_LAST && !(is_first && spec.leaf.order <= 1));
        if (!is_tested || weight != 0) sums[a] = fmaf(weight, part[a], sums[a]);
    }
    FF_ROTATE(ff_tap, stencil->tap[0], ff_stencil_taps(spec.leaf, 0));
}

/* The value, or the gradient, of one channel. */
FF_DEVICE void ff_stencil_sum(ff_sum_spec spec, const char *corner, ff_stencil *stencil,
                              float *terms) {
    const int ndim = spec.leaf.ndim, order = spec.leaf.order;
    const float zero = spec.derivative || order > 1 ? 0 : -0.0F;
    float sums[FF_MAX_DIM] = {zero, zero, zero};
    FF_REPEAT(ndim < 3 || order <= (spec.rows == FF_ROWS_STRIDED || spec.derivative ? 1 : 3),
              ff_stencil_taps(spec.leaf, 0), ff_add_plane(spec, corner, stencil, repeat == 0, sums))
    FF_UNROLL
    for (int t = 0; t < ff_term_count(ndim, spec.derivative); t++)
        terms[t] = sums[spec.derivative ? FF_MAX_DIM - ndim + t : 0];
}

#endif
