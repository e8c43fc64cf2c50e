/* Plans and runs FFTW's transforms, in either precision. */
#ifndef FF_CPU_SPECTRAL_FFT_H
#define FF_CPU_SPECTRAL_FFT_H

#include "lib/core/fft_plans.h"

/* Finds or makes the plan for out-of-place forward transforms of `key.count` interleaved complex
 * lines. Both arrays are aligned to cache lines, and planning does not touch them. */
ff_status ff_fftw_plan(ff_context *ctx, const ff_fft_plan **plan, ff_fft_key key, void *in,
                       void *out);

/* Any thread may call it, with any arrays that are so aligned. */
void ff_fftw_execute(const ff_fft_plan *plan, void *in, void *out);

#endif
