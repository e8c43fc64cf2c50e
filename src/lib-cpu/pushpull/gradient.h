/* pushpull: the spatial gradient of one channel, with all its components from one pass over the
 * windows. */
#ifndef FF_CPU_PUSHPULL_GRADIENT_H
#define FF_CPU_PUSHPULL_GRADIENT_H

#include "rows.h"

/* If not, each component is read separately, by read.h. */
FF_INLINE bool ff_can_fuse_gradient(const ff_pushpull_job *job) {
    const int last = job->ndim - 1;
    return last > 0 && job->field.stride[last] == 1 && job->axis[last].size > job->axis[last].order;
}

/* Adds a weighted x to a sum, or starts the sum. */
FF_INLINE void ff_add_product(ff_vec *sum, bool starts, const ff_soa *weight, ptrdiff_t v,
                              ff_vec x) {
    *sum = starts ? weight->vec[v] * x : ff_madd(weight->vec[v], x, *sum);
}

/* sum[0] becomes the value of one row of each window, and sum[1] its derivative. */
FF_INLINE void ff_sum_row(const ff_real *row, const ff_index *offset, int taps,
                          const ff_soa *weight, const ff_soa *d_weight, ptrdiff_t v,
                          ff_vec sum[2]) {
    for (int first = 0; first < taps; first += FF_LANES_128) {
        const int width = (int)ff_min(taps - first, FF_LANES_128);
        ff_vec x[FF_LANES_128];
        ff_load_across(row + first, offset, width, x);
        for (int k = first; k < first + width; k++) {
            ff_add_product(&sum[0], k == 0, &weight[k], v, x[k - first]);
            ff_add_product(&sum[1], k == 0, &d_weight[k], v, x[k - first]);
        }
    }
}

/* The order must be static. gradient[d] becomes the derivative along axis d. */
FF_INLINE void ff_read_gradient(ff_leaf leaf, const ff_tile *tile, const ff_real *field,
                                ff_soa *const gradient[FF_MAX_DIM]) {
    const int taps = leaf.order + 1, last = leaf.ndim - 1, line_axis = leaf.ndim - 2;
    const ff_lookahead *ahead = tile->block->ahead;
    /* Each axis's weights are followed by those of their derivative. */
    const ff_soa *weights = tile->weights;
    const ff_soa *plane_weight = weights, *line_weight = weights + 2 * taps * line_axis,
                 *row_weight = weights + 2 * taps * last;
    for (ptrdiff_t v = 0, vectors = tile->vectors; v < vectors; v++) {
        ff_prefetch_ahead(tile, ahead, field, sizeof *field, v);
        ff_prefetch_lines(tile->d_coords, ahead->coords, v);
        ff_vec total[3] = {0};
        for (int a = 0; a < (leaf.ndim == 3 ? taps : 1); a++) {
            ff_vec plane[3] = {0}; /* value, and derivatives across and along the rows */
            for (int b = 0; b < taps; b++) {
                ff_vec row[2] = {0};
                ff_sum_row(field + (tile->step[0][a] + tile->step[line_axis][b]),
                           &tile->offset[v * FF_LANES], taps, row_weight, row_weight + taps, v,
                           row);
                ff_add_product(&plane[0], b == 0, &line_weight[b], v, row[0]);
                ff_add_product(&plane[1], b == 0, &line_weight[taps + b], v, row[0]);
                ff_add_product(&plane[2], b == 0, &line_weight[b], v, row[1]);
            }
            FF_UNROLL
            for (int i = 0; i < 3; i++) {
                if (leaf.ndim == 3) {
                    ff_add_product(&total[i], false, &plane_weight[i == 0 ? taps + a : a], v,
                                   plane[i]);
                } else {
                    total[i] = plane[i];
                }
            }
        }
        FF_UNROLL
        for (int d = 0; d < leaf.ndim; d++) gradient[d]->vec[v] = total[d + 3 - leaf.ndim];
    }
}

#endif
