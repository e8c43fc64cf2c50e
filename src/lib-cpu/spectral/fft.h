/* FFTW, in either precision. */
#ifndef FF_CPU_SPECTRAL_FFT_H
#define FF_CPU_SPECTRAL_FFT_H

#include "lib/core/fft_plans.h"

/* Forward transforms of `count` complex lines that are interleaved, from one array to another. Both
 * start on cache lines, and are not touched by planning. */
ff_status ff_fft_plan(ff_context *ctx, const ff_plan **plan, ff_plan_key key, void *in, void *out);

/* On any thread, and any such arrays. */
void ff_fft_run(const ff_plan *plan, void *in, void *out);

#endif
