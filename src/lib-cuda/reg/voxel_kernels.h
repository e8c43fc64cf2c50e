/* Regularisers: the voxel kernels, in which a thread takes one voxel at a time and reads its
 * neighbours from global memory. */
#ifndef FF_CUDA_REG_VOXEL_KERNELS_H
#define FF_CUDA_REG_VOXEL_KERNELS_H

#include "energy_sum.h"
#include "kernels/reg/voxel_operations.h"
#include "voxel_system.h"

/* What a kernel is built for. The kind and ndim may be the job's own, at run time.
 * FF_REG_DENSITY also serves an energy. */
typedef struct {
    int operation, kind, ndim;
} ff_voxel_spec;

FF_DEVICE ff_voxel_spec ff_voxel_spec_make(int operation, int kind, int ndim) {
    const ff_voxel_spec spec = {operation, kind, ndim};
    return spec;
}

/* Fills in `near`, which the voxel borrows. */
FF_DEVICE ff_reg_voxel ff_voxel_at(ff_voxel_spec spec, const ff_reg_args *args, ff_index item,
                                   const ff_index at[3], ff_neighbours *near) {
    const ff_reg_job *job = &args->plan.job;
    ff_args_neighbours(args, FF_BOUND_ANY, spec.ndim, at, near);
    const ff_reg_voxel v = {spec.kind,
                            spec.ndim,
                            job,
                            ff_args_terms(args),
                            ff_args_terms_step(args),
                            item,
                            {at[0], at[1], at[2]},
                            near};
    return v;
}

FF_DEVICE ff_real ff_product_stencil(const ff_reg_voxel *v, ff_index channel) {
    return ff_voxel_product(v, channel);
}

FF_DEVICE ff_real ff_diagonal_stencil(const ff_reg_voxel *v, ff_index channel) {
    return ff_voxel_diagonal(v, channel);
}

FF_DEVICE void ff_voxel_density(const ff_reg_voxel *v, ff_energy_sum *energy) {
    ff_real total = 0;
    FF_NO_UNROLL
    for (ff_index c = 0; c < ff_voxel_channels(v); c++) {
        const ff_real density = ff_voxel_put_channel_density(v, c);
        total += density;
        if (v->job->operation == FF_REG_ENERGY) ff_energy_add(energy, density);
    }
    ff_voxel_put_total_density(v, total);
}

/* For ff_reg_solves_in_registers, with a constant kind, and for a flow a constant ndim. */
FF_DEVICE void ff_voxel_precondition(int n, const ff_reg_voxel *v, const ff_reg_args *args) {
    const bool is_interior = !v->job->weight.data && ff_is_interior_voxel(v->ndim, v->job, v->at);
    FF_NO_UNROLL
    for (ff_index first = 0; first < ff_voxel_channels(v); first += n) {
        ff_voxel_system system = ff_voxel_system_load(n, args, v->item, v->at, first);
        FF_NO_UNROLL
        for (int c = 0; c < n; c++) {
            const ff_reg_terms *terms = &v->terms[(first + c) * v->terms_step];
            const ff_real diagonal = is_interior
                                         ? ff_interior_diagonal(v->ndim, terms->radius, terms)
                                         : ff_voxel_diagonal(v, first + c);
            FF_UNROLL
            for (int k = 0; k < n; k++) system.matrix[k] += k == c ? diagonal : 0;
        }
        ff_voxel_system_solve(n, &system);
        FF_UNROLL
        for (int c = 0; c < n; c++)
            *ff_voxel_element(v, &v->job->out, first + c) = system.vector[c];
    }
}

FF_DEVICE void ff_voxel_tile(ff_voxel_spec spec, const ff_reg_args *args, ff_index item,
                             ff_index tile, ff_energy_sum *energy) {
    const ff_tiling *tiling = &args->plan.tiling;
    ff_index point[3], at[3];
    const ff_index end = ff_tile_start(tiling, tile, (int)threadIdx.x, point);
    FF_NO_UNROLL
    for (; point[0] < end; point[0] += ff_tile_step(tiling)) {
        ff_tile_unpermute(tiling, point, at);
        ff_neighbours near;
        const ff_reg_voxel v = ff_voxel_at(spec, args, item, at, &near);
        if (spec.operation == FF_REG_MATVEC) ff_voxel_matvec(&v, ff_product_stencil);
        if (spec.operation == FF_REG_DIAG) ff_voxel_diag(&v, ff_diagonal_stencil);
        if (spec.operation == FF_REG_DENSITY) ff_voxel_density(&v, energy);
        if (spec.operation == FF_REG_PRECOND)
            ff_voxel_precondition(ff_brick_channels(spec.kind, spec.ndim), &v, args);
    }
}

FF_DEVICE void ff_voxel_tiles(ff_voxel_spec spec, const ff_reg_args *args) {
    const ff_reg_kernel_plan *plan = &args->plan;
    const bool is_energy = spec.operation == FF_REG_DENSITY && plan->job.operation == FF_REG_ENERGY;
    for (int64_t item = blockIdx.y; item < plan->job.items; item += gridDim.y) {
        ff_energy_sum energy = {0};
        for (int64_t tile = blockIdx.x; tile < plan->tiling.total; tile += gridDim.x) {
            ff_voxel_tile(spec, args, (ff_index)item, (ff_index)tile, &energy);
            if (is_energy) ff_energy_end_tile(&energy);
        }
        if (is_energy) ff_energy_store(&energy, args, item);
    }
}

#endif
