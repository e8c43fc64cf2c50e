/* The spectral inverse, with one line or one wave in each lane. */
#include "lib-cpu/simd/planar.h"

#include "kernels/spectral/eigenmodes.h"
#include "plan.h"

enum { BAND = FF_BAND_BYTES / sizeof(ff_real), BAND_VECTORS = FF_BAND_BYTES / FF_VECTOR_BYTES };

static void list_mixes(const ff_transform_job *job, void *mixes) {
    const int64_t length = ff_fft_length(job->bound, job->size);
    for (int64_t i = 0; i < length + job->size; i++)
        ((ff_mix *)mixes)[i] = ff_mix_of(job, i >= length, i < length ? i : i - length);
}

/* Of complex numbers in pairs of lanes. */
FF_INLINE ff_vec times_i(ff_vec z) {
#if FF_REAL_BITS == 32
    return FF_SHUFFLE(z, -z, 5, 0, 7, 2);
#else
    return FF_SHUFFLE(z, -z, 3, 0);
#endif
}

static void mix_rows(const ff_mix *mixes, int64_t rows, ff_vec *to, const ff_vec *from) {
    for (int64_t row = 0; row < rows; row++, to += BAND_VECTORS) {
        const ff_mix mix = mixes[row];
        const ff_vec *a = from + mix.from[0] * BAND_VECTORS, *b = from + mix.from[1] * BAND_VECTORS;
        FF_UNROLL
        for (int v = 0; v < BAND_VECTORS; v++)
            to[v] = ff_madd(ff_splat(mix.re[0]), a[v], mix.re[1] * b[v]) +
                    times_i(ff_madd(ff_splat(mix.im[0]), a[v], mix.im[1] * b[v]));
    }
}

/* The lines stand as the voxels of a run, and their samples as its channels. */
static ff_run run_of(const ff_band *band) {
    const ff_transform_job *job = band->job;
    const int64_t bands = ff_ceil_div(job->count[2], BAND), line = band->number % bands * BAND,
                  group = band->number / bands;
    return (ff_run){(ff_real *)job->data + group / job->count[1] * job->stride[0] +
                        group % job->count[1] * job->stride[1] + line * job->stride[2],
                    ff_min(BAND, job->count[2] - line),
                    job->stride[2],
                    job->size,
                    job->step,
                    job->stride[2] * FF_BAND_BYTES};
}

static void before_fft(const ff_band *band) {
    const ff_run run = run_of(band);
    if (run.length < BAND) memset(band->buffer[0], 0, run.channels * FF_BAND_BYTES);
    ff_load_run(&run, (ff_planar){band->buffer[0], BAND});
    mix_rows(band->mixes, ff_fft_length(band->job->bound, run.channels), band->buffer[1],
             band->buffer[0]);
}

static void after_fft(const ff_band *band) {
    const ff_run run = run_of(band);
    const ff_planar rows = {band->buffer[1], BAND};
    mix_rows((const ff_mix *)band->mixes + ff_fft_length(band->job->bound, run.channels),
             run.channels, band->buffer[1], band->buffer[0]);
    ff_store_run(&run, rows, FF_MODE_SET, rows);
}

static void divide(const ff_divide_job *job, int64_t first_row, int64_t end_row, void *scratch) {
    const ff_reg_axis *axis = job->reg.axis;
    const int64_t n = axis[2].size, vectors = ff_vectors_in(n), pitch = vectors * FF_LANES;
    ff_vec *table = scratch, *values = table + 4 * vectors;
    memset(scratch, 0, FF_DIVIDE_SCRATCH_ROWS * pitch * sizeof(ff_real));
    for (int64_t k = 0; k < n; k++) ff_find_response(&axis[2], k, (ff_real *)table + k, pitch);
    ff_reg_terms terms[3];
    ff_divide_terms(job, terms);
    for (int64_t row = first_row; row < end_row; row++) {
        const int64_t plane = row / axis[1].size;
        ff_response r[3] = {ff_response_of(&axis[0], plane % axis[0].size),
                            ff_response_of(&axis[1], row % axis[1].size)};
        for (int c = 0; c < 3; c++)
            if (ff_divide_has(job, c))
                memcpy(values + c * vectors, ff_divide_row(job, row, c), n * sizeof(ff_real));
        for (int64_t v = 0; v < vectors; v++) {
            ff_vec x[3] = {values[v], values[vectors + v], values[2 * vectors + v]};
            r[2] = (ff_response){table[v], table[vectors + v], table[2 * vectors + v],
                                 table[3 * vectors + v]};
            ff_divide_waves(job, terms, plane / axis[0].size, r, x);
            FF_UNROLL
            for (int c = 0; c < 3; c++) values[c * vectors + v] = x[c];
        }
        for (int c = 0; c < 3; c++)
            if (ff_divide_has(job, c))
                memcpy(ff_divide_row(job, row, c), values + c * vectors, n * sizeof(ff_real));
    }
}

const ff_spectral_table FF_VARIANT(ff_spectral, FF_TARGET) = {list_mixes, before_fft, after_fft,
                                                              divide};
