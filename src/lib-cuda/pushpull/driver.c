/* pushpull on CUDA: launches a job's kernels. A block takes a tile of points, and each thread a few
 * of them.
 *
 *   choice.c, plan.h        which kernel takes a job, and its arguments
 *   general_tmpl.cu         the kernels that take any job, by the maths of kernels/pushpull
 *   gather_tmpl.cu          the fast kernels, for float32 at one order, that read the field
 *   scatter_tmpl.cu         those that add to it
 *   iterator.h, locate.h    their points and positions, with affine.h
 *   stencil.h, gather.h     their taps, the sums (*_sum.h), and where those go (results.h)
 *   box.h, box_sum.h        a scatter's sums in shared memory
 *   target.h                its sums in global memory; reproducible_sum.h in deterministic mode
 *   finish.cu               moves sums from the workspace to the outputs */
#include "choice.h"
#include "lib-cuda/runtime/backend.h"
#include "lib-cuda/runtime/workspace.h"
#include "passes.h"

static void skip_items(ff_operand *operand, int64_t items, int bits) {
    if (operand->data)
        operand->data = (char *)operand->data + items * operand->item_stride * (bits / 8);
}

/* The batch items from `first` on, and at most `count` of them. */
static ff_pushpull_args slice_batch(const ff_pushpull_args *args, int64_t first, int64_t count) {
    ff_pushpull_args slice = *args;
    ff_pushpull_job *job = &slice.job;
    job->batch = ff_min(count, job->batch - first);
    skip_items(&slice.target, first, args->pass.kind == FF_PASS_FIELD ? job->real_bits : 64);
    skip_items(&job->field, first, 8 * ff_type_bytes(job->field_type));
    skip_items(&job->values, first, 8 * ff_type_bytes(job->values_type));
    skip_items(&job->coords, first, job->coords_bits);
    skip_items(&job->d_coords, first, job->coords_bits);
    skip_items(&job->affine, first, job->affine_bits);
    skip_items(&job->d_affine, first, job->affine_bits);
    return slice;
}

static ff_status run_points(const ff_context *ctx, const ff_pushpull_launch *launch) {
    ff_grid grid = launch->grid;
    for (int64_t first = 0; first < launch->args.job.batch; first += launch->grid.rows) {
        const ff_pushpull_args args = slice_batch(&launch->args, first, launch->grid.rows);
        grid.rows = args.job.batch;
        FF_TRY(ff_cuda_launch(ctx, launch->kernel, grid, &args));
        if (args.parts) FF_TRY(ff_cuda_add_parts(ctx, &args, (int)grid.columns));
    }
    return FF_OK;
}

static int64_t field_elements(const ff_pushpull_job *job) {
    int64_t count = job->batch * job->field.channels;
    for (int d = 0; d < job->ndim; d++) count *= job->axis[d].size;
    return count;
}

/* A contiguous array of the field's shape, with channels before the spatial axes. */
static ff_operand dense_field(const ff_pushpull_job *job, void *data) {
    ff_operand operand = {.data = data, .channels = job->field.channels, .channel_stride = 1};
    for (int d = job->ndim - 1; d >= 0; d--) {
        operand.stride[d] = operand.channel_stride;
        operand.channel_stride *= job->axis[d].size;
    }
    operand.item_stride = operand.channel_stride * job->field.channels;
    return operand;
}

static int digit_bits(const ff_pushpull_job *job) {
    int64_t contributions = job->points[0] * job->points[1] * job->points[2];
    for (int d = 0; d < job->ndim; d++) contributions *= job->axis[d].order + 1;
    return ff_digit_bits(contributions);
}

static ff_status clear_words(ff_context *ctx, const ff_pushpull_args *args) {
    const ff_clear_job words = {
        args->target.data, 8, {1, 1, field_elements(&args->job)}, {0, 0, 1}};
    return ff_cuda_clear(ctx, &words);
}

/* Scatters with the passes of reproducible_sum.h, to a target of floats with this many bits. */
static ff_status scatter_reproducibly(ff_context *ctx, ff_pushpull_launch launch, int bits) {
    ff_pushpull_args *args = &launch.args;
    const ff_operand out = args->target;
    args->target = dense_field(&args->job, ff_cuda_workspace_memory(ctx));
    FF_TRY(clear_words(ctx, args));
    args->pass = (ff_scatter_pass){FF_PASS_EXPONENT, 0, digit_bits(&args->job)};
    FF_TRY(run_points(ctx, &launch));
    const int digits = ff_digit_count(args->pass.digit_bits, args->job.real_bits);
    args->pass.kind = FF_PASS_DIGIT;
    for (; args->pass.digit < digits; args->pass.digit++) {
        FF_TRY(run_points(ctx, &launch));
        FF_TRY(ff_cuda_finish_pass(ctx, args, &out, bits));
    }
    return FF_OK;
}

/* If the accumulators need not outlast the job, they are reused for a few batch items at a time. */
static int64_t items_per_accumulation(const ff_pushpull_job *job) {
    const int64_t budget = 16 * ff_cuda_backend()->cached_bytes;
    const int64_t item_bytes = field_elements(job) / job->batch * 8;
    return job->accumulators.jobs > 1 ? job->batch
                                      : ff_max(ff_min(budget / item_bytes, job->batch), 1);
}

/* A reproducible sum is exact within one job, so it needs accumulators only between jobs. */
static size_t accumulator_bytes(const ff_context *ctx, const ff_pushpull_job *job) {
    if (ctx->deterministic && job->accumulators.jobs == 1) return 0;
    return (size_t)(field_elements(job) / job->batch * items_per_accumulation(job)) * 8;
}

/* A thread cannot cheaply tell which voxels receive many points, so all sums are made in
 * float64. */
static ff_status scatter_to_accumulators(ff_context *ctx, ff_pushpull_launch launch, int64_t first,
                                         int64_t items) {
    ff_pushpull_args *args = &launch.args;
    *args = slice_batch(args, first, items);
    const ff_accumulator_buffer *accumulators = &args->job.accumulators;
    const ff_operand out = args->target;
    args->target = dense_field(&args->job, accumulators->memory);
    args->pass.kind = FF_PASS_ACCUMULATOR;
    if (accumulators->job == 0) FF_TRY(clear_words(ctx, args));
    FF_TRY(ctx->deterministic ? scatter_reproducibly(ctx, launch, 64) : run_points(ctx, &launch));
    const bool is_last = accumulators->job + 1 == accumulators->jobs;
    return is_last ? ff_cuda_finish_pass(ctx, args, &out, 32) : FF_OK;
}

static ff_status reserve_job(ff_context *ctx, const ff_pushpull_job *job) {
    if (job->d_affine.data) {
        const ff_grid grid = ff_pushpull_choose(job).grid;
        return ff_cuda_reserve(ctx, (size_t)(grid.columns * grid.rows) * sizeof(ff_matrix));
    }
    if (!ff_op_scatters(job->op) || !ctx->deterministic) return FF_OK;
    if (digit_bits(job) < 1)
        return FF_FAIL(FF_ERROR_SHAPE, "at: a deterministic CUDA scatter takes at most 2^%d taps",
                       FF_SUM_BITS - 1);
    return ff_cuda_reserve(ctx, (size_t)field_elements(job) * 8);
}

static ff_status run_launch(ff_context *ctx, ff_pushpull_launch launch) {
    const ff_pushpull_job *job = &launch.args.job;
    if (job->d_affine.data) launch.args.parts = ff_cuda_workspace_memory(ctx);
    if (!job->accumulators.memory)
        return ff_op_scatters(job->op) && ctx->deterministic
                   ? scatter_reproducibly(ctx, launch, job->real_bits)
                   : run_points(ctx, &launch);
    for (int64_t first = 0, items = items_per_accumulation(job); first < job->batch; first += items)
        FF_TRY(scatter_to_accumulators(ctx, launch, first, items));
    return FF_OK;
}

static ff_status run_job(ff_context *ctx, const ff_pushpull_job *job) {
    return run_launch(ctx, ff_pushpull_choose(job));
}

/* A reproducible sum takes several passes, so it is not fused. */
static ff_status run_pair(ff_context *ctx, const ff_pushpull_job *first,
                          const ff_pushpull_job *second) {
    ff_pushpull_launch fused;
    if (!ctx->deterministic && ff_pushpull_choose_fused(first, second, &fused))
        return run_launch(ctx, fused);
    FF_TRY(run_job(ctx, first));
    return run_job(ctx, second);
}

const ff_pushpull_driver ff_cuda_pushpull = {.reserve = reserve_job,
                                             .run = run_job,
                                             .run_pair = run_pair,
                                             .accumulator_bytes = accumulator_bytes,
                                             .accumulates_all = true,
                                             .sums_batch = false};
