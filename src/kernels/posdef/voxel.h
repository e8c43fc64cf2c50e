/* posdef: each operation on one voxel, or on a vector of them. */
#ifndef FF_KERNELS_POSDEF_VOXEL_H
#define FF_KERNELS_POSDEF_VOXEL_H

#include "kernels/dispatch/posdef_dispatch.h"

FF_INLINE void ff_sym_multiply(ff_index n, ff_sym_room r) {
    FF_UNROLL
    for (ff_index k = 0; k < n; k++)
        r.result[k * r.pitch] = r.is_packed
                                    ? ff_sym_row_product(n, r.matrix, r.pitch, r.vector, r.pitch, k)
                                    : r.matrix[k * r.pitch] * r.vector[k * r.pitch];
}

/* An entry above the diagonal stands for two. */
FF_INLINE void ff_sym_outer(ff_index n, bool is_scalar, ff_sym_room r) {
    const ff_lanes *g = r.matrix, *x = r.vector;
    FF_UNROLL
    for (ff_index j = 0; j < n; j++) {
        r.result[j * r.pitch] = g[j * r.pitch] * x[j * r.pitch];
        if (is_scalar && j > 0) r.result[0] += r.result[j * r.pitch];
        if (!r.is_packed) continue;
        FF_UNROLL
        for (ff_index i = 0; i < j; i++)
            r.result[ff_sym_above(n, i, j) * r.pitch] =
                ff_lanes_madd(g[i * r.pitch], x[j * r.pitch], g[j * r.pitch] * x[i * r.pitch]);
    }
}

FF_INLINE void ff_sym_solve_vector(ff_index n, ff_lanes validity, ff_sym_room r) {
    ff_sym_resolve(n, r);
    FF_UNROLL
    for (ff_index k = 0; k < n; k++) r.result[k * r.pitch] = r.vector[k * r.pitch] * validity;
}

FF_INLINE void ff_sym_solve_identity(ff_index n, ff_lanes validity, ff_sym_room r) {
    FF_UNROLL
    for (ff_index j = 0; j < n; j++) {
        FF_UNROLL
        for (ff_index k = 0; k < n; k++) r.vector[k * r.pitch] = ff_lanes_of((ff_real)(k == j));
        ff_sym_substitute(n, r.matrix, r.inverse, r.vector, r.pitch);
        FF_UNROLL
        for (ff_index i = 0; i <= j; i++)
            r.result[ff_sym_entry(n, i, j) * r.pitch] = r.vector[i * r.pitch] * validity;
    }
}

/* From the room's matrix and vector to its result. An added diagonal starts in `inverse`. */
FF_INLINE void ff_sym_compute(ff_index n, const ff_posdef_job *job, ff_sym_room r) {
    if (job->operation == FF_SYM_MATVEC) {
        ff_sym_multiply(n, r);
    } else if (job->operation == FF_SYM_OUTER) {
        ff_sym_outer(n, job->out.channels == 1, r);
    } else {
        FF_UNROLL
        for (ff_index k = 0; k < n; k++)
            if (job->diagonal.data) r.matrix[k * r.pitch] += r.inverse[k * r.pitch];
        ff_sym_prepare(n, r);
        const ff_lanes validity = ff_sym_validity(n, r.inverse, r.pitch);
        if (job->operation == FF_SYM_SOLVE) ff_sym_solve_vector(n, validity, r);
        if (job->operation == FF_SYM_INVERT) ff_sym_solve_identity(n, validity, r);
    }
}

#ifndef FF_SIMD

/* `most` bounds the count, so that with a constant n the room can be registers. */
FF_INLINE void ff_sym_gather(ff_real *to, ff_index pitch, const ff_operand *from,
                             const ff_index at[3], ff_index count, ff_index most) {
    if (!from->data) return;
    const ff_real *first = ff_operand_at(from, 0, at);
    FF_UNROLL
    for (ff_index k = 0; k < most; k++)
        if (k < count) to[k * pitch] = first[k * (ff_index)from->channel_stride];
}

/* One voxel, from the job's arrays to its output, through a room at `memory`. */
FF_INLINE void ff_sym_voxel(ff_index n, const ff_posdef_job *job, const ff_index at[3],
                            ff_real *memory, ff_index pitch) {
    const ff_sym_room r = ff_sym_room_at(n, ff_posdef_is_packed(job), memory, pitch);
    const ff_index entries = (ff_index)ff_sym_room_entries(n, r.is_packed);
    ff_sym_gather(r.matrix, pitch, &job->matrix, at, (ff_index)ff_posdef_entries(job), entries);
    ff_sym_gather(r.vector, pitch, &job->vector, at, n, n);
    ff_sym_gather(r.inverse, pitch, &job->diagonal, at, n, n);
    ff_sym_compute(n, job, r);
    ff_real *out = ff_operand_at(&job->out, 0, at);
    FF_UNROLL
    for (ff_index k = 0; k < entries; k++)
        if (k < (ff_index)job->out.channels)
            ff_put(job->mode, out + k * (ff_index)job->out.channel_stride, r.result[k * pitch]);
}

#endif

#endif
