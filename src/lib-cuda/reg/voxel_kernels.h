/* Regularisers: the voxel kernels, in which a thread takes one voxel at a time and reads its
 * neighbours from global memory. They run every job that the ring kernels do not. */
#ifndef FF_CUDA_REG_VOXEL_KERNELS_H
#define FF_CUDA_REG_VOXEL_KERNELS_H

#include "args.h"
#include "kernels/reg/voxel_operations.h"
#include "lib-cuda/runtime/block_sum.h"
#include "lib-cuda/runtime/thread_scratch.h"

typedef double face_function(const ff_reg_args *args, ff_index item, ff_index i, ff_index j,
                             ff_index k);

/* What a kernel is built for. FF_REG_DENSITY also serves an energy, and FF_REG_RELAX a
 * preconditioner. With FF_BOUND_NONE, voxels near a face go to the function `near_face`. */
typedef struct {
    int operation, kind, ndim, bound;
    face_function *near_face;
} voxel_spec;

FF_DEVICE voxel_spec voxel_spec_make(int operation, int kind, int ndim, int bound,
                                     face_function *near_face) {
    const voxel_spec spec = {operation, kind, ndim, bound, near_face};
    return spec;
}

FF_DEVICE ff_real product(const ff_reg_voxel *v, ff_index channel) {
    return ff_voxel_product(v, channel);
}

FF_DEVICE ff_real diagonal(const ff_reg_voxel *v, ff_index channel) {
    return ff_voxel_diagonal(v, channel);
}

/* Returns the voxel's contribution to an energy. */
FF_DEVICE double compute_at(voxel_spec spec, const ff_reg_args *args, ff_index item, ff_index i,
                            ff_index j, ff_index k) {
    const ff_reg_job *job = &args->plan.job;
    ff_neighbours near;
    const ff_reg_voxel v = {
        spec.kind, spec.ndim, job,  ff_args_terms(args), ff_args_terms_step(args),
        item,      {i, j, k}, &near};
    ff_find_neighbours(spec.bound, spec.ndim, job, v.at, &near);
    if (spec.operation == FF_REG_DENSITY) return ff_voxel_density(&v);
    if (spec.operation == FF_REG_MATVEC) ff_voxel_matvec(&v, product);
    if (spec.operation == FF_REG_DIAG) ff_voxel_diag(&v, diagonal);
    if (spec.operation == FF_REG_RELAX) {
        const int64_t size =
            ff_sym_scratch_size(ff_reg_coupled_channels(job), ff_reg_is_packed(job));
        ff_voxel_solve(&v, product, diagonal, ff_thread_scratch(args->plan.thread_scratch, size),
                       FF_BLOCK_THREADS);
    }
    return 0;
}

FF_DEVICE double compute_voxel(voxel_spec spec, const ff_reg_args *args, ff_index item,
                               const ff_index at[3]) {
    bool is_near_face = false;
    FF_UNROLL
    for (int d = 0; d < 3; d++)
        if (spec.bound == FF_BOUND_NONE && ff_reg_has_axis(spec.ndim, d))
            is_near_face |= !ff_reg_is_interior(&args->plan.job.axis[d], at[d]);
    return is_near_face ? spec.near_face(args, item, at[0], at[1], at[2])
                        : compute_at(spec, args, item, at[0], at[1], at[2]);
}

/* No thread returns early, because all must reach the barrier that ends each colour. */
FF_DEVICE void solve_tile(voxel_spec spec, const ff_reg_args *args, ff_index item, ff_index tile) {
    const ff_reg_kernel_plan *plan = &args->plan;
    ff_index point[3], number[3];
    const ff_index end = ff_tile_start(&plan->tiling, tile, (int)threadIdx.x, point);
    ff_tile_unpermute(&plan->tiling, point, number);
    FF_NO_UNROLL
    for (int c = plan->first_colour; c < plan->end_colour; c++) {
        const ff_colour colour = ff_axis_colour(&plan->job.axis[2], plan->period, c);
        if (point[0] < end && number[2] < colour.count) {
            const ff_index at[3] = {(ff_index)plan->first[0] + number[0] * plan->period,
                                    (ff_index)plan->first[1] + number[1] * plan->period,
                                    colour.first + number[2] * plan->period};
            compute_voxel(spec, args, item, at);
        }
        __syncthreads();
    }
}

FF_DEVICE void compute_tiles(voxel_spec spec, const ff_reg_args *args) {
    const ff_reg_kernel_plan *plan = &args->plan;
    for (int64_t item = blockIdx.y; item < plan->job.items; item += gridDim.y) {
        double energy = 0;
        for (int64_t tile = blockIdx.x; tile < plan->tiling.total; tile += gridDim.x) {
            if (spec.operation == FF_REG_RELAX) {
                solve_tile(spec, args, (ff_index)item, (ff_index)tile);
                continue;
            }
            ff_index point[3], at[3];
            const ff_index end =
                ff_tile_start(&plan->tiling, (ff_index)tile, (int)threadIdx.x, point);
            FF_NO_UNROLL
            for (; point[0] < end; point[0] += ff_tile_step(&plan->tiling)) {
                ff_tile_unpermute(&plan->tiling, point, at);
                energy += compute_voxel(spec, args, (ff_index)item, at);
            }
        }
        if (spec.operation != FF_REG_DENSITY || !plan->energies) continue;
        energy = ff_block_sum(energy);
        if (threadIdx.x == 0) plan->energies[item * gridDim.x + blockIdx.x] = energy;
    }
}

#endif
