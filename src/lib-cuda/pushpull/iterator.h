/* pushpull: iterates over one thread's points in a tile, and locates them. The sources DENSE and
 * AFFINE have fast paths that avoid ff_locate. */
#ifndef FF_CUDA_PUSHPULL_ITERATOR_H
#define FF_CUDA_PUSHPULL_ITERATOR_H

#include "kernels/pushpull/taps.h"
#include "spec.h"

/* Coordinates below this can be added to a point's index without overflow. */
#define FF_MAX_FAST_COORDINATE 0x1p28F

typedef struct {
    ff_point point;
    ff_index end;                /* of point.at[0] */
    ff_index origin[FF_MAX_DIM]; /* what ff_point_origin gives where point.at[0] is 0 */
    float x[FF_MAX_DIM];         /* DENSE: the point's coordinates, loaded one step early */
    ff_affine_partial partial[FF_MAX_DIM]; /* AFFINE: the part of the sum that stays constant */
} ff_point_iterator;

FF_DEVICE float *ff_dense_component(const ff_pushpull_job *job, const ff_operand *operand,
                                    ff_point point, int d) {
    return (float *)operand->data + (ff_point_offset(operand, point) +
                                     job->axis[d].component * (ff_index)operand->channel_stride);
}

/* Copies the affine of the block's batch item to shared memory. All its threads must call this. */
FF_DEVICE void ff_load_shared_affine(ff_kernel_spec spec, const ff_pushpull_job *job,
                                     ff_matrix *affine) {
    if (spec.source == FF_SOURCE_DENSE || !job->affine.data) return;
    const int ndim = spec.leaf.ndim;
    const int d = (int)threadIdx.x / (ndim + 1), e = (int)threadIdx.x % (ndim + 1);
    if (d < ndim)
        affine->at[d][e] =
            ff_load_float(job->affine.data, job->affine_bits,
                          ff_matrix_offset(job, &job->affine, ndim, (ff_index)blockIdx.y, d, e));
    __syncthreads();
}

FF_DEVICE bool ff_iterator_has_next(const ff_point_iterator *it) {
    return it->point.at[0] < it->end;
}

FF_DEVICE void ff_iterator_prefetch(ff_kernel_spec spec, const ff_pushpull_job *job,
                                    ff_point_iterator *it) {
    if (spec.source != FF_SOURCE_DENSE || !ff_iterator_has_next(it)) return;
    FF_UNROLL
    for (int d = 0; d < spec.leaf.ndim; d++)
        it->x[d] = *ff_dense_component(job, &job->coords, it->point, d);
}

FF_DEVICE ff_point_iterator ff_iterator_start(ff_kernel_spec spec, const ff_pushpull_args *args,
                                              const ff_matrix *affine, ff_index tile) {
    const int ndim = spec.leaf.ndim;
    ff_point_iterator it = {{(ff_index)blockIdx.y, {0}}, 0, {0}, {0}, {{0, {0, 0}}}};
    it.end = ff_tile_start(&args->tiling, tile, (int)threadIdx.x, it.point.at);
    ff_iterator_prefetch(spec, &args->job, &it);
    const ff_point start = {0, {0, it.point.at[1], it.point.at[2]}};
    FF_UNROLL
    for (int d = 0; d < ndim; d++) it.origin[d] = ff_point_origin(&args->job.axis[d], start);
    if (spec.source != FF_SOURCE_AFFINE) return it;
    const double affine_input[FF_MAX_DIM] = {(double)it.origin[0], (double)it.origin[1],
                                             (double)it.origin[2]};
    FF_UNROLL
    for (int d = 0; d < ndim; d++)
        it.partial[d] =
            ff_affine_partial_sum(&args->job, ndim, affine->at[d], affine_input, args->moving_axis);
    return it;
}

/* Like ff_split_coordinate, in float32, for a coordinate that is `fraction` past `cell`. */
FF_DEVICE void ff_set_first_tap(int order, int d, ff_index cell, float fraction, bool past_half,
                                ff_position *pos) {
    const bool even = order % 2 == 0, upper = even && past_half;
    pos->first[d] = cell + (upper ? 1 : 0) - order / 2;
    pos->u[d] = upper ? fraction - 0.5F : even ? fraction + 0.5F : fraction;
}

/* Whether every tap is in the field, with this many voxels to spare. The order must be static. */
FF_DEVICE bool ff_is_interior(ff_leaf leaf, const ff_pushpull_job *job, const ff_position *pos,
                              int spare) {
    bool interior = true;
    FF_UNROLL
    for (int d = 0; d < leaf.ndim; d++)
        interior &= (pos->first[d] >= spare) &
                    (pos->first[d] < (ff_index)job->axis[d].size - leaf.order - spare);
    return interior;
}

/* Finds the position by the source's fast path. It falls back to the general code for a point that
 * is far away, may be dropped, or is a tie under a rule other than FF_TIES_UP. */
FF_DEVICE void ff_iterator_locate(ff_kernel_spec spec, const ff_pushpull_args *args,
                                  const ff_matrix *affine, const ff_point_iterator *it,
                                  ff_position *pos) {
    const ff_pushpull_job *job = &args->job;
    ff_index origin[FF_MAX_DIM] = {0};
    double x[FF_MAX_DIM] = {0};
    float dense[FF_MAX_DIM] = {0};
    bool near = true;
    FF_UNROLL
    for (int d = 0; d < spec.leaf.ndim; d++) {
        if (spec.source == FF_SOURCE_DENSE) {
            dense[d] = job->normalised ? ff_float_in_voxels(&job->axis[d], it->x[d]) : it->x[d];
            const float fraction = dense[d] - floorf(dense[d]);
            origin[d] = it->origin[d] + (job->axis[d].point_axis == 0 ? it->point.at[0] : 0);
            near &= fabsf(dense[d]) < FF_MAX_FAST_COORDINATE;
            ff_set_first_tap(spec.leaf.order, d, origin[d] + (near ? __float2int_rd(dense[d]) : 0),
                             fraction, fraction >= 0.5F, pos);
        } else {
            x[d] = ff_affine_finish(
                it->partial[d], affine->at[d][args->moving_axis],
                (double)(it->point.at[0] + (ff_index)job->axis[args->moving_axis].origin));
            near &= fabs(x[d]) < FF_MAX_FAST_COORDINATE;
            const int cell = near ? __double2int_rd(x[d]) : 0;
            ff_set_first_tap(spec.leaf.order, d, cell, (float)(x[d] - cell), x[d] - cell >= 0.5,
                             pos);
        }
        if (spec.leaf.order == 0 && job->ties != FF_TIES_UP) near &= pos->u[d] != 0;
    }
    pos->status = FF_POINT_KEPT;
    if (near && (!job->drops || ff_is_interior(spec.leaf, job, pos, spec.leaf.order == 0))) return;
    FF_UNROLL
    for (int d = 0; d < spec.leaf.ndim; d++)
        if (spec.source == FF_SOURCE_DENSE) x[d] = dense[d];
    ff_position_from_coords(spec.leaf, job, origin, x, pos);
}

/* Finds the position of the current point, returns that point, and advances. Only the source ANY
 * sets affine_input. */
FF_DEVICE ff_point ff_iterator_next(ff_kernel_spec spec, const ff_pushpull_args *args,
                                    const ff_matrix *affine, ff_point_iterator *it,
                                    ff_position *pos) {
    const ff_point point = it->point;
    if (spec.source == FF_SOURCE_ANY) {
        ff_locate(spec.leaf, &args->job, affine, point, pos);
    } else {
        ff_iterator_locate(spec, args, affine, it, pos);
    }
    it->point.at[0] += ff_tile_step(&args->tiling);
    ff_iterator_prefetch(spec, &args->job, it);
    return point;
}

#endif
