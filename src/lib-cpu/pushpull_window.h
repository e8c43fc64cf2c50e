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
    FF_UNROLL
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

/* Returns the start of the window, writes its weights, and notes the points that have none. */
FF_INLINE ff_vec ff_fold_window(ff_tile *tile, int d, int v, int bound, int taps, ff_vec *weight,
                                ff_column *window) {
    const ff_index size = (ff_index)tile->job->axis[d].size;
    ff_vec start = tile->first[d].vec[v], index[FF_MAX_TAPS];
    index[0] = start;
    ff_mask exact = ff_magnitude(start) < (ff_real)(FF_VECTOR_INDEX_LIMIT - FF_MAX_TAPS);
    if (size > FF_VECTOR_INDEX_LIMIT) {
        exact &= start >= 0;
        bound = FF_BOUND_REPLICATE;
    }
    ff_fold_taps(bound, taps, size, !tile->job->absolute, ff_where(exact, start), index, weight);

    start = ff_splat((ff_real)ff_max(size - taps, 0));
    FF_UNROLL
    for (int k = 0; k < taps; k++) start = ff_lesser(start, index[k]);
    for (int k = 0; bound == FF_BOUND_DFT && k < taps; k++)
        exact &= index[k] - start < (ff_real)taps;
    ff_vec place = start;
    FF_UNROLL
    for (int j = 0; j < taps; j++, place += 1) {
        ff_vec sum = ff_where(index[0] == place, weight[0]);
        FF_UNROLL
        for (int k = 1; k < taps; k++) sum += ff_where(index[k] == place, weight[k]);
        window[j].vec[v] = sum;
    }
    const unsigned odd = ff_bits(~exact);
    if (odd) tile->odd |= (ff_slots)odd << v * FF_LANES;
    return start;
}

FF_INLINE void ff_note_start(ff_tile *tile, int d, int v, ff_index stride, ff_vec start) {
    typedef ff_index offsets __attribute__((vector_size(FF_LANES * sizeof(ff_index))));
    const ff_int_vec index = __builtin_convertvector(start, ff_int_vec);
    offsets offset = __builtin_convertvector(index, offsets) * stride, before;
    if (d == 0) {
        memcpy(&tile->plane[v * FF_LANES], &index, sizeof index);
    } else {
        memcpy(&before, &tile->offset[v * FF_LANES], sizeof before);
        offset += before;
    }
    memcpy(&tile->offset[v * FF_LANES], &offset, sizeof offset);
}

/* Axis d's weights of one derivative. With derivative 0, taking the axes in turn places the window.
 */
FF_INLINE void ff_weigh_axis(ff_leaf leaf, ff_tile *tile, int d, int derivative,
                             ff_column *window) {
    const ff_field_axis *axis = &tile->job->axis[d];
    const int taps = ff_leaf_order(leaf, axis->order) + 1, bound = ff_leaf_bound(leaf, axis->bound);
    const ff_index stride = (ff_index)tile->job->field.axis[d];
    const ff_vec last_start = ff_splat((ff_real)(ff_min(axis->size, FF_VECTOR_INDEX_LIMIT) - taps));
    const bool absolute = derivative > 0 && tile->job->absolute;
    for (int v = 0, vectors = tile->vectors; v < vectors; v++) {
        ff_vec weight[FF_MAX_TAPS], start = tile->first[d].vec[v];
        ff_spline_weights(taps - 1, derivative, tile->u[d].vec[v], weight);
        for (int k = 0; absolute && k < taps; k++) weight[k] = ff_magnitude(weight[k]);
        const unsigned outside =
            ff_bits((start >= 0) & (start <= last_start)) ^ ((1U << FF_LANES) - 1);
        if (outside) {
            tile->folded |= (ff_slots)outside << v * FF_LANES;
            start = ff_fold_window(tile, d, v, bound, taps, weight, window);
        } else {
            FF_UNROLL
            for (int k = 0; k < taps; k++) window[k].vec[v] = weight[k];
        }
        if (derivative == 0) ff_note_start(tile, d, v, stride, start);
    }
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
        for (int r = 0; r <= ff_op_derivative(job->op); r++, unused += taps) {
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
    tile->odd &= ~tile->padding;
    tile->folded &= ~tile->padding;
}

#endif
