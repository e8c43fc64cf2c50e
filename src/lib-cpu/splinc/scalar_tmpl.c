/* splinc: the scalar reference, which sweeps one whole line at a time. */
#include "kernels/splinc/sweep.h"
#include "plan.h"

typedef struct {
    const ff_splinc_job *job;
    int bound;
    bool backward;
    const ff_real *in;
    ff_real *out;
    ff_index in_step, out_step;
} segment;

FF_INLINE void sweep_segment(int radius, int bound, const segment *s) {
    const ff_splinc_job *job = s->job;
    const ff_index n = (ff_index)job->length;
    if (radius == 0) {
        for (ff_index i = 0; i < n; i++) s->out[i * s->out_step] = s->in[i * s->in_step];
        return;
    }
    const ff_index start = bound == FF_BOUND_DFT ? -job->horizon : 0;
    ff_sweep state = {0};
    for (ff_index step = start; step < n; step++) {
        const ff_index wrapped = step < 0 ? (step % n + n) % n : step;
        const ff_index i = s->backward ? n - 1 - wrapped : wrapped;
        const ff_recursion row =
            ff_recursion_of(&job->factors[s->backward][ff_factor_index(bound, i, n)]);
        const ff_real value = ff_sweep_any_sample(radius, &row, (ff_real)job->lead, step == start,
                                                  s->in[i * s->in_step], &state);
        if (step >= 0) s->out[i * s->out_step] = value;
    }
}

FF_INLINE void filter_lines(int ndim, const ff_splinc_job *job, ff_splinc_sweep *sweep,
                            ff_index begin, ff_index end) {
    const ff_index in_step = (ff_index)job->in_step, out_step = (ff_index)job->out_step;
    for (ff_index line = begin; line < end; line++) {
        const ff_real *in =
            (const ff_real *)job->in + ff_line_offset(ndim, job->lines, job->in_stride, line);
        ff_real *out =
            (ff_real *)job->out + ff_line_offset(ndim, job->lines, job->out_stride, line);
        sweep(&(segment){job, job->bound, false, in, out, in_step, out_step});
        if (job->order > 1) sweep(&(segment){job, job->bound, true, out, out, out_step, out_step});
    }
}

#include "leaves.h"
