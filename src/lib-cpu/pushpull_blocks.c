#include "pushpull_blocks.h"

#include "isa.h"
#include "threads.h"

#define BAND_ROWS 16

FF_CPU_TABLES(pushpull, FF_PUSHPULL_VARIANTS);

static void swap_field_axes(ff_pushpull_job *job, int d, int e) {
    const ff_field_axis axis = job->axis[d];
    const int64_t stride = job->field.axis[d];
    job->axis[d] = job->axis[e];
    job->field.axis[d] = job->field.axis[e];
    job->axis[e] = axis;
    job->field.axis[e] = stride;
}

/* Threads share a scatter by cutting axis 0, so a longer axis takes the place of a short one. The
 * last axis gives up its contiguous rows, and must be far longer. */
static void choose_slab_axis(ff_pushpull_job *job) {
    const int last = job->ndim - 1;
    if (last == 2 && job->axis[0].size < 64 && job->axis[1].size > 2 * job->axis[0].size)
        swap_field_axes(job, 0, 1);
    if (job->axis[0].size < 8 && job->axis[last].size > 1024) swap_field_axes(job, 0, last);
}

static double count_work(const ff_pushpull_job *job) {
    double taps = (double)job->channels * ff_term_count(job->ndim, ff_op_derivative(job->op));
    for (int d = 0; d < job->ndim; d++) taps *= job->axis[d].order + 1;
    const double to_locate = 8.0 * job->ndim;
    return (double)(job->batch * job->points[0] * job->points[1] * job->points[2]) *
           (to_locate + taps);
}

static void cut_blocks(ff_blocks *blocks) {
    const int64_t *points = blocks->job.points;
    const int lanes = blocks->table->lanes;
    const int longest = points[1] > 1 ? FF_BLOCK_POINTS / 2 : FF_BLOCK_POINTS;
    const int64_t even_length = ff_ceil_div(points[2], ff_ceil_div(points[2], longest));
    blocks->length = (int)ff_ceil_div(even_length, lanes) * lanes;
    blocks->rows = FF_BLOCK_POINTS / blocks->length;

    const int64_t row_blocks = ff_ceil_div(points[1], blocks->rows);
    int64_t *radix = blocks->radix;
    radix[FF_PIECE] = ff_ceil_div(points[2], blocks->length);
    radix[FF_BAND] = ff_ceil_div(row_blocks, ff_ceil_div(BAND_ROWS, blocks->rows));
    radix[FF_ROWS] = ff_ceil_div(row_blocks, radix[FF_BAND]);
    radix[FF_PLANE] = points[0];
    radix[FF_ITEM] = blocks->job.batch;
    blocks->blocks = radix[FF_PIECE] * radix[FF_ROWS] * radix[FF_PLANE] * radix[FF_BAND];
}

void ff_blocks_plan(ff_blocks *blocks, const ff_context *ctx, const ff_pushpull_job *job) {
    blocks->job = *job;
    if (ff_op_scatters(job->op)) choose_slab_axis(&blocks->job);
    blocks->table =
        ff_pushpull_tables[ff_isa_slot()][ff_variant_slot(job->real_bits, job->fits_32_bits)];
    blocks->leaf = &blocks->table->leaves[ff_pushpull_slot(job)];
    blocks->threads = ff_threads_for(ctx, count_work(job));
    cut_blocks(blocks);
}

ff_cursor ff_blocks_seek(const ff_blocks *blocks, int64_t number) {
    ff_cursor cursor = {0};
    for (int i = 0; i < FF_DIGITS && number > 0; i++) {
        cursor.digit[i] = number % blocks->radix[i];
        number /= blocks->radix[i];
    }
    return cursor;
}
