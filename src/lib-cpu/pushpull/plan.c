#include "plan.h"

#include "jacobian.h"
#include "lib-cpu/runtime/isa.h"
#include "lib-cpu/runtime/threads.h"

/* Smaller jobs fit in cache, and gain nothing from a Jacobian estimate. */
#define MIN_JACOBIAN_POINTS 16384

/* In points: the longest row of a block, and the width of a band. A transposed traversal needs
 * blocks that span whole cache lines on both axes, and bands that span long rows of the field. */
enum { ROW = 64, BAND = 16, TRANSPOSED_ROW = 16, TRANSPOSED_BAND = 256 };

FF_CPU_TABLES(pushpull, FF_PUSHPULL_VARIANTS);

static void swap_field_axes(ff_pushpull_job *job, int d, int e) {
    FF_SWAP(job->axis[d], job->axis[e]);
    FF_SWAP(job->field.stride[d], job->field.stride[e]);
}

/* The last axis has the contiguous rows, so it is chosen only if it is far longer. */
void ff_choose_slab_axis(ff_pushpull_job *job) {
    const int last = job->ndim - 1;
    if (last == 2 && job->axis[0].size < 64 && job->axis[1].size > 2 * job->axis[0].size)
        swap_field_axes(job, 0, 1);
    if (job->axis[0].size < 8 && job->axis[last].size > 1024) swap_field_axes(job, 0, last);
}

static double count_work(const ff_pushpull_job *job) {
    double taps = (double)job->field.channels * ff_term_count(job->ndim, ff_op_derivative(job->op));
    for (int d = 0; d < job->ndim; d++) taps *= job->axis[d].order + 1;
    const double to_locate = 8.0 * job->ndim;
    return (double)(job->batch * job->points[0] * job->points[1] * job->points[2]) *
           (to_locate + taps);
}

static void cut_blocks(ff_blocks *blocks) {
    const int64_t *points = blocks->job.points;
    const int lanes = blocks->table->lanes;
    const int longest = blocks->transposed ? TRANSPOSED_ROW : points[1] > 1 ? ROW : FF_BLOCK_POINTS;
    const int band = blocks->transposed ? TRANSPOSED_BAND : BAND;
    const int64_t even_length = ff_ceil_div(points[2], ff_ceil_div(points[2], longest));
    blocks->length = (int)ff_ceil_div(even_length, lanes) * lanes;
    blocks->rows = FF_BLOCK_POINTS / blocks->length;

    const int64_t down = ff_ceil_div(points[1], blocks->rows),
                  along = ff_ceil_div(points[2], blocks->length);
    const int64_t banded = blocks->transposed ? along : down;
    int64_t *radix = blocks->radix;
    radix[FF_SEGMENT] = blocks->transposed ? down : along;
    radix[FF_BAND] =
        ff_ceil_div(banded, ff_ceil_div(band, blocks->transposed ? blocks->length : blocks->rows));
    radix[FF_IN_BAND] = ff_ceil_div(banded, radix[FF_BAND]);
    radix[FF_PLANE] = points[0];
    radix[FF_ITEM] = blocks->job.batch;
    blocks->blocks = radix[FF_SEGMENT] * radix[FF_IN_BAND] * radix[FF_PLANE] * radix[FF_BAND];
}

void ff_blocks_default_plan(ff_blocks *blocks, const ff_context *ctx, const ff_pushpull_job *job) {
    static const ff_lookahead nothing;
    blocks->job = *job;
    if (ff_op_scatters(job->op)) ff_choose_slab_axis(&blocks->job);
    blocks->table =
        ff_pushpull_tables[ff_isa_slot()][ff_variant_slot(job->real_bits, job->fits_32_bits)];
    blocks->leaf = &blocks->table->leaves[ff_pushpull_slot(job)];
    blocks->threads = ff_threads_for(ctx, count_work(job));
    blocks->transposed = false;
    blocks->ahead = &nothing;
    blocks->accumulators = NULL;
    cut_blocks(blocks);
}

void ff_blocks_plan(ff_blocks *blocks, const ff_context *ctx, const ff_pushpull_job *job) {
    ff_blocks_default_plan(blocks, ctx, job);
    const bool is_small = job->points[0] * job->points[1] * job->points[2] < MIN_JACOBIAN_POINTS;
    if (is_small && job->batch == 1) return;
    blocks->ahead = &blocks->lookahead;
    if (is_small) {
        ff_plan_batch_lookahead(&blocks->lookahead, blocks);
        return;
    }
    ff_point_jacobian jacobian = ff_estimate_jacobian(&blocks->job);
    blocks->transposed = ff_align_rows_with_field(&blocks->job, &jacobian);
    cut_blocks(blocks);
    ff_plan_lookahead(&blocks->lookahead, blocks, &jacobian);
}

ff_cursor ff_blocks_seek(const ff_blocks *blocks, int64_t number) {
    ff_cursor cursor = {0};
    for (int i = 0; i < FF_DIGITS && number > 0; i++) {
        cursor.digit[i] = number % blocks->radix[i];
        number /= blocks->radix[i];
    }
    return cursor;
}
