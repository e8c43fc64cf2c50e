/* Regularisers: the kernels that solve by bricks. No thread returns early, because all must reach
 * the barrier that ends each colour. */
#ifndef FF_CUDA_REG_BRICK_KERNELS_H
#define FF_CUDA_REG_BRICK_KERNELS_H

#include "brick_staging.h"
#include "lib-cuda/runtime/thread_scratch.h"
#include "voxel_kernels.h"

/* FF_REG_RELAX or FF_REG_PRECOND on any job, in global memory. */
FF_DEVICE void ff_brick_solve(const ff_reg_args *args, const ff_brick *brick) {
    const ff_reg_kernel_plan *plan = &args->plan;
    const ff_reg_job *job = &plan->job;
    const ff_voxel_spec spec = {job->operation, job->kind, job->ndim, FF_BOUND_ANY};
    ff_real *scratch =
        ff_thread_scratch(plan->thread_scratch,
                          ff_sym_scratch_size(ff_reg_coupled_channels(job), ff_reg_is_packed(job)));
    ff_run run = ff_run_open(&plan->bricks, plan->bricks.colours);
    FF_NO_UNROLL
    for (int colour = 0; colour < plan->bricks.colours; colour++) {
        ff_index at[3];
        if (ff_run_locate(&run, brick, at)) {
            ff_neighbours near;
            const ff_reg_voxel v = ff_voxel_at(spec, args, brick->item, at, &near);
            ff_voxel_solve(&v, ff_product_stencil, ff_diagonal_stencil, scratch, FF_BLOCK_THREADS);
        }
        ff_run_next_colour(&run);
        __syncthreads();
    }
}

/* A flow's staged channels are numbered by the job's axes. */
FF_DEVICE int ff_staged_axis(ff_staging spec, int channel) {
    return spec.kind == FF_REG_FIELD ? -1 : channel + 1 < spec.ndim ? channel : 2;
}

/* Updates the voxel of this cell, which is at `at` in the grid. H and g are loaded first, so that
 * the stencils hide their latency. */
FF_DEVICE void ff_staged_update(ff_staging spec, const ff_reg_args *args, const ff_brick *brick,
                                const ff_reg_terms *terms, int cell, const ff_index at[3]) {
    const int ndim = spec.ndim, radius = spec.radius, n = ff_staged_channels(spec);
    const int64_t stride[3] = {args->plan.bricks.pitch[0], args->plan.bricks.pitch[1], 1};
    ff_voxel_system system = ff_voxel_system_load(n, args, brick->item, at, brick->group);
    ff_neighbours near;
    ff_args_neighbours(args, spec.bound, ndim, at, &near);
    const ff_patch w =
        ff_patch_around(ndim, &near, FF_PATCH_WEIGHT, ff_staged_array(spec, n) + cell, stride, -1);
    ff_patch u[3];
    ff_real x[FF_MAX_DIM], product[FF_MAX_DIM], diagonal[FF_MAX_DIM];
    FF_UNROLL
    for (int c = 0; c < n; c++) {
        const ff_patch own =
            ff_patch_around(ndim, &near, FF_PATCH_FIELD, ff_staged_array(spec, c) + cell, stride,
                            ff_staged_axis(spec, c));
        x[c] = *own.centre;
        product[c] = spec.has_weights
                         ? ff_reg_weighted_product(ndim, radius, &terms[c], &own, &w, near.fraction)
                         : ff_reg_product(ndim, radius, &terms[c], &own, near.fraction);
        if (spec.kind == FF_REG_FLOW) u[ff_staged_axis(spec, c)] = own;
    }
    if (spec.kind == FF_REG_FLOW && (radius == 2 || terms->cross > 0)) {
        FF_UNROLL
        for (int c = 0; c < n; c++)
            product[c] += ff_patch_cross(ndim, &near, terms, ff_staged_axis(spec, c), u,
                                         spec.has_weights, &w);
    }
    if (!spec.has_weights && ff_is_interior_voxel(ndim, &args->plan.job, at)) {
        FF_UNROLL
        for (int c = 0; c < n; c++) diagonal[c] = ff_interior_diagonal(ndim, radius, &terms[c]);
    } else {
        FF_UNROLL
        for (int c = 0; c < n; c++) {
            const ff_patch impulse = ff_patch_around(ndim, &near, FF_PATCH_IMPULSE, NULL, stride,
                                                     ff_staged_axis(spec, c));
            diagonal[c] =
                spec.has_weights
                    ? ff_reg_weighted_product(ndim, radius, &terms[c], &impulse, &w, near.fraction)
                    : ff_reg_product(ndim, radius, &terms[c], &impulse, near.fraction);
        }
    }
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

/* FF_REG_RELAX in shared memory, for ff_reg_solves_in_registers. */
FF_DEVICE void ff_brick_relax(ff_staging spec, const ff_reg_args *args, const ff_brick *brick) {
    const ff_brick_plan *plan = &args->plan.bricks;
    const int colours = ff_voxel_colours(spec.ndim);
    ff_brick_copy(spec, args, brick, true);
    const ff_reg_terms field_terms = ff_args_channel_terms(args, brick->group);
    ff_run run = ff_run_open(plan, colours);
    const int row = (spec.radius + run.at[0]) * plan->pitch[0] +
                    (ff_staged_halo(spec, 1) + run.at[1]) * plan->pitch[1] + spec.radius;
    __syncthreads();
    FF_NO_UNROLL
    for (int colour = 0; colour < colours; colour++) {
        ff_index at[3];
        if (ff_run_locate(&run, brick, at))
            ff_staged_update(spec, args, brick,
                             spec.kind == FF_REG_FLOW ? args->terms : &field_terms, row + run.at[2],
                             at);
        ff_run_next_colour(&run);
        __syncthreads();
    }
    ff_brick_copy(spec, args, brick, false);
    __syncthreads();
}

/* `staging` is NULL for ff_brick_solve. */
FF_DEVICE void ff_solve_bricks(const ff_staging *staging, const ff_reg_args *args) {
    const ff_brick_plan *plan = &args->plan.bricks;
    for (int64_t item = blockIdx.y; item < args->plan.job.items; item += gridDim.y) {
        for (int64_t number = blockIdx.x; number < plan->total; number += gridDim.x) {
            ff_brick brick;
            if (!ff_brick_find(&brick, plan, item, number)) continue;
            if (staging) {
                ff_brick_relax(*staging, args, &brick);
            } else {
                ff_brick_solve(args, &brick);
            }
        }
    }
}

FF_DEVICE void ff_relax_staged_bricks(int kind, int ndim, int bound, int radius, bool has_weights,
                                      const ff_reg_args *args) {
    const ff_staging staging = {kind, ndim, bound, radius, has_weights};
    ff_solve_bricks(&staging, args);
}

#endif
