/* posdef: each operation on one voxel, or on a vector of them. */
#ifndef FF_KERNELS_POSDEF_VOXEL_H
#define FF_KERNELS_POSDEF_VOXEL_H

#include "kernels/dispatch/posdef_dispatch.h"

FF_INLINE void ff_sym_multiply(ff_index n, ff_sym_scratch s) {
    FF_UNROLL
    for (ff_index k = 0; k < n; k++)
        s.result[k * s.pitch] = s.is_packed
                                    ? ff_sym_row_product(n, s.matrix, s.pitch, s.vector, s.pitch, k)
                                    : s.matrix[k * s.pitch] * s.vector[k * s.pitch];
}

/* The gradient of g' H x by the entries of H. One above the diagonal appears twice in H. */
FF_INLINE void ff_sym_outer(ff_index n, bool is_scalar, ff_sym_scratch s) {
    const ff_lanes *g = s.matrix, *x = s.vector;
    FF_UNROLL
    for (ff_index j = 0; j < n; j++) {
        s.result[j * s.pitch] = g[j * s.pitch] * x[j * s.pitch];
        if (is_scalar && j > 0) s.result[0] += s.result[j * s.pitch];
        if (!s.is_packed) continue;
        FF_UNROLL
        for (ff_index i = 0; i < j; i++)
            s.result[ff_sym_upper(n, i, j) * s.pitch] =
                ff_lanes_madd(g[i * s.pitch], x[j * s.pitch], g[j * s.pitch] * x[i * s.pitch]);
    }
}

FF_INLINE void ff_sym_solve_vector(ff_index n, ff_lanes validity, ff_sym_scratch s) {
    ff_sym_substitute(n, s);
    FF_UNROLL
    for (ff_index k = 0; k < n; k++) s.result[k * s.pitch] = s.vector[k * s.pitch] * validity;
}

FF_INLINE void ff_sym_solve_identity(ff_index n, ff_lanes validity, ff_sym_scratch s) {
    FF_UNROLL
    for (ff_index j = 0; j < n; j++) {
        FF_UNROLL
        for (ff_index k = 0; k < n; k++) s.vector[k * s.pitch] = ff_lanes_of((ff_real)(k == j));
        ff_ldl_substitute(n, s.matrix, s.inverse, s.vector, s.pitch);
        FF_UNROLL
        for (ff_index i = 0; i <= j; i++)
            s.result[ff_sym_entry(n, i, j) * s.pitch] = s.vector[i * s.pitch] * validity;
    }
}

/* Computes the scratch's result from its matrix and vector. An added diagonal is in `inverse`. */
FF_INLINE void ff_sym_compute(ff_index n, const ff_posdef_job *job, ff_sym_scratch s) {
    if (job->operation == FF_SYM_MATVEC) {
        ff_sym_multiply(n, s);
    } else if (job->operation == FF_SYM_OUTER) {
        ff_sym_outer(n, job->out.channels == 1, s);
    } else {
        FF_UNROLL
        for (ff_index k = 0; k < n; k++)
            if (job->diagonal.data) s.matrix[k * s.pitch] += s.inverse[k * s.pitch];
        ff_sym_factor(n, s);
        const ff_lanes validity = ff_sym_validity(n, s.inverse, s.pitch);
        if (job->operation == FF_SYM_SOLVE) ff_sym_solve_vector(n, validity, s);
        if (job->operation == FF_SYM_INVERT) ff_sym_solve_identity(n, validity, s);
    }
}

#ifndef FF_SIMD

/* `most` is an upper bound on `count`. Where it is a constant, the scratch can be in registers. */
FF_INLINE void ff_sym_gather(ff_real *to, ff_index pitch, const ff_operand *from,
                             const ff_index at[3], ff_index count, ff_index most) {
    if (!from->data) return;
    const ff_real *first = ff_operand_at(from, 0, at);
    FF_UNROLL
    for (ff_index k = 0; k < most; k++)
        if (k < count) to[k * pitch] = first[k * (ff_index)from->channel_stride];
}

/* One voxel, from the job's arrays to its output, through a scratch at `memory`. */
FF_INLINE void ff_sym_voxel(ff_index n, const ff_posdef_job *job, const ff_index at[3],
                            ff_real *memory, ff_index pitch) {
    const ff_sym_scratch s = ff_sym_scratch_at(n, ff_posdef_is_packed(job), memory, pitch);
    const ff_index entries = (ff_index)ff_sym_scratch_entries(n, s.is_packed);
    ff_sym_gather(s.matrix, pitch, &job->matrix, at, (ff_index)ff_posdef_entries(job), entries);
    ff_sym_gather(s.vector, pitch, &job->vector, at, n, n);
    ff_sym_gather(s.inverse, pitch, &job->diagonal, at, n, n);
    ff_sym_compute(n, job, s);
    ff_real *out = ff_operand_at(&job->out, 0, at);
    FF_UNROLL
    for (ff_index k = 0; k < entries; k++)
        if (k < (ff_index)job->out.channels)
            ff_put(job->mode, out + k * (ff_index)job->out.channel_stride, s.result[k * pitch]);
}

#endif

#endif
