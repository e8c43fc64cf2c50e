/* pushpull: a thread's walk over its points in one tile, with short cuts past ff_locate. */
#ifndef FF_CUDA_PUSHPULL_ITERATOR_H
#define FF_CUDA_PUSHPULL_ITERATOR_H

#include "kernels/pushpull/taps.h"
#include "spec.h"

/* Coordinates below this can be added to a point's index without overflow. */
#define FF_NEAR 0x1p28F

typedef struct {
    ff_point point;
    ff_index end;                    /* of point.at[0] */
    ff_index origin[FF_MAX_DIM];     /* what ff_point_origin gives where point.at[0] is 0 */
    float x[FF_MAX_DIM];             /* PLAIN: the point's coordinates, loaded one step early */
    ff_affine_rest rest[FF_MAX_DIM]; /* AFFINE: the part that the walk does not change */
} ff_walk;

FF_DEVICE float *ff_plain_component(const ff_pushpull_job *job, const ff_operand *operand,
                                    ff_point point, int d) {
    return (float *)operand->data + (ff_point_offset(operand, point) +
                                     job->axis[d].component * (ff_index)operand->channel_stride);
}

/* Copies the affine of the block's batch item to shared memory. All its threads must call this. */
FF_DEVICE void ff_share_affine(ff_form form, const ff_pushpull_job *job, ff_matrix *affine) {
    if (form.source == FF_SOURCE_PLAIN || !job->affine.data) return;
    const int ndim = form.leaf.ndim;
    const int d = (int)threadIdx.x / (ndim + 1), e = (int)threadIdx.x % (ndim + 1);
    if (d < ndim)
        affine->at[d][e] =
            ff_load_float(job->affine.data, job->affine_bits,
                          ff_matrix_offset(job, &job->affine, ndim, (ff_index)blockIdx.y, d, e));
    __syncthreads();
}

FF_DEVICE bool ff_walk_goes_on(const ff_walk *walk) {
    return walk->point.at[0] < walk->end;
}

FF_DEVICE void ff_walk_prefetch(ff_form form, const ff_pushpull_job *job, ff_walk *walk) {
    if (form.source != FF_SOURCE_PLAIN || !ff_walk_goes_on(walk)) return;
    FF_UNROLL
    for (int d = 0; d < form.leaf.ndim; d++)
        walk->x[d] = *ff_plain_component(job, &job->coords, walk->point, d);
}

FF_DEVICE ff_walk ff_walk_start(ff_form form, const ff_pushpull_args *args, const ff_matrix *affine,
                                ff_index tile) {
    const int ndim = form.leaf.ndim;
    ff_walk walk = {{(ff_index)blockIdx.y, {0}}, 0, {0}, {0}, {{0, {0, 0}}}};
    walk.end = ff_tile_start(&args->tiling, tile, (int)threadIdx.x, walk.point.at);
    ff_walk_prefetch(form, &args->job, &walk);
    const ff_point start = {0, {0, walk.point.at[1], walk.point.at[2]}};
    FF_UNROLL
    for (int d = 0; d < ndim; d++) walk.origin[d] = ff_point_origin(&args->job.axis[d], start);
    if (form.source != FF_SOURCE_AFFINE) return walk;
    const double source[FF_MAX_DIM] = {(double)walk.origin[0], (double)walk.origin[1],
                                       (double)walk.origin[2]};
    FF_UNROLL
    for (int d = 0; d < ndim; d++)
        walk.rest[d] =
            ff_affine_rest_of(&args->job, ndim, affine->at[d], source, args->moving_axis);
    return walk;
}

/* Like ff_split, in float32, for a coordinate that is `fraction` past `cell`. */
FF_DEVICE void ff_place(int order, int d, ff_index cell, float fraction, bool past_half,
                        ff_site *site) {
    const bool even = order % 2 == 0, upper = even && past_half;
    site->first[d] = cell + (upper ? 1 : 0) - order / 2;
    site->u[d] = upper ? fraction - 0.5F : even ? fraction + 0.5F : fraction;
}

/* Whether every tap is in the field, with this many voxels to spare. The order must be static. */
FF_DEVICE bool ff_is_interior(ff_leaf leaf, const ff_pushpull_job *job, const ff_site *site,
                              int spare) {
    bool interior = true;
    FF_UNROLL
    for (int d = 0; d < leaf.ndim; d++)
        interior &= (site->first[d] >= spare) &
                    (site->first[d] < (ff_index)job->axis[d].size - leaf.order - spare);
    return interior;
}

/* Finds the site by the short cut of a special source, unless it is far away, may be dropped,
 * or is a tie with a rule of its own. */
FF_DEVICE void ff_walk_locate(ff_form form, const ff_pushpull_args *args, const ff_matrix *affine,
                              const ff_walk *walk, ff_site *site) {
    const ff_pushpull_job *job = &args->job;
    ff_index origin[FF_MAX_DIM] = {0};
    double x[FF_MAX_DIM] = {0};
    float plain[FF_MAX_DIM] = {0};
    bool near = true;
    FF_UNROLL
    for (int d = 0; d < form.leaf.ndim; d++) {
        if (form.source == FF_SOURCE_PLAIN) {
            plain[d] = job->normalised ? ff_float_in_voxels(&job->axis[d], walk->x[d]) : walk->x[d];
            const float fraction = plain[d] - floorf(plain[d]);
            origin[d] = walk->origin[d] + (job->axis[d].point_axis == 0 ? walk->point.at[0] : 0);
            near &= fabsf(plain[d]) < FF_NEAR;
            ff_place(form.leaf.order, d, origin[d] + (near ? __float2int_rd(plain[d]) : 0),
                     fraction, fraction >= 0.5F, site);
        } else {
            x[d] = ff_affine_finish(
                walk->rest[d], affine->at[d][args->moving_axis],
                (double)(walk->point.at[0] + (ff_index)job->axis[args->moving_axis].origin));
            near &= fabs(x[d]) < FF_NEAR;
            const int cell = near ? __double2int_rd(x[d]) : 0;
            ff_place(form.leaf.order, d, cell, (float)(x[d] - cell), x[d] - cell >= 0.5, site);
        }
        if (form.leaf.order == 0 && job->ties != FF_TIES_UP) near &= site->u[d] != 0;
    }
    site->fate = FF_POINT_KEPT;
    if (near && (!job->drops || ff_is_interior(form.leaf, job, site, form.leaf.order == 0))) return;
    FF_UNROLL
    for (int d = 0; d < form.leaf.ndim; d++)
        if (form.source == FF_SOURCE_PLAIN) x[d] = plain[d];
    ff_settle(form.leaf, job, origin, x, site);
}

/* Finds the site of the walk's point, but not its `source`. Returns that point, and moves on. */
FF_DEVICE ff_point ff_walk_next(ff_form form, const ff_pushpull_args *args, const ff_matrix *affine,
                                ff_walk *walk, ff_site *site) {
    const ff_point point = walk->point;
    if (form.source == FF_SOURCE_ANY) {
        ff_locate(form.leaf, &args->job, affine, point, site);
    } else {
        ff_walk_locate(form, args, affine, walk, site);
    }
    walk->point.at[0] += ff_tile_step(&args->tiling);
    ff_walk_prefetch(form, &args->job, walk);
    return point;
}

#endif
