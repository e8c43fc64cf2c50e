/* pushpull: from first taps and fractions to windows and their weights.
 *
 * Every boundary but dft folds consecutive taps onto consecutive voxels. So near the field's edge
 * the weights are rearranged, not the addresses, and the point still reads or writes one contiguous
 * window. */
#ifndef FF_CPU_PUSHPULL_WINDOW_H
#define FF_CPU_PUSHPULL_WINDOW_H

#include "kernels/common/spline.h"
#include "tile.h"

/* The SIMD form of ff_fold, for the taps from `first` on. */
FF_INLINE void ff_fold_taps(int bound, int taps, ff_index size, ff_vec first, ff_vec *index,
                            ff_vec *sign) {
    const bool repeats = ff_bound_repeats(bound);
    const ff_vec zero = {0}, last = ff_splat((ff_real)(size - 1));
    const ff_vec period = ff_splat((ff_real)ff_bound_period(bound, size));
    const ff_vec mirror = ff_splat((ff_real)ff_bound_mirror(bound, size));
    /* Below the index limit, the rounded quotient is never on the wrong side of a whole number. */
    if (repeats) first -= period * ff_floor(first / period);
    for (int k = 0; k < taps; k++) {
        ff_vec folded = first;
        first += 1;
        if (repeats) first = ff_where(first < period, first);
        sign[k] =
            ff_bound_negates(bound) ? ff_negate_where(folded > last, ff_splat(1)) : ff_splat(1);
        if (repeats && bound != FF_BOUND_DFT) folded = ff_lesser(folded, mirror - folded);
        index[k] =
            repeats && bound != FF_BOUND_DST1 ? folded : ff_lesser(ff_greater(folded, zero), last);
        if (bound == FF_BOUND_ZERO || bound == FF_BOUND_DST1)
            sign[k] = ff_where(index[k] == folded, sign[k]);
    }
}

/* Folds vector v's `first` and weights into the field, and marks the points with no window as
 * fallback points. */
FF_INLINE void ff_fold_window(ff_tile *tile, int d, int v, int bound, int taps, int derivatives) {
    const ff_index size = (ff_index)tile->job->axis[d].size;
    const ff_vec first = tile->first[d].vec[v];
    ff_mask has_window = ff_magnitude(first) < (ff_real)(FF_VECTOR_INDEX_LIMIT - FF_MAX_TAPS);
    if (size > FF_VECTOR_INDEX_LIMIT) has_window &= first >= 0;
    ff_vec index[FF_MAX_TAPS], sign[FF_MAX_TAPS], start = ff_splat((ff_real)ff_max(size - taps, 0));
    index[0] = sign[0] = start;
    ff_fold_taps(bound, taps, (ff_index)ff_min(size, FF_VECTOR_INDEX_LIMIT),
                 ff_where(has_window, first), index, sign);
    for (int k = 0; k < taps; k++) start = ff_lesser(start, index[k]);
    for (int k = 0; k < taps; k++) {
        index[k] -= start;
        if (bound == FF_BOUND_DFT) has_window &= index[k] < (ff_real)taps;
        if (ff_bound_negates(bound) && tile->job->absolute) sign[k] = ff_magnitude(sign[k]);
    }
    tile->first[d].vec[v] = start;
    const unsigned fallback = ff_bits(~has_window);
    if (fallback) tile->fallback |= (ff_slots)fallback << v * FF_LANES;

    for (int r = 0; r <= derivatives; r++) {
        ff_soa *window = tile->weight[r][d];
        ff_vec weight[FF_MAX_TAPS];
        weight[0] = window[0].vec[v] * sign[0];
        for (int k = 1; k < taps; k++) weight[k] = window[k].vec[v] * sign[k];
        for (int j = 0; j < taps; j++) {
            ff_vec sum = ff_where(index[0] == (ff_real)j, weight[0]);
            for (int k = 1; k < taps; k++) sum += ff_where(index[k] == (ff_real)j, weight[k]);
            window[j].vec[v] = sum;
        }
    }
}

FF_INLINE void ff_set_weights(const ff_soa *u, ptrdiff_t v, int taps, int derivative, bool absolute,
                              ff_soa *window) {
    ff_vec weight[FF_MAX_TAPS];
    ff_spline_weights(taps - 1, derivative, u->vec[v], weight);
    for (int k = 0; k < taps; k++)
        window[k].vec[v] = absolute ? ff_magnitude(weight[k]) : weight[k];
}

/* Drops the points of vector v that are not finite, and gives them a window that needs no
 * folding. */
FF_RARE void ff_reset_not_finite(ff_tile *tile, ptrdiff_t v) {
    ff_vec u = tile->u[0].vec[v];
    for (int d = 1; d < tile->job->ndim; d++) u += tile->u[d].vec[v];
    const ff_mask finite = ff_drop_not_finite(tile, v, u);
    for (int d = 0; d < tile->job->ndim; d++)
        tile->first[d].vec[v] = ff_where(finite, tile->first[d].vec[v]);
}

/* Computes the weights of axis d, and then folds those of the vectors that reach past the field. */
FF_INLINE void ff_set_axis_weights(ff_tile *tile, int d, int bound, int taps, int derivatives) {
    const ff_pushpull_job *job = tile->job;
    const ff_soa *first = &tile->first[d], *u = &tile->u[d];
    ff_soa *values = tile->weight[0][d];
    const ptrdiff_t vectors = tile->vectors;
    const ff_vec last_start =
        ff_splat((ff_real)(ff_min(job->axis[d].size, FF_VECTOR_INDEX_LIMIT) - taps));
    uint64_t to_fold = 0;
    for (ptrdiff_t v = vectors - 1; v >= 0; v--) {
        ff_set_weights(u, v, taps, 0, false, values);
        to_fold = 2 * to_fold +
                  (ff_bits((first->vec[v] >= 0) & (first->vec[v] <= last_start)) < FF_ALL_LANES);
    }
    for (ptrdiff_t v = 0; derivatives > 0 && v < vectors; v++)
        ff_set_weights(u, v, taps, 1, job->absolute, tile->weight[1][d]);
    for (ptrdiff_t v = 0; derivatives > 1 && v < vectors; v++)
        ff_set_weights(u, v, taps, 2, false, tile->weight[2][d]);
    for (; to_fold; to_fold &= to_fold - 1) {
        const int v = __builtin_ctzll(to_fold);
        if (!ff_all(ff_is_finite(first->vec[v]))) ff_reset_not_finite(tile, v);
        const unsigned folded =
            FF_ALL_LANES ^ ff_bits((first->vec[v] >= 0) & (first->vec[v] <= last_start));
        tile->folded[v] |= folded;
        tile->any_folded = true;
        if (folded) ff_fold_window(tile, d, v, bound, taps, derivatives);
    }
}

FF_INLINE void ff_set_window_offsets(ff_tile *tile, int ndim) {
    ff_index stride[FF_MAX_DIM];
    for (int d = 0; d < ndim; d++) stride[d] = (ff_index)tile->job->field.stride[d];
    for (int v = 0, vectors = tile->vectors; v < vectors; v++) {
        ff_offsets offset = {0};
        FF_UNROLL
        for (int d = 0; d < ndim; d++) {
            const ff_int_vec start = __builtin_convertvector(tile->first[d].vec[v], ff_int_vec);
            memcpy(&tile->start[d][v * FF_LANES], &start, sizeof start);
            offset += __builtin_convertvector(start, ff_offsets) * stride[d];
        }
        memcpy(&tile->offset[v * FF_LANES], &offset, sizeof offset);
    }
}

static void ff_finish_windows(ff_tile *tile) {
    if (tile->job->ndim == 3) ff_set_window_offsets(tile, 3);
    if (tile->job->ndim == 2) ff_set_window_offsets(tile, 2);
    if (tile->job->ndim == 1) {
        ff_set_window_offsets(tile, 1);
        /* A second axis with one tap of weight 1 lets a 1-D field be read as a 2-D one. */
        ff_soa *ones = &tile->weights[3 * FF_MAX_TAPS];
        for (int v = 0; v < tile->vectors; v++) ones->vec[v] = ff_splat(1);
        tile->weight[0][1] = ones;
        tile->step[1][0] = 0;
    }
    tile->fallback &= ~(tile->padding | tile->not_finite);
}

/* Sets the windows, with the weights of every derivative that the operation takes. */
FF_INLINE void ff_find_windows(ff_leaf leaf, ff_tile *tile) {
    const ff_pushpull_job *job = tile->job;
    const int derivatives = ff_op_derivative(job->op);
    ff_soa *unused = tile->weights;
    memset(tile->folded, 0, sizeof tile->folded);
    tile->any_folded = false;
    for (int d = 0; d < job->ndim; d++) {
        const int taps = ff_leaf_order(leaf, job->axis[d].order) + 1;
        /* An axis shorter than the window repeats its last voxel, with no weight. */
        for (int k = 0; k < taps; k++)
            tile->step[d][k] = ff_min(k, job->axis[d].size - 1) * job->field.stride[d];
        for (int r = 0; r <= derivatives; r++, unused += taps) tile->weight[r][d] = unused;
        ff_set_axis_weights(tile, d, ff_leaf_bound(leaf, job->axis[d].bound), taps, derivatives);
    }
    ff_finish_windows(tile);
}

#endif
