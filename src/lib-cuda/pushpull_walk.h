/* pushpull: a thread's walk over its points in one tile, with short cuts past ff_locate. */
#ifndef FF_CUDA_PUSHPULL_WALK_H
#define FF_CUDA_PUSHPULL_WALK_H

#include "kernel.h"
#include "kernels/pushpull.h"
#include "pushpull_leaf.h"

/* Coordinates below this can be added to a point's index without overflow. */
#define FF_NEAR 0x1p28F

typedef struct {
    ff_point point;
    int left;                /* points, this one included */
    ff_real x[FF_MAX_DIM];   /* plain coordinates: the point's, loaded one step early */
    double base[FF_MAX_DIM]; /* an affine alone: the part that the walk does not change */
} ff_walk;

/* A grid or displacement of the field's type, with no affine, needs no wider arithmetic. */
FF_DEVICE bool ff_coords_are_plain(const ff_pushpull_job *job) {
    return !job->affine.data && job->coords_bits == FF_REAL_BITS;
}

FF_DEVICE ff_index ff_component_offset(const ff_pushpull_job *job, const ff_view *view,
                                       ff_point point, int d) {
    return ff_point_offset(view, point) + job->axis[d].component * (ff_index)view->channel;
}

/* Copies the affine of the block's batch item to shared memory. All its threads must call this. */
FF_DEVICE void ff_share_affine(int ndim, const ff_pushpull_job *job, ff_matrix *affine) {
    if (!job->affine.data) return;
    const int d = (int)threadIdx.x / (ndim + 1), e = (int)threadIdx.x % (ndim + 1);
    if (d < ndim)
        affine->at[d][e] =
            ff_load_float(job->affine.data, job->affine_bits,
                          ff_matrix_offset(job, &job->affine, ndim, (ff_index)blockIdx.y, d, e));
    __syncthreads();
}

FF_DEVICE void ff_walk_prefetch(int ndim, const ff_pushpull_job *job, ff_walk *walk) {
    if (!ff_coords_are_plain(job) || walk->left == 0) return;
    FF_UNROLL
    for (int d = 0; d < ndim; d++)
        walk->x[d] = ((const ff_real *)
                          job->coords.data)[ff_component_offset(job, &job->coords, walk->point, d)];
}

FF_DEVICE ff_walk ff_walk_start(int ndim, const ff_pushpull_args *args, const ff_matrix *affine,
                                ff_index tile) {
    const ff_pushpull_job *job = &args->job;
    ff_walk walk = {{(ff_index)blockIdx.y, {0}}, 0, {0}, {0}};
    walk.left = ff_tile_start(&args->tiling, tile, (int)threadIdx.x, walk.point.at);
    ff_walk_prefetch(ndim, job, &walk);
    if (job->coords.data) return walk;
    FF_UNROLL
    for (int d = 0; d < ndim; d++) {
        walk.base[d] = affine->at[d][ndim];
        for (int e = 0; e < ndim; e++)
            if (e != args->moving_column)
                walk.base[d] +=
                    affine->at[d][e] * (double)ff_point_origin(&job->axis[e], walk.point);
    }
    return walk;
}

/* Like ff_split, for a coordinate that is `fraction` past `cell`. Returns whether the point is sure
 * to be kept along this axis. */
FF_DEVICE bool ff_place(ff_leaf leaf, const ff_pushpull_job *job, int d, ff_index cell,
                        ff_real fraction, bool past_half, ff_site *site) {
    const int order = ff_leaf_order(leaf, job->axis[d].order);
    const bool even = order % 2 == 0, upper = even && past_half;
    site->first[d] = cell + (upper ? 1 : 0) - order / 2;
    site->u[d] = upper ? fraction - 0.5F : even ? fraction + 0.5F : fraction;
    return !job->drops || (cell >= 0 && cell < (ff_index)job->axis[d].size - 1);
}

FF_DEVICE bool ff_place_plain(ff_leaf leaf, const ff_pushpull_job *job, const ff_walk *walk,
                              ff_site *site) {
    bool placed = true;
    FF_UNROLL
    for (int d = 0; d < leaf.ndim; d++) placed &= FF_REAL_MATH(fabs)(walk->x[d]) < FF_NEAR;
    if (!placed) return false;
    FF_UNROLL
    for (int d = 0; d < leaf.ndim; d++) {
        const ff_real cell = FF_REAL_MATH(floor)(walk->x[d]), fraction = walk->x[d] - cell;
        placed &= ff_place(leaf, job, d, ff_point_origin(&job->axis[d], walk->point) + (int)cell,
                           fraction, fraction >= 0.5F, site);
    }
    return placed;
}

FF_DEVICE bool ff_place_affine(ff_leaf leaf, const ff_pushpull_args *args, const ff_matrix *affine,
                               const ff_walk *walk, ff_site *site) {
    const int column = args->moving_column;
    const double index = (double)ff_point_origin(&args->job.axis[column], walk->point);
    double x[FF_MAX_DIM] = {0};
    bool placed = true;
    FF_UNROLL
    for (int d = 0; d < leaf.ndim; d++) {
        x[d] = walk->base[d] + affine->at[d][column] * index;
        placed &= fabs(x[d]) < FF_NEAR;
    }
    if (!placed) return false;
    FF_UNROLL
    for (int d = 0; d < leaf.ndim; d++) {
        const double cell = floor(x[d]), fraction = x[d] - cell;
        placed &=
            ff_place(leaf, &args->job, d, (int)cell, (ff_real)fraction, fraction >= 0.5, site);
    }
    return placed;
}

/* Finds the site of the walk's point, all but its `source`. Returns that point, and moves on. */
FF_DEVICE ff_point ff_walk_next(ff_leaf leaf, const ff_pushpull_args *args, const ff_matrix *affine,
                                ff_walk *walk, ff_site *site) {
    const ff_pushpull_job *job = &args->job;
    const ff_point point = walk->point;
    site->fate = FF_POINT_KEPT;
    const bool placed = ff_coords_are_plain(job)
                            ? ff_place_plain(leaf, job, walk, site)
                            : !job->coords.data && ff_place_affine(leaf, args, affine, walk, site);
    if (!placed) ff_locate(leaf, job, affine, point, site);
    walk->left--;
    ff_tile_step(&args->tiling, walk->point.at);
    ff_walk_prefetch(leaf.ndim, job, walk);
    return point;
}

/* The same leaf, for points whose taps need no folding. */
FF_DEVICE ff_leaf ff_unbounded(ff_leaf leaf) {
    return ff_leaf_make(leaf.ndim, leaf.order, FF_BOUND_NONE);
}

#endif
