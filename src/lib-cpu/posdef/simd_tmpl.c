/* posdef: the SIMD leaf, with one voxel in each lane. */
#include "kernels/posdef/voxel.h"
#include "lib-cpu/simd/planar.h"
#include "plan.h"

enum { RUNS_AHEAD = 2 }; /* the prefetch distance */

static ff_run run_of(const ff_operand *operand, const ff_posdef_run *run, int64_t channels) {
    const ptrdiff_t step = operand->stride[2];
    const ff_index at[3] = {(ff_index)run->at[0], (ff_index)run->at[1], (ff_index)run->at[2]};
    return (ff_run){ff_operand_at(operand, 0, at),
                    run->length,
                    step,
                    channels,
                    operand->channel_stride,
                    RUNS_AHEAD * run->width * step * (ptrdiff_t)sizeof(ff_real)};
}

static void load(const ff_operand *operand, const ff_posdef_run *run, int64_t channels,
                 ff_vec *to) {
    if (!operand->data) return;
    const ff_run voxels = run_of(operand, run, channels);
    ff_load_run(&voxels, (ff_planar){(ff_real *)to, run->width});
}

FF_INLINE void compute_vectors(ff_index n, const ff_posdef_job *job, const ff_posdef_run *run,
                               ff_vec *memory) {
    const bool is_packed = ff_posdef_is_packed(job);
    const ptrdiff_t pitch = run->width / FF_LANES, vectors = ff_vectors_in(run->length);
    for (ptrdiff_t v = 0; v < vectors; v++)
        ff_sym_compute(n, job, ff_sym_scratch_at(n, is_packed, memory + v, pitch));
}

static void compute_run(const ff_posdef_job *job, const ff_posdef_run *run, void *memory) {
    const ff_index n = (ff_index)job->channels;
    const ff_sym_scratch scratch =
        ff_sym_scratch_at(n, ff_posdef_is_packed(job), memory, run->width / FF_LANES);
    load(&job->matrix, run, ff_posdef_entries(job), scratch.matrix);
    load(&job->vector, run, n, scratch.vector);
    load(&job->diagonal, run, n, scratch.inverse);
    FF_SYM_UNROLL(compute_vectors, n, job, run, memory);
    const ff_run out = run_of(&job->out, run, job->out.channels);
    ff_store_run(&out, (ff_planar){(ff_real *)scratch.result, run->width}, job->mode,
                 (ff_planar){(ff_real *)scratch.matrix, run->width});
}

const ff_posdef_table FF_VARIANT(ff_posdef, FF_TARGET) = {compute_run};
