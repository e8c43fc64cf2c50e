/* The spectral inverse without vectors or tables: the plain twin of spectral_tmpl.c. */
#include "kernels/spectral/eigenmodes.h"
#include "plan.h"

static void before_fft(const ff_band *band) {
    const ff_transform_job *job = band->job;
    const ff_pair lines = ff_pair_of_lines(job, band->number);
    for (int64_t row = 0; row < ff_fft_length(job->bound, job->size); row++) {
        const ff_mix mix = ff_mix_of(job, false, row);
        ff_mix_pair(&mix, (ff_pair){band->buffer[1], 2, 1}, row, lines);
    }
}

static void after_fft(const ff_band *band) {
    const ff_pair lines = ff_pair_of_lines(band->job, band->number);
    for (int64_t row = 0; row < band->job->size; row++) {
        const ff_mix mix = ff_mix_of(band->job, true, row);
        ff_mix_pair(&mix, lines, row, (ff_pair){band->buffer[0], 2, 1});
    }
}

static void divide(const ff_divide_job *job, int64_t first_row, int64_t end_row, void *scratch) {
    (void)scratch;
    ff_reg_terms terms[3];
    ff_divide_terms(job, terms);
    for (int64_t row = first_row; row < end_row; row++) ff_divide_elements(job, terms, row, 0, 1);
}

const ff_spectral_table FF_VARIANT(ff_spectral, scalar) = {NULL, before_fft, after_fft, divide};
