/* Regularisers: one voxel's system (H + diag L) y = b, solved in registers. Its size n is a
 * constant: a flow's ndim, or 1 for one channel of a field. */
#ifndef FF_CUDA_REG_VOXEL_SYSTEM_H
#define FF_CUDA_REG_VOXEL_SYSTEM_H

#include "args.h"

typedef struct {
    bool is_packed;
    ff_real matrix[FF_MAX_DIM * (FF_MAX_DIM + 1) / 2], vector[FF_MAX_DIM];
} ff_voxel_system;

/* Loads H and `other`, for the n channels from `first`. */
FF_DEVICE ff_voxel_system ff_voxel_system_load(int n, const ff_reg_args *args, ff_index item,
                                               const ff_index at[3], ff_index first) {
    const ff_reg_job *job = &args->plan.job;
    ff_voxel_system s = {n > 1 && ff_reg_is_packed(job), {0}, {0}};
    const ff_real *other =
        ff_operand_at(&job->other, item, at) + first * (ff_index)job->other.channel_stride;
    FF_HIDE_GLOBAL(other);
    FF_UNROLL
    for (int c = 0; c < n; c++) s.vector[c] = other[n > 1 ? args->offsets.other[c] : 0];
    if (!job->hessian.data) return s;
    const ff_real *hessian =
        ff_operand_at(&job->hessian, item, at) + first * (ff_index)job->hessian.channel_stride;
    FF_HIDE_GLOBAL(hessian);
    FF_UNROLL_FULLY
    for (int k = 0; k < ff_sym_entries(n); k++)
        if (k < n || s.is_packed) s.matrix[k] = hessian[n > 1 ? args->offsets.hessian[k] : 0];
    return s;
}

/* Subtracts H x from the vector, before diag L is added to the matrix. */
FF_DEVICE void ff_voxel_system_subtract_product(int n, ff_voxel_system *s, const ff_real *x) {
    FF_UNROLL
    for (int c = 0; c < n; c++)
        s->vector[c] -=
            s->is_packed ? ff_sym_row_product(n, s->matrix, 1, x, 1, c) : s->matrix[c] * x[c];
}

FF_DEVICE bool ff_is_interior_voxel(int ndim, const ff_reg_job *job, const ff_index at[3]) {
    bool is_interior = true;
    FF_UNROLL
    for (int d = 0; d < 3; d++)
        if (ff_reg_has_axis(ndim, d)) is_interior &= ff_reg_is_interior(&job->axis[d], at[d]);
    return is_interior;
}

/* diag L away from the faces, without weights. */
FF_DEVICE ff_real ff_interior_diagonal(int ndim, int radius, const ff_reg_terms *terms) {
    const ff_patch impulse = {false, true, NULL, {{0}}, {{0}}};
    return ff_reg_product(ndim, radius, terms, &impulse, 1);
}

/* Replaces the vector with the solution. */
FF_DEVICE void ff_voxel_system_solve(int n, ff_voxel_system *s) {
    ff_real inverse[FF_MAX_DIM], work[FF_MAX_DIM];
    if (s->is_packed) {
        ff_ldl_factor(n, s->matrix, inverse, work, 1);
        ff_ldl_substitute(n, s->matrix, inverse, s->vector, 1);
        return;
    }
    FF_UNROLL
    for (int c = 0; c < n; c++) s->vector[c] *= ff_sym_invert_pivot(1, s->matrix[c], s->matrix[c]);
}

#endif
