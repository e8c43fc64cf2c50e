/* Regularisers: the operations that apply a leaf's stencils to all the channels of one voxel. */
#ifndef FF_KERNELS_REG_VOXEL_OPERATIONS_H
#define FF_KERNELS_REG_VOXEL_OPERATIONS_H

#include "voxel.h"

/* ff_voxel_product or ff_voxel_diagonal, as a leaf has built it. */
typedef ff_real ff_voxel_stencil(const ff_reg_voxel *v, ff_index channel);

FF_INLINE void ff_voxel_matvec(const ff_reg_voxel *v, ff_voxel_stencil *product) {
    const ff_reg_job *job = v->job;
    FF_NO_UNROLL
    for (ff_index c = 0; c < ff_voxel_channels(v); c++) {
        const ff_real sum = product(v, c);
        ff_put(job->mode, ff_voxel_element(v, &job->out, c),
               job->other.data ? *ff_voxel_element(v, &job->other, c) - sum : sum);
    }
}

FF_INLINE void ff_voxel_diag(const ff_reg_voxel *v, ff_voxel_stencil *diagonal) {
    FF_NO_UNROLL
    for (ff_index c = 0; c < ff_voxel_channels(v); c++)
        ff_put(v->job->mode, ff_voxel_element(v, &v->job->out, c), diagonal(v, c));
}

/* FF_REG_PRECOND or FF_REG_RELAX, with `memory` for an ff_sym_scratch of
 * ff_reg_coupled_channels. */
FF_INLINE void ff_voxel_solve(const ff_reg_voxel *v, ff_voxel_stencil *product,
                              ff_voxel_stencil *diagonal, ff_real *memory, ff_index pitch) {
    const ff_reg_job *job = v->job;
    const bool relaxes = job->operation == FF_REG_RELAX;
    const ff_index n = (ff_index)ff_reg_coupled_channels(job);
    const ff_sym_scratch scratch = ff_sym_scratch_at(n, ff_reg_is_packed(job), memory, pitch);
    FF_NO_UNROLL
    for (ff_index first = 0; first < ff_voxel_channels(v); first += n) {
        FF_NO_UNROLL
        for (ff_index k = 0; k < (scratch.is_packed ? (ff_index)job->hessian.channels : n); k++)
            scratch.matrix[k * scratch.pitch] =
                job->hessian.data ? *ff_voxel_element(v, &job->hessian, first + k) : 0;
        FF_NO_UNROLL
        for (ff_index k = 0; k < n; k++) {
            scratch.matrix[k * scratch.pitch] += diagonal(v, first + k);
            scratch.vector[k * scratch.pitch] = *ff_voxel_element(v, &job->other, first + k) -
                                                (relaxes ? product(v, first + k) : 0);
        }
        ff_sym_factor(n, scratch);
        ff_sym_substitute(n, scratch);
        FF_NO_UNROLL
        for (ff_index k = 0; k < n; k++)
            ff_put(relaxes ? FF_MODE_ADD : FF_MODE_SET,
                   ff_voxel_element(v, relaxes ? &job->x : &job->out, first + k),
                   scratch.vector[k * scratch.pitch]);
    }
}

#endif
