/* The spectral inverse: the scalar reference, which needs no tables. */
#include "kernels/spectral/divide.h"
#include "plan.h"

static void before_fft(const ff_line_group *group) {
    const ff_transform_job *job = group->job;
    const ff_pair lines = ff_pair_of_lines(job, group->number);
    for (int64_t row = 0; row < ff_fft_length(job->bound, job->size); row++) {
        const ff_twiddle twiddle = ff_twiddle_of(job, false, row);
        ff_twiddle_pair(&twiddle, (ff_pair){group->buffer[1], 2, 1}, row, lines);
    }
}

static void after_fft(const ff_line_group *group) {
    const ff_pair lines = ff_pair_of_lines(group->job, group->number);
    for (int64_t row = 0; row < group->job->size; row++) {
        const ff_twiddle twiddle = ff_twiddle_of(group->job, true, row);
        ff_twiddle_pair(&twiddle, lines, row, (ff_pair){group->buffer[0], 2, 1});
    }
}

static void divide(const ff_divide_job *job, int64_t first_row, int64_t end_row, void *scratch) {
    (void)scratch;
    ff_reg_terms terms[3];
    ff_divide_terms(job, terms);
    for (int64_t row = first_row; row < end_row; row++)
        ff_divide_elements(job, terms, ff_item_terms_of(job, ff_item_of_row(job, row)), row, 0, 1);
}

const ff_spectral_table FF_VARIANT(ff_spectral, scalar) = {NULL, before_fft, after_fft, divide};
