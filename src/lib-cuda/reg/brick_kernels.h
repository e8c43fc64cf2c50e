/* Regularisers: the kernels that solve by bricks. No thread returns early, because all must reach
 * the barrier that ends each colour. */
#ifndef FF_CUDA_REG_BRICK_KERNELS_H
#define FF_CUDA_REG_BRICK_KERNELS_H

#include "brick_update.h"
#include "lib-cuda/runtime/thread_scratch.h"
#include "voxel_kernels.h"

/* FF_REG_RELAX or FF_REG_PRECOND on any job, in global memory. */
FF_DEVICE void ff_brick_solve(const ff_reg_args *args, const ff_brick *brick) {
    const ff_reg_kernel_plan *plan = &args->plan;
    const ff_reg_job *job = &plan->job;
    const ff_voxel_spec spec = {job->operation, job->kind, job->ndim};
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

FF_DEVICE void ff_solve_bricks(const ff_reg_args *args) {
    ff_brick brick;
    for (int64_t item = blockIdx.y; item < args->plan.job.items; item += gridDim.y)
        for (int64_t i = blockIdx.x; i < args->plan.bricks.total; i += gridDim.x)
            if (ff_brick_find(&brick, &args->plan.bricks, item, i)) ff_brick_solve(args, &brick);
}

FF_DEVICE void ff_relax_staged_bricks(int kind, int ndim, int bound, int radius, bool has_weights,
                                      const ff_reg_args *args) {
    const ff_staging spec = {kind, ndim, bound, radius, has_weights};
    ff_brick brick;
    for (int64_t item = blockIdx.y; item < args->plan.job.items; item += gridDim.y)
        for (int64_t i = blockIdx.x; i < args->plan.bricks.total; i += gridDim.x)
            if (ff_brick_find(&brick, &args->plan.bricks, item, i))
                ff_brick_relax(spec, args, &brick);
}

#endif
