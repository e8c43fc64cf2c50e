/* Regularisers: the Gauss-Seidel update of one voxel of a staged brick. */
#ifndef FF_CUDA_REG_BRICK_UPDATE_H
#define FF_CUDA_REG_BRICK_UPDATE_H

#include "brick_staging.h"
#include "voxel_system.h"

typedef struct {
    const ff_brick_plan *plan;
    const ff_reg_terms *terms; /* by staged channel */
    const ff_neighbours *near;
    int cell;
} ff_staged_voxel;

/* The axis that a staged channel is along, or -1 for a field. */
FF_DEVICE int ff_staged_axis(ff_staging spec, int channel) {
    return spec.kind == FF_REG_FIELD ? -1 : channel + 1 < spec.ndim ? channel : 2;
}

FF_DEVICE ff_patch ff_staged_patch(ff_staging spec, const ff_staged_voxel *v, ff_patch_role role,
                                   int array) {
    const int64_t stride[3] = {v->plan->pitch[0], v->plan->pitch[1], 1};
    return ff_patch_around(spec.ndim, v->near, role, ff_staged_array(spec, array) + v->cell, stride,
                           ff_staged_axis(spec, array));
}

/* Channel c of L u without cross terms. `w` is read only if there are weights. */
FF_DEVICE ff_real ff_staged_stencil(ff_staging spec, const ff_staged_voxel *v, int c,
                                    const ff_patch *u, const ff_patch *w) {
    const ff_reg_terms *terms = &v->terms[c];
    return spec.has_weights
               ? ff_reg_weighted_product(spec.ndim, spec.radius, terms, u, w, v->near->fraction)
               : ff_reg_product(spec.ndim, spec.radius, terms, u, v->near->fraction);
}

/* L x. With bending, the cross terms read no further values, and a branch around them would keep
 * more in registers. */
FF_DEVICE void ff_staged_product(ff_staging spec, const ff_staged_voxel *v, const ff_patch *w,
                                 ff_real *product) {
    ff_patch u[3];
    FF_UNROLL
    for (int c = 0; c < ff_staged_channels(spec); c++) {
        const ff_patch own = ff_staged_patch(spec, v, FF_PATCH_FIELD, c);
        product[c] = ff_staged_stencil(spec, v, c, &own, w);
        if (spec.kind == FF_REG_FLOW) u[ff_staged_axis(spec, c)] = own;
    }
    if (spec.kind == FF_REG_FIELD || (spec.radius == 1 && v->terms->cross == 0)) return;
    FF_UNROLL
    for (int c = 0; c < spec.ndim; c++)
        product[c] += ff_patch_cross(spec.ndim, v->near, v->terms, ff_staged_axis(spec, c), u,
                                     spec.has_weights, w);
}

FF_DEVICE void ff_staged_diagonal(ff_staging spec, const ff_staged_voxel *v, const ff_patch *w,
                                  bool is_interior, ff_real *diagonal) {
    if (is_interior && !spec.has_weights) {
        FF_UNROLL
        for (int c = 0; c < ff_staged_channels(spec); c++)
            diagonal[c] = ff_interior_diagonal(spec.ndim, spec.radius, &v->terms[c]);
        return;
    }
    FF_UNROLL
    for (int c = 0; c < ff_staged_channels(spec); c++) {
        const ff_patch impulse = ff_staged_patch(spec, v, FF_PATCH_IMPULSE, c);
        diagonal[c] = ff_staged_stencil(spec, v, c, &impulse, w);
    }
}

/* Updates the voxel of this cell, which is at `at` in the grid. H and g are loaded first, so that
 * the stencils hide their latency. */
FF_DEVICE void ff_staged_update(ff_staging spec, const ff_reg_args *args, const ff_brick *brick,
                                const ff_reg_terms *terms, int cell, const ff_index at[3]) {
    const int n = ff_staged_channels(spec);
    ff_voxel_system system = ff_voxel_system_load(n, args, brick->item, at, brick->group);
    ff_neighbours near;
    ff_args_neighbours(args, spec.bound, spec.ndim, at, &near);
    const ff_staged_voxel v = {&args->plan.bricks, terms, &near, cell};
    const ff_patch w = ff_staged_patch(spec, &v, FF_PATCH_WEIGHT, spec.has_weights ? n : 0);
    ff_real x[FF_MAX_DIM], product[FF_MAX_DIM], diagonal[FF_MAX_DIM];
    FF_UNROLL
    for (int c = 0; c < n; c++) x[c] = ff_staged_array(spec, c)[cell];
    ff_staged_product(spec, &v, &w, product);
    ff_staged_diagonal(spec, &v, &w, ff_is_interior_voxel(spec.ndim, &args->plan.job, at),
                       diagonal);
    ff_voxel_system_subtract_product(n, &system, x);
    FF_UNROLL
    for (int c = 0; c < n; c++) {
        system.vector[c] -= product[c];
        system.matrix[c] += diagonal[c];
    }
    ff_voxel_system_solve(n, &system);
    FF_UNROLL
    for (int c = 0; c < n; c++) ff_staged_array(spec, c)[cell] = x[c] + system.vector[c];
}

#endif
