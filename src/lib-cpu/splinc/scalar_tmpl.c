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

/* Steps below 0 are the warm-up of dft, and store nothing. Returns the widest gap. */
FF_INLINE ff_real sweep_steps(int radius, int bound, const segment *s, ff_index begin, ff_index end,
                              ff_sweep *state) {
    const ff_splinc_job *job = s->job;
    const ff_index n = (ff_index)job->length;
    ff_real widest_gap = 0;
    for (ff_index step = begin; step < end; step++) {
        const ff_index wrapped = step < 0 ? (step % n + n) % n : step;
        const ff_index i = s->backward ? n - 1 - wrapped : wrapped;
        const ff_recursion row =
            ff_recursion_of(&job->factors[s->backward][ff_factor_index(bound, i, n)]);
        const ff_real value =
            ff_sweep_any_sample(radius, &row, (ff_real)job->lead,
                                step == 0 && bound != FF_BOUND_DFT, s->in[i * s->in_step], state);
        if (step >= 0) s->out[i * s->out_step] = value;
        if (state->gap > widest_gap) widest_gap = state->gap;
    }
    return widest_gap;
}

FF_INLINE void sweep_segment(int radius, int bound, const segment *s) {
    const ff_index n = (ff_index)s->job->length, horizon = s->job->horizon;
    if (radius == 0) {
        for (ff_index i = 0; i < n; i++) s->out[i * s->out_step] = s->in[i * s->in_step];
        return;
    }
    ff_sweep state = {0};
    ff_index begin = 0;
    if (bound == FF_BOUND_DFT &&
        ff_needs_long_warm_up(sweep_steps(radius, bound, s, -horizon, 0, &state)) > 0) {
        state = (ff_sweep){0};
        begin = -FF_HORIZONS_WITH_GAPS * horizon;
    }
    sweep_steps(radius, bound, s, begin, n, &state);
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
