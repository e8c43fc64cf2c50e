/* The spectral inverse: the SIMD leaves, with one line or one eigenmode in each lane. */
#include "kernels/spectral/divide.h"
#include "lib-cpu/simd/planar.h"
#include "plan.h"

enum {
    GROUP_LINES = FF_LINE_GROUP_BYTES / sizeof(ff_real),
    GROUP_VECTORS = FF_LINE_GROUP_BYTES / FF_VECTOR_BYTES
};

static void fill_twiddles(const ff_transform_job *job, void *twiddles) {
    const int64_t length = ff_fft_length(job->bound, job->size);
    for (int64_t i = 0; i < length + job->size; i++)
        ((ff_twiddle *)twiddles)[i] = ff_twiddle_of(job, i >= length, i < length ? i : i - length);
}

/* Each pair of lanes is one complex number. */
FF_INLINE ff_vec times_i(ff_vec z) {
#if FF_REAL_BITS == 32
    return FF_SHUFFLE(z, -z, 5, 0, 7, 2);
#else
    return FF_SHUFFLE(z, -z, 3, 0);
#endif
}

static void twiddle_rows(const ff_twiddle *twiddles, int64_t rows, ff_vec *to, const ff_vec *from) {
    for (int64_t row = 0; row < rows; row++, to += GROUP_VECTORS) {
        const ff_twiddle twiddle = twiddles[row];
        const ff_vec *a = from + twiddle.from[0] * GROUP_VECTORS,
                     *b = from + twiddle.from[1] * GROUP_VECTORS;
        FF_UNROLL
        for (int v = 0; v < GROUP_VECTORS; v++)
            to[v] = ff_madd(ff_splat(twiddle.re[0]), a[v], twiddle.re[1] * b[v]) +
                    times_i(ff_madd(ff_splat(twiddle.im[0]), a[v], twiddle.im[1] * b[v]));
    }
}

/* Describes the lines as the voxels of a run, and their samples as its channels. */
static ff_run run_of(const ff_line_group *group) {
    const ff_transform_job *job = group->job;
    const int64_t groups = ff_ceil_div(job->count[2], GROUP_LINES),
                  line = group->number % groups * GROUP_LINES, outer = group->number / groups;
    return (ff_run){(ff_real *)job->data + outer / job->count[1] * job->stride[0] +
                        outer % job->count[1] * job->stride[1] + line * job->stride[2],
                    ff_min(GROUP_LINES, job->count[2] - line),
                    job->stride[2],
                    job->size,
                    job->step,
                    job->stride[2] * FF_LINE_GROUP_BYTES};
}

static void before_fft(const ff_line_group *group) {
    const ff_run run = run_of(group);
    if (run.length < GROUP_LINES) memset(group->buffer[0], 0, run.channels * FF_LINE_GROUP_BYTES);
    ff_load_run(&run, (ff_planar){group->buffer[0], GROUP_LINES});
    twiddle_rows(group->twiddles, ff_fft_length(group->job->bound, run.channels), group->buffer[1],
                 group->buffer[0]);
}

static void after_fft(const ff_line_group *group) {
    const ff_run run = run_of(group);
    const ff_planar rows = {group->buffer[1], GROUP_LINES};
    twiddle_rows((const ff_twiddle *)group->twiddles +
                     ff_fft_length(group->job->bound, run.channels),
                 run.channels, group->buffer[1], group->buffer[0]);
    ff_store_run(&run, rows, FF_MODE_SET, rows);
}

static void divide(const ff_divide_job *job, int64_t first_row, int64_t end_row, void *scratch) {
    const ff_reg_axis *axis = job->reg.axis;
    const int64_t n = axis[2].size, vectors = ff_vectors_in(n), pitch = vectors * FF_LANES;
    ff_vec *table = scratch, *values = table + 4 * vectors;
    memset(scratch, 0, FF_DIVIDE_SCRATCH_ROWS * pitch * sizeof(ff_real));
    for (int64_t k = 0; k < n; k++) ff_store_symbols(&axis[2], k, (ff_real *)table + k, pitch);
    ff_reg_terms terms[3];
    ff_divide_terms(job, terms);
    for (int64_t row = first_row; row < end_row; row++) {
        const int64_t plane = row / axis[1].size;
        const ff_item_terms item = ff_item_terms_of(job, ff_item_of_row(job, row));
        ff_symbols r[3] = {ff_symbols_of(&axis[0], plane % axis[0].size),
                           ff_symbols_of(&axis[1], row % axis[1].size)};
        for (int c = 0; c < 3; c++)
            if (ff_divide_has_channel(job, c))
                memcpy(values + c * vectors, ff_divide_row(job, row, c), n * sizeof(ff_real));
        for (int64_t v = 0; v < vectors; v++) {
            ff_vec x[3] = {values[v], values[vectors + v], values[2 * vectors + v]};
            r[2] = (ff_symbols){table[v], table[vectors + v], table[2 * vectors + v],
                                table[3 * vectors + v]};
            ff_divide_eigenmodes(job, terms, &item, r, x);
            FF_UNROLL
            for (int c = 0; c < 3; c++) values[c * vectors + v] = x[c];
        }
        for (int c = 0; c < 3; c++)
            if (ff_divide_has_channel(job, c))
                memcpy(ff_divide_row(job, row, c), values + c * vectors, n * sizeof(ff_real));
    }
}

const ff_spectral_table FF_VARIANT(ff_spectral, FF_TARGET) = {fill_twiddles, before_fft, after_fft,
                                                              divide};
