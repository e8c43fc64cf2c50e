/* pushpull: from first taps and fractions to windows.
 *
 * Every boundary but dft folds a run of taps onto a run of voxels. So near a face the weights are
 * moved, not the addresses, and the point still reads or writes one contiguous window. */
#ifndef FF_CPU_PUSHPULL_WINDOW_H
#define FF_CPU_PUSHPULL_WINDOW_H

#include "pushpull_tile.h"

#include "kernels/spline.h"

/* Folds the taps from `first` on, as ff_fold does, and applies their signs to the weights. */
FF_INLINE void ff_fold_taps(int bound, int taps, ff_index size, bool with_signs, ff_vec first,
                            ff_vec *index, ff_vec *weight) {
    const ff_vec zero = {0}, last = ff_splat((ff_real)(size - 1));
    const ff_vec period = ff_splat((ff_real)ff_bound_period(bound, size));
    const ff_vec mirror = ff_splat((ff_real)ff_bound_mirror(bound, size));
    if (ff_bound_repeats(bound)) {
        /* Below the limit, the rounded quotient is never on the wrong side of a whole number. */
        first -= period * ff_floor(first / period);
    }
    for (int k = 0; k < taps; k++) {
        ff_vec folded = first;
        first += 1;
        if (ff_bound_repeats(bound)) first = ff_where(first < period, first);
        if (ff_bound_negates(bound) && with_signs)
            weight[k] = ff_negate_where(folded > last, weight[k]);
        if (ff_bound_repeats(bound) && bound != FF_BOUND_DFT)
            folded = ff_lesser(folded, mirror - folded);
        index[k] = folded;
        if (ff_bound_repeats(bound) && bound != FF_BOUND_DST1) continue;
        index[k] = ff_lesser(ff_greater(folded, zero), last);
        if (bound != FF_BOUND_REPLICATE) weight[k] = ff_where(index[k] == folded, weight[k]);
    }
}

/* Returns the start of the window, moves the weights into it, and notes the points that have none.
 */
FF_INLINE ff_vec ff_fold_window(ff_tile *tile, int d, int v, int bound, int taps,
                                ff_column *window) {
    const ff_index size = (ff_index)tile->job->axis[d].size;
    ff_vec start = tile->first[d].vec[v], index[FF_MAX_TAPS], weight[FF_MAX_TAPS];
    index[0] = weight[0] = start;
    for (int k = 0; k < taps; k++) weight[k] = window[k].vec[v];
    ff_mask exact = ff_magnitude(start) < (ff_real)(FF_VECTOR_INDEX_LIMIT - FF_MAX_TAPS);
    if (size > FF_VECTOR_INDEX_LIMIT) {
        exact &= start >= 0;
        bound = FF_BOUND_REPLICATE;
    }
    ff_fold_taps(bound, taps, size, !tile->job->absolute, ff_where(exact, start), index, weight);

    start = ff_splat((ff_real)ff_max(size - taps, 0));
    for (int k = 0; k < taps; k++) start = ff_lesser(start, index[k]);
    for (int k = 0; bound == FF_BOUND_DFT && k < taps; k++)
        exact &= index[k] - start < (ff_real)taps;
    ff_vec place = start;
    for (int j = 0; j < taps; j++, place += 1) {
        ff_vec sum = ff_where(index[0] == place, weight[0]);
        for (int k = 1; k < taps; k++) sum += ff_where(index[k] == place, weight[k]);
        window[j].vec[v] = sum;
    }
    const unsigned odd = ff_bits(~exact);
    if (odd) tile->odd |= (ff_slots)odd << v * FF_LANES;
    return start;
}

/* Axis d's weights of one derivative. Derivative 0 comes last: it moves `first` into the field. */
FF_INLINE void ff_weigh_axis(ff_leaf leaf, ff_tile *tile, int d, int derivative,
                             ff_column *window) {
    const ff_field_axis *axis = &tile->job->axis[d];
    const int taps = ff_leaf_order(leaf, axis->order) + 1, bound = ff_leaf_bound(leaf, axis->bound);
    const ff_vec last_start = ff_splat((ff_real)(ff_min(axis->size, FF_VECTOR_INDEX_LIMIT) - taps));
    const bool absolute = derivative > 0 && tile->job->absolute;
    ff_column *first = &tile->first[d];
    const ff_column *u = &tile->u[d];
    uint16_t outside[FF_BLOCK_VECTORS];
    uint64_t to_fold = 0;
    for (int v = tile->vectors - 1; v >= 0; v--) {
        ff_vec weight[FF_MAX_TAPS];
        ff_spline_weights(taps - 1, derivative, u->vec[v], weight);
        for (int k = 0; k < taps; k++)
            window[k].vec[v] = absolute ? ff_magnitude(weight[k]) : weight[k];
        const unsigned bits =
            ff_bits((first->vec[v] >= 0) & (first->vec[v] <= last_start)) ^ ((1U << FF_LANES) - 1);
        outside[v] = (uint16_t)bits;
        to_fold = 2 * to_fold + (bits != 0);
    }
    for (; to_fold; to_fold &= to_fold - 1) {
        const int v = __builtin_ctzll(to_fold);
        tile->folded |= (ff_slots)outside[v] << v * FF_LANES;
        const ff_vec start = ff_fold_window(tile, d, v, bound, taps, window);
        if (derivative == 0) first->vec[v] = start;
    }
}

FF_INLINE void ff_place_windows(ff_tile *tile, int ndim) {
    typedef ff_index offsets __attribute__((vector_size(FF_LANES * sizeof(ff_index))));
    ff_index stride[FF_MAX_DIM];
    for (int d = 0; d < ndim; d++) stride[d] = (ff_index)tile->job->field.axis[d];
    for (int v = 0, vectors = tile->vectors; v < vectors; v++) {
        offsets offset = {0};
        FF_UNROLL
        for (int d = 0; d < ndim; d++) {
            const ff_int_vec start = __builtin_convertvector(tile->first[d].vec[v], ff_int_vec);
            if (d == 0) memcpy(&tile->plane[v * FF_LANES], &start, sizeof start);
            offset += __builtin_convertvector(start, offsets) * stride[d];
        }
        memcpy(&tile->offset[v * FF_LANES], &offset, sizeof offset);
    }
}

static void ff_finish_windows(ff_tile *tile) {
    if (tile->job->ndim == 3) ff_place_windows(tile, 3);
    if (tile->job->ndim == 2) ff_place_windows(tile, 2);
    if (tile->job->ndim == 1) ff_place_windows(tile, 1);
    tile->odd &= ~tile->padding;
    tile->folded &= ~tile->padding;
}

/* Sets the windows, with the weights of every derivative that the operation takes. */
FF_INLINE void ff_find_windows(ff_leaf leaf, ff_tile *tile) {
    const ff_pushpull_job *job = tile->job;
    ff_column *unused = tile->weights;
    for (int d = 0; d < job->ndim; d++) {
        const int taps = ff_leaf_order(leaf, job->axis[d].order) + 1;
        /* An axis shorter than the window repeats its last voxel, with no weight. */
        for (int k = 0; k < taps; k++)
            tile->step[d][k] = ff_min(k, job->axis[d].size - 1) * job->field.axis[d];
        for (int r = ff_op_derivative(job->op); r >= 0; r--, unused += taps) {
            tile->weight[r][d] = unused;
            if (r == 0) {
                ff_weigh_axis(leaf, tile, d, 0, unused);
            } else if (r == 1) {
                ff_weigh_axis(leaf, tile, d, 1, unused);
            } else {
                ff_weigh_axis(leaf, tile, d, 2, unused);
            }
        }
    }
    ff_finish_windows(tile);
}

#endif
