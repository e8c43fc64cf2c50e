/* splinc without vectors: the plain twin of splinc_tmpl.c. */
#include "kernels/splinc/sweep.h"
#include "plan.h"

static void sweep(const ff_splinc_job *job, bool backward, const ff_real *in, ff_index in_step,
                  ff_real *out) {
    const ff_index n = (ff_index)job->length;
    const ff_index start = job->bound == FF_BOUND_DFT ? -job->horizon : 0;
    ff_sweep state = {0};
    for (ff_index step = start; step < n; step++) {
        const ff_index wrapped = step < 0 ? (step % n + n) % n : step;
        const ff_index i = backward ? n - 1 - wrapped : wrapped;
        const ff_recursion row =
            ff_recursion_of(&job->factors[backward][ff_factor_index(job->bound, i, n)]);
        const ff_real value = ff_sweep_any_sample(job->order / 2, &row, (ff_real)job->lead,
                                                  step == start, in[i * in_step], &state);
        if (step >= 0) out[i * (ff_index)job->out_step] = value;
    }
}

static void filter_lines(const ff_splinc_job *job, int64_t begin, int64_t end) {
    const ff_index in_step = (ff_index)job->in_step, out_step = (ff_index)job->out_step;
    for (ff_index line = (ff_index)begin; line < end; line++) {
        const ff_real *in = (const ff_real *)job->in + ff_line_offset(3, job, job->in_stride, line);
        ff_real *out = (ff_real *)job->out + ff_line_offset(3, job, job->out_stride, line);
        if (job->order < 2) {
            for (ff_index i = 0; i < job->length; i++) out[i * out_step] = in[i * in_step];
        } else {
            sweep(job, false, in, in_step, out);
            sweep(job, true, out, out_step, out);
        }
    }
}

#define SLOT(ndim, order, bound) filter_lines,
static ff_splinc_leaf *const leaves[] = {FF_SPLINC_LEAVES(SLOT)};
const ff_splinc_table FF_VARIANT(ff_splinc, scalar) = {leaves};
