/* pushpull: the fast path for orders 0 and 1 in 2-D and 3-D. This file finds the taps, in one pass
 * and directly from contiguous coordinates; linear_read.h and linear_write.h use them.
 *
 * With so few taps, the general stages' pass for each axis would dominate the time. If a block has
 * a fallback point, this path returns before it has written any output, and the general stages
 * run. */
#ifndef FF_CPU_PUSHPULL_LINEAR_H
#define FF_CPU_PUSHPULL_LINEAR_H

#include "locate.h"
#include "masked.h"

/* The windows of one vector of points; d_weight has the derivatives of the weights. At order 0, a
 * point with no voxel has weight[0][0] = 0. */
typedef struct {
    ff_vec weight[FF_MAX_DIM][2], d_weight[FF_MAX_DIM][2];
    ff_index offset[FF_LANES];
} ff_linear_taps;

FF_INLINE ff_windows ff_windows_of_linear(const ff_pushpull_job *job, const ff_linear_taps *at,
                                          ptrdiff_t vectors) {
    return (ff_windows){job,
                        vectors,
                        at->offset,
                        {at->weight[0], at->weight[1], at->weight[2]},
                        1,
                        sizeof *at / sizeof(ff_index),
                        sizeof *at / sizeof(ff_vec)};
}

/* The boundaries must be zero, replicate, dct1 or dct2, and at order 1 the field's rows must be
 * contiguous. */
FF_INLINE bool ff_linear_applies(const ff_pushpull_job *job, int ndim, int order) {
    bool has = job->ndim == ndim && (order == 0 || job->field.stride[ndim - 1] == 1);
    FF_UNROLL
    for (int d = 0; d < ndim; d++)
        has &= job->axis[d].bound <= FF_BOUND_DCT2 && job->axis[d].size > order &&
               job->axis[d].size <= FF_VECTOR_INDEX_LIMIT;
    return has;
}

typedef struct {
    int ndim, order; /* constants */
    bool has_gradient;
} ff_linear_spec;

/* The parameters of one axis, broadcast to every lane. */
typedef struct {
    ff_vec last_start, scale, shift;
    ff_vec period, mirror; /* for folding first taps */
    ff_vec origin, along;  /* with a displacement: the points' index, and its step along a row */
    ff_offsets stride;
    int bound;
} ff_linear_axis;

FF_INLINE void ff_describe_linear_axis(ff_linear_axis *to, const ff_pushpull_job *job, int d,
                                       int order) {
    const ff_field_axis *axis = &job->axis[d];
    const int mirroring = axis->bound == FF_BOUND_DCT1 ? FF_BOUND_DCT1 : FF_BOUND_DCT2;
    to->last_start = ff_splat((ff_real)(axis->size - 1 - order));
    to->scale = ff_splat((ff_real)axis->scale);
    to->shift = ff_splat((ff_real)axis->shift);
    to->period = ff_splat((ff_real)ff_bound_period(mirroring, (ff_index)axis->size));
    to->mirror = ff_splat((ff_real)(ff_bound_mirror(mirroring, (ff_index)axis->size) - order));
    to->stride = (ff_index)job->field.stride[d] + (ff_offsets){0};
    to->bound = axis->bound;
}

/* Turns the weights of two taps into those of a window that starts `shift` voxels before them. */
FF_INLINE void ff_shift_pair(int bound, ff_vec shift, ff_mask mirrored, ff_vec pair[2]) {
    if (ff_bound_repeats(bound)) ff_swap_where(mirrored, &pair[0], &pair[1]);
    const ff_vec a = pair[0], b = pair[1];
    const bool clamps = bound != FF_BOUND_ZERO;
    pair[0] =
        ff_where(shift == 0, a) + (clamps ? ff_where(shift < 0, a + b) : ff_where(shift == -1, b));
    pair[1] =
        ff_where(shift == 0, b) + (clamps ? ff_where(shift > 0, a + b) : ff_where(shift == 1, a));
}

/* Moves first taps into the field, and rewrites the weights of axis d to match. */
FF_INLINE ff_vec ff_fold_linear_taps(ff_linear_spec spec, const ff_linear_axis *axis, int d,
                                     ff_vec first, ff_linear_taps *taps) {
    ff_mask mirrored = {0};
    if (ff_bound_repeats(axis->bound)) {
        first -= axis->period * ff_floor(first / axis->period);
        mirrored = axis->mirror - first < first;
        first = ff_lesser(first, axis->mirror - first);
    }
    const ff_vec start = ff_lesser(ff_greater(first, ff_splat(0)), axis->last_start);
    if (spec.order == 0 && axis->bound == FF_BOUND_ZERO)
        taps->weight[0][0] = ff_where(first == start, taps->weight[0][0]);
    if (spec.order == 1) ff_shift_pair(axis->bound, first - start, mirrored, taps->weight[d]);
    if (spec.has_gradient) ff_shift_pair(axis->bound, first - start, mirrored, taps->d_weight[d]);
    return start;
}

FF_INLINE ff_mask ff_linear_is_inside(const ff_linear_axis *axis, ff_vec first) {
    return (first >= 0) & (first <= axis->last_start);
}

/* Sets the taps of vector v, and its part of tile->start. It may overwrite `first` and u. It
 * returns false if an index is past FF_VECTOR_INDEX_LIMIT. */
FF_INLINE bool ff_set_linear_taps(ff_linear_spec spec, ff_tile *tile, const ff_linear_axis *axis,
                                  ff_vec *first, ff_vec *u, ptrdiff_t v, ff_linear_taps *taps) {
    ff_mask inside = ff_linear_is_inside(&axis[0], first[0]);
    FF_UNROLL
    for (int d = 1; d < spec.ndim; d++) inside &= ff_linear_is_inside(&axis[d], first[d]);
    const bool folds = __builtin_expect(!ff_all(inside), 0);
    const ff_vec any_u = u[0] + u[1] + (spec.ndim == 3 ? u[2] : u[1]);
    if (folds && ff_bits(ff_is_nan(any_u))) {
        const ff_mask finite = ff_drop_not_finite(tile, v, any_u);
        FF_UNROLL
        for (int d = 0; d < spec.ndim; d++)
            first[d] = ff_where(finite, first[d]), u[d] = ff_where(finite, u[d]);
    }

    ff_offsets offset = {0};
    if (spec.order == 0) taps->weight[0][0] = ff_splat(1);
    if (spec.has_gradient) {
        FF_UNROLL
        for (int d = 0; d < spec.ndim; d++)
            taps->d_weight[d][0] = ff_splat(-1), taps->d_weight[d][1] = ff_splat(1);
    }
    FF_UNROLL
    for (int d = 0; d < spec.ndim; d++) {
        if (spec.order == 1) taps->weight[d][0] = 1 - u[d], taps->weight[d][1] = u[d];
        ff_vec start = first[d];
        if (__builtin_expect(folds, 0) && !ff_all(ff_linear_is_inside(&axis[d], start))) {
            if (!ff_all(ff_magnitude(start) < (ff_real)(FF_VECTOR_INDEX_LIMIT - FF_MAX_TAPS)))
                return false;
            start = ff_fold_linear_taps(spec, &axis[d], d, start, taps);
        }
        const ff_int_vec index = __builtin_convertvector(start, ff_int_vec);
        const ff_offsets wide = __builtin_convertvector(index, ff_offsets);
        memcpy(&tile->start[d][v * FF_LANES], &index, sizeof index);
        offset += spec.order == 1 && d == spec.ndim - 1 ? wide : wide * axis[d].stride;
    }
    memcpy(taps->offset, &offset, sizeof offset);
    return true;
}

/* The components are planar, or interleaved in the order of the job's axes or in the reverse. */
FF_INLINE bool ff_coords_are_packed(const ff_pushpull_job *job, int ndim) {
    const bool interleaved = job->coords.channel_stride == 1 && job->coords.stride[2] == ndim &&
                             (ndim == 2 || job->axis[1].component == 1);
    return (interleaved || job->coords.stride[2] == 1) && ff_coords_stay_narrow(job);
}

/* These two load a vector of points, from a row that has `left` more, and prefetch. */
FF_INLINE void ff_load_planar_points(int ndim, const ff_real *from, const ptrdiff_t *plane,
                                     ptrdiff_t left, ptrdiff_t ahead, ff_vec *x) {
    FF_UNROLL
    for (int d = 0; d < ndim; d++) {
        const ff_real *component = from + plane[d];
        ff_real padded[FF_LANES];
        ff_prefetch(component, ahead);
        if (__builtin_expect(left < FF_LANES, 0))
            component = ff_pad_vector(padded, component, 1, (int)left);
        x[d] = ff_load(component);
    }
}

FF_INLINE void ff_load_interleaved_points(int ndim, const ff_real *from, bool reversed,
                                          ptrdiff_t left, ptrdiff_t ahead, ff_vec *x) {
    ff_real padded[FF_MAX_DIM * FF_LANES];
    for (int line = 0; line * 64 < ndim * FF_VECTOR_BYTES; line++)
        ff_prefetch(from, ahead + line * 64);
    if (__builtin_expect(left < FF_LANES, 0)) from = ff_pad_vector(padded, from, ndim, (int)left);
    ff_load_interleaved(from, ndim, x);
    if (reversed) FF_SWAP(x[0], x[ndim - 1]);
}

/* Rounds to the nearest voxel, for order 0. It returns false for a tie that ff_break_ties cannot
 * decide. */
FF_INLINE bool ff_round_to_nearest(const ff_pushpull_job *job, int d, ff_vec u, ff_vec *first) {
    *first += ff_where(u >= 0.5F, ff_splat(1));
    return job->ties == FF_TIES_UP || !ff_bits(u == 0.5F) ||
           !ff_break_ties(job, d, u == 0.5F, first);
}

FF_INLINE bool ff_find_packed_row(ff_linear_spec spec, ff_tile *tile, ff_linear_axis *axis, int row,
                                  ff_linear_taps *taps) {
    const ff_pushpull_job *job = tile->job;
    const int ndim = spec.ndim;
    const bool reversed = job->axis[0].component > 0, displaced = job->axis[0].point_axis >= 0;
    const bool normalised = job->normalised;
    for (int d = 0; displaced && d < ndim; d++) {
        const ff_origins origins = ff_origins_of(tile, d);
        axis[d].origin =
            (ff_real)(origins.start + origins.down * row) + (ff_real)origins.along * ff_iota();
        axis[d].along = ff_splat((ff_real)(origins.along * FF_LANES));
    }
    const ff_real *from = (const ff_real *)tile->coords + row * job->coords.stride[1];
    const ptrdiff_t ahead = tile->block->ahead->coords[0];
    const bool planar = job->coords.stride[2] == 1;
    ptrdiff_t plane[FF_MAX_DIM];
    FF_UNROLL
    for (int d = 0; d < ndim; d++) plane[d] = job->axis[d].component * job->coords.channel_stride;
    ptrdiff_t v = row * ff_row_slots(tile->block) / FF_LANES;
    for (ptrdiff_t left = tile->block->length; left > 0; left -= FF_LANES, v++) {
        ff_vec x[FF_MAX_DIM], first[FF_MAX_DIM], u[FF_MAX_DIM];
        if (planar) {
            ff_load_planar_points(ndim, from, plane, left, ahead, x);
            from += FF_LANES;
        } else {
            ff_load_interleaved_points(ndim, from, reversed, left, ahead, x);
            from += ndim * FF_LANES;
        }
        if (normalised) {
            FF_UNROLL
            for (int d = 0; d < ndim; d++) x[d] = (x[d] + 1) * axis[d].scale + axis[d].shift;
        }
        FF_UNROLL
        for (int d = 0; d < ndim; d++) first[d] = ff_floor(x[d]), u[d] = x[d] - first[d];
        if (displaced) {
            FF_UNROLL
            for (int d = 0; d < ndim; d++)
                first[d] += axis[d].origin, axis[d].origin += axis[d].along;
        }
        bool found = true;
        FF_UNROLL
        for (int d = 0; d < ndim; d++)
            found &= spec.order == 1 || ff_round_to_nearest(job, d, u[d], &first[d]);
        if (!found || !ff_set_linear_taps(spec, tile, axis, first, u, v, &taps[v])) return false;
    }
    return true;
}

/* Finds the taps of a tile, after ff_start_tile. Padding slots get those of points that may not
 * exist. */
FF_INLINE bool ff_find_linear_taps(ff_linear_spec spec, ff_tile *tile, ff_linear_taps *taps) {
    ff_linear_axis axis[FF_MAX_DIM];
    FF_UNROLL
    for (int d = 0; d < spec.ndim; d++) ff_describe_linear_axis(&axis[d], tile->job, d, spec.order);
    if (ff_coords_are_packed(tile->job, spec.ndim)) {
        for (int row = 0; row < tile->block->rows; row++)
            if (!ff_find_packed_row(spec, tile, axis, row, taps)) return false;
        return true;
    }
    ff_locate_block(tile, spec.ndim);
    for (ptrdiff_t v = 0, vectors = tile->vectors; v < vectors; v++) {
        ff_prefetch_lines(tile->coords, tile->block->ahead->coords, v);
        ff_vec first[FF_MAX_DIM], u[FF_MAX_DIM];
        FF_UNROLL
        for (int d = 0; d < spec.ndim; d++)
            first[d] = tile->first[d].vec[v], u[d] = tile->u[d].vec[v];
        if (!ff_set_linear_taps(spec, tile, axis, first, u, v, &taps[v])) return false;
    }
    return true;
}

FF_INLINE void ff_prefetch_linear(const void *field, ptrdiff_t bytes, const ff_linear_taps *taps,
                                  ptrdiff_t ahead) {
    FF_UNROLL
    for (int i = 0; i < FF_LANES; i += FF_LANES_128)
        ff_prefetch((const char *)field + taps->offset[i] * bytes, ahead);
}

#endif
