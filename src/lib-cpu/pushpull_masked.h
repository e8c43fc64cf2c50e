/* pushpull: windows in which a weight of 0 meets a NaN or an infinity.
 *
 * A tap of weight 0 takes and gives nothing, but the fast stages multiply by it. So they check only
 * their results or values, and leave to these functions the few lanes in which that matters. */
#ifndef FF_CPU_PUSHPULL_MASKED_H
#define FF_CPU_PUSHPULL_MASKED_H

#include "pushpull_compact_read.h"

/* The windows of one vector of points. Tap k of axis d has weight[d][k * pitch]. */
typedef struct {
    const ff_index *offset;
    const ff_vec *weight[FF_MAX_DIM];
    ptrdiff_t pitch;
} ff_windows;

FF_INLINE ff_windows ff_windows_of_term(const ff_tile *tile, const ff_term *term, ptrdiff_t v) {
    ff_windows at = {&tile->offset[v * FF_LANES], {0}, FF_BLOCK_VECTORS};
    for (int d = 0; d < tile->job->ndim; d++) at.weight[d] = &term->weight[d]->vec[v];
    return at;
}

/* One axis of the windows. A d below 0 stands for an axis that the field lacks. */
typedef struct {
    int taps;
    ptrdiff_t step;
    const ff_vec *weight;
} ff_window_axis;

FF_INLINE ff_window_axis ff_window_axis_of(const ff_pushpull_job *job, const ff_windows *at, int d,
                                           const ff_vec *ones) {
    if (d < 0) return (ff_window_axis){1, 0, ones};
    return (ff_window_axis){ff_window_taps(&job->axis[d]), job->field.axis[d], at->weight[d]};
}

FF_INLINE ff_mask ff_has_zero_weight(const ff_pushpull_job *job, const ff_windows *at) {
    ff_mask has = {0};
    for (int d = 0; d < job->ndim; d++)
        for (int k = 0; k <= job->axis[d].order; k++) has |= at->weight[d][k * at->pitch] == 0;
    return has;
}

/* Lane i is the voxel at offset[i]. The field holds floats of some size. */
FF_INLINE ff_vec ff_load_voxels(ff_type type, const char *field, const ff_index *offset) {
#if FF_REAL_BITS == 32
    if (type == FF_FLOAT16)
        return ff_decode_words(FF_FLOAT16, ff_gather_words(field, offset, 2, 2), 0);
    if (type == FF_BFLOAT16)
        return ff_decode_words(FF_BFLOAT16, ff_gather_words(field, offset, 2, 2), 0);
#endif
    (void)type;
    ff_vec x[FF_STRIP];
    ff_load_across((const ff_real *)field, offset, 1, x);
    return x[0];
}

/* Adds one row of the windows to `sum`. */
FF_INLINE ff_vec ff_add_masked_row(ff_type type, const char *row, const ff_windows *at,
                                   ff_window_axis axis, ff_vec row_weight, ff_vec sum) {
    int k = 0;
    for (; type == FF_REAL && axis.step == 1 && k + FF_STRIP <= axis.taps; k += FF_STRIP) {
        ff_vec x[FF_STRIP];
        ff_load_across((const ff_real *)row + k, at->offset, FF_STRIP, x);
        FF_UNROLL
        for (int e = 0; e < FF_STRIP; e++) {
            const ff_vec weight = row_weight * axis.weight[(k + e) * at->pitch];
            sum = ff_madd(weight, ff_where(weight != 0, x[e]), sum);
        }
    }
    for (; k < axis.taps; k++) {
        const ff_vec weight = row_weight * axis.weight[k * at->pitch];
        if (!ff_bits(weight != 0)) continue;
        const char *tap = row + k * axis.step * ff_type_bytes(type);
        sum = ff_madd(weight, ff_where(weight != 0, ff_load_voxels(type, tap, at->offset)), sum);
    }
    return sum;
}

/* Reads the wanted lanes again. It stops once they are all NaN, which inside a masked region is
 * after one row. */
FF_RARE ff_vec ff_read_masked(const ff_pushpull_job *job, const char *field, const ff_windows *at,
                              ff_mask wanted) {
    const ff_vec ones = ff_splat(1);
    const ff_window_axis planes = ff_window_axis_of(job, at, job->ndim - 3, &ones),
                         lines = ff_window_axis_of(job, at, job->ndim - 2, &ones),
                         along = ff_window_axis_of(job, at, job->ndim - 1, &ones);
    const ff_type type = job->field_type;
    ff_vec sum = {0};
    for (int a = 0; a < planes.taps; a++) {
        for (int b = 0; b < lines.taps; b++) {
            const ff_vec weight = planes.weight[a * at->pitch] * lines.weight[b * at->pitch];
            if (!ff_bits(wanted & (weight != 0))) continue;
            const char *row = field + (a * planes.step + b * lines.step) * ff_type_bytes(type);
            sum = ff_add_masked_row(type, row, at, along, weight, sum);
            wanted &= ~ff_is_nan(sum);
            if (!ff_bits(wanted)) return sum;
        }
    }
    return sum;
}

/* What a fast stage has read from one channel, less any NaN that a weight of 0 has made. */
FF_INLINE ff_vec ff_mend_read(const ff_pushpull_job *job, const char *field, const ff_windows *at,
                              ff_vec read) {
    const ff_mask wanted = ff_is_nan(read) & ff_has_zero_weight(job, at);
    return ff_bits(wanted) ? ff_select(wanted, ff_read_masked(job, field, at, wanted), read) : read;
}

/* Whether a pull of order 1 has at most one tap of any weight at each of these points. */
FF_INLINE bool ff_are_on_voxels(const ff_pushpull_job *job, const ff_windows *at) {
    for (int d = 0; d < job->ndim; d++)
        if (job->axis[d].order > 0 &&
            !ff_all((at->weight[d][0] == 0) | (at->weight[d][at->pitch] == 0)))
            return false;
    return true;
}

/* Reads that tap alone, so that a whole shift keeps every bit, the sign of a zero included. */
FF_RARE ff_vec ff_read_on_voxels(const ff_pushpull_job *job, const char *field,
                                 const ff_windows *at) {
    ff_offsets offsets;
    memcpy(&offsets, at->offset, sizeof offsets);
    ff_vec weight = ff_splat(1);
    for (int d = 0; d < job->ndim; d++) {
        const ff_vec second = job->axis[d].order > 0 ? at->weight[d][at->pitch] : ff_splat(0);
        offsets += __builtin_convertvector(second != 0, ff_offsets) & (ff_index)job->field.axis[d];
        weight *= at->weight[d][0] + second;
    }
    ff_index offset[FF_LANES];
    memcpy(offset, &offsets, sizeof offset);
    return ff_where(weight != 0, weight * ff_load_voxels(job->field_type, field, offset));
}

/* Adds one lane's value to the taps of any weight. `plane` is its first along axis 0. */
FF_INLINE void ff_write_masked_lane(const ff_pushpull_job *job, ff_real *window,
                                    const ff_window_axis axis[FF_MAX_DIM], ptrdiff_t pitch,
                                    int lane, ff_real value, int64_t plane, ff_slab slab) {
    const int first = FF_MAX_DIM - job->ndim;
    int64_t begin[FF_MAX_DIM] = {0}, end[FF_MAX_DIM] = {axis[0].taps, axis[1].taps, axis[2].taps};
    begin[first] = ff_max(slab.begin - plane, 0);
    end[first] = ff_min(slab.end - plane, end[first]);
    ff_real share[FF_MAX_TAPS] = {0};
    for (int64_t k = begin[2]; k < end[2]; k++) {
        const ff_real weight = axis[2].weight[k * pitch][lane];
        share[k] = weight == 0 ? 0 : weight * value;
    }
    for (int64_t a = begin[0]; a < end[0]; a++) {
        for (int64_t b = begin[1]; b < end[1]; b++) {
            const ff_real weight =
                axis[0].weight[a * pitch][lane] * axis[1].weight[b * pitch][lane];
            if (weight == 0) continue;
            ff_real *row = window + a * axis[0].step + b * axis[1].step;
            int64_t k = begin[2];
            for (; axis[2].step == 1 && k + FF_STRIP <= end[2]; k += FF_STRIP)
                ff_store_strip(row + k, FF_STRIP,
                               ff_load_strip(row + k, FF_STRIP) +
                                   weight * ff_load_strip(share + k, FF_STRIP));
            for (; k < end[2]; k++) row[k * axis[2].step] += weight * share[k];
        }
    }
}

/* Adds to one channel the values that are not finite and have a weight of 0, and returns the rest
 * for a fast stage. */
FF_RARE ff_vec ff_write_masked(const ff_pushpull_job *job, ff_real *field, const ff_windows *at,
                               const int32_t *plane, ff_vec values, ff_slab slab) {
    const ff_mask wanted = ~ff_is_finite(values) & ff_has_zero_weight(job, at);
    if (!ff_bits(wanted)) return values;
    const ff_vec ones = ff_splat(1);
    ff_window_axis axis[FF_MAX_DIM];
    for (int a = 0; a < FF_MAX_DIM; a++)
        axis[a] = ff_window_axis_of(job, at, job->ndim - FF_MAX_DIM + a, &ones);
    for (unsigned lanes = ff_bits(wanted); lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        ff_write_masked_lane(job, field + at->offset[lane], axis, at->pitch, lane, values[lane],
                             plane[lane], slab);
    }
    return ff_select(wanted, ff_splat(-0.0F), values);
}

#endif
