/* pushpull: a thread's points in a tile. They differ only on point axis 0. */
#ifndef FF_CUDA_PUSHPULL_ITERATOR_H
#define FF_CUDA_PUSHPULL_ITERATOR_H

#include "address.h"
#include "affine.h"

typedef struct {
    int at[3], end;         /* of at[0] */
    int origin[FF_MAX_DIM]; /* the point's own index, on each axis of the field */
    uint64_t fixed[FF_MAX_DIM], fixed_step[FF_MAX_DIM]; /* the affine of that */
    bool is_in_range;                                   /* of fixed point */
    char *coords, *values, *d_coords; /* the point's element in each, for axis or channel 0 */
    ff_index coords_step, values_step, component[FF_MAX_DIM]; /* copied from ff_fast_plan */
} ff_point_iterator;

FF_DEVICE int ff_coordinate_bytes(ff_kernel_spec spec, const ff_pushpull_args *args) {
    if (spec.source == FF_SOURCE_ANY) return args->fast.coordinate_bytes;
    return spec.source == FF_SOURCE_AFFINE ? 0 : (int)sizeof(float);
}

FF_DEVICE int ff_value_bytes(ff_kernel_spec spec, const ff_pushpull_args *args) {
    const bool is_typed =
        spec.kind == FF_KIND_PULL || spec.kind == FF_KIND_COMPACT || spec.kind == FF_KIND_LABELS;
    return is_typed && spec.source == FF_SOURCE_ANY ? args->fast.value_bytes : (int)sizeof(float);
}

FF_DEVICE ff_point ff_iterator_point(const ff_point_iterator *it) {
    const ff_point point = {(ff_index)blockIdx.y, {it->at[0], it->at[1], it->at[2]}};
    return point;
}

FF_DEVICE char *ff_point_element(const ff_operand *operand, int bytes, const ff_point_iterator *it,
                                 int64_t within) {
    return ff_step(operand->data,
                   ff_point_offset(operand, ff_iterator_point(it)) + (ff_index)within, bytes);
}

/* The offset of axis d's component from that of axis 0. */
FF_DEVICE ff_index ff_component(const int64_t *offsets, int d) {
    return d == 0 ? 0 : (ff_index)offsets[d];
}

/* ff_tile_start, with no division. A thread with no point is given the indices 0. */
FF_DEVICE int ff_find_first_point(const ff_pushpull_args *args, unsigned tile, int *at) {
    const ff_tiling *tiling = &args->tiling;
    FF_UNROLL
    for (int a = 2; a >= 0; a--) {
        const ff_reciprocal per_tiles = args->fast.per_tiles[a / 2];
        const unsigned rest =
            a ? (unsigned)((uint64_t)tile * per_tiles.multiplier >> per_tiles.shift) : 0;
        at[a] = (int)(tile - rest * (unsigned)tiling->tiles[a]) * tiling->extent[a] +
                ((int)threadIdx.x >> tiling->low_bit[a] & ((1 << tiling->shift[a]) - 1));
        tile = rest;
    }
    if (at[0] < (int)tiling->size[0] && at[1] < (int)tiling->size[1] &&
        at[2] < (int)tiling->size[2])
        return min(at[0] + tiling->extent[0], (int)tiling->size[0]);
    at[0] = at[1] = at[2] = 0;
    return 0;
}

FF_DEVICE ff_point_iterator ff_iterator_start(ff_kernel_spec spec, const ff_pushpull_args *args,
                                              const ff_affine_shared *shared, ff_index tile) {
    const ff_pushpull_job *job = &args->job;
    const int ndim = spec.leaf.ndim;
    ff_point_iterator it = {{0}, 0, {0}, {0}, {0}, true, NULL, NULL, NULL, 0, 0, {0}};
    /* The other sources have no registers to spare. */
    const bool has_room = spec.source == FF_SOURCE_DENSE || spec.source == FF_SOURCE_AFFINE;
    it.end = ff_find_first_point(args, (unsigned)tile, it.at);
    it.coords = ff_point_element(&job->coords, ff_coordinate_bytes(spec, args), &it,
                                 args->fast.coords_offset[0]);
    it.values = ff_point_element(&job->values, ff_value_bytes(spec, args), &it, 0);
    it.d_coords =
        ff_point_element(&job->d_coords, sizeof(float), &it, args->fast.d_coords_offset[0]);
    it.coords_step = ff_in_register(has_room, args->fast.coords_step);
    it.values_step = ff_in_register(has_room, args->fast.values_step);
    FF_UNROLL
    for (int d = 1; d < ndim; d++)
        it.component[d] = ff_in_register(has_room, args->fast.coords_offset[d]);
    if (spec.source == FF_SOURCE_AFFINE || job->axis[0].point_axis >= 0) {
        FF_UNROLL
        for (int d = 0; d < ndim; d++) {
            const int a = job->axis[d].point_axis;
            it.origin[d] = (int)job->axis[d].origin + (a == 2) * it.at[2] + (a == 1) * it.at[1] +
                           (a == 0) * it.at[0];
        }
    }
    if (!ff_has_affine(spec, job)) return it;
    FF_UNROLL
    for (int d = 0; d < ndim; d++) {
        it.fixed[d] = ff_affine_start(ndim, shared, d, it.origin);
        it.fixed_step[d] = (uint64_t)shared->row[d].step;
        it.is_in_range &= shared->row[d].error < INFINITY;
    }
    return it;
}

FF_DEVICE bool ff_iterator_has_point(const ff_point_iterator *it) {
    return it->at[0] < it->end;
}

/* Moves `coords` alone to the next point, so that it can be read early. */
FF_DEVICE void ff_advance_coords(ff_kernel_spec spec, const ff_pushpull_args *args,
                                 ff_point_iterator *it) {
    it->coords = ff_step(it->coords, it->coords_step, ff_coordinate_bytes(spec, args));
}

FF_DEVICE void ff_advance_rest(ff_kernel_spec spec, const ff_pushpull_args *args,
                               ff_point_iterator *it) {
    it->at[0] += args->fast.step;
    it->values = ff_step(it->values, it->values_step, ff_value_bytes(spec, args));
    it->d_coords = ff_step(it->d_coords, (ff_index)args->fast.d_coords_step, sizeof(float));
    FF_UNROLL
    for (int d = 0; d < spec.leaf.ndim; d++) {
        it->origin[d] += args->fast.index_step[d];
        it->fixed[d] += it->fixed_step[d];
    }
}

FF_DEVICE void ff_iterator_advance(ff_kernel_spec spec, const ff_pushpull_args *args,
                                   ff_point_iterator *it) {
    ff_advance_coords(spec, args, it);
    ff_advance_rest(spec, args, it);
}

/* A float32 grid or displacement at one point. */
typedef struct {
    float x[FF_MAX_DIM];
} ff_dense_point;

/* Does nothing where there is no such array. */
FF_DEVICE void ff_load_dense(ff_kernel_spec spec, const ff_pushpull_args *args,
                             const ff_point_iterator *it, ff_dense_point *dense) {
    if (ff_coordinate_bytes(spec, args) != sizeof(float)) return;
    FF_UNROLL
    for (int d = 0; d < spec.leaf.ndim; d++)
        dense->x[d] =
            *ff_global_float(d ? ff_step(it->coords, it->component[d], sizeof(float)) : it->coords);
}

#endif
