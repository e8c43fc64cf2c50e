/* pushpull on CUDA: picks a job's kernel and tiling, and launches it. A block takes a tile of
 * points, and each thread a few of them. The maths for one point is in kernels/pushpull.
 *
 *   plan.h, spec.h       the kernels' arguments, and the constants that specialise them
 *   iterator.h           a thread's loop over its points
 *   gather_tmpl.cu       pull, grad, hess, labels, and the backward passes to the points
 *   scatter_tmpl.cu      push: through shared memory (box.h), or directly (global_add.h)
 *   reproducible_sum.h   scatters in deterministic mode
 *   finish.cu            adds sums from the workspace to the outputs, with matrix_sum.h */
#include "lib-cuda/runtime/backend.h"
#include "lib-cuda/runtime/workspace.h"
#include "plan.h"

_Static_assert(FF_BOX_STEPS *FF_BLOCK_THREADS <= 1 << FF_BOX_POINT_BITS, "a box cannot overflow");
_Static_assert(FF_BOX_VOXELS *FF_BOX_VOXELS < 1 << FF_INVERSE_BITS, "quotients are exact");
_Static_assert(sizeof(ff_scatter_shared) <= FF_MAX_SHARED_BYTES, "a box fits in shared memory");

/* d_affine is reduced from at most this many partial sums at once, on any GPU. */
#define MAX_PARTS 2048

static const ff_pushpull_leaf *const gather_tables[] = {
    FF_PUSHPULL_VARIANTS(FF_LIST_TABLE, ff_gather_leaves)};
static const ff_pushpull_leaf *const scatter_tables[] = {
    FF_PUSHPULL_VARIANTS(FF_LIST_TABLE, ff_scatter_leaves)};

typedef struct {
    ff_kernel kernel;
    ff_grid grid; /* with as many rows as one launch may take */
    ff_pushpull_args args;
} plan;

static ff_source source_of(const ff_pushpull_job *job) {
    if (!job->coords.data) return FF_SOURCE_AFFINE;
    return !job->affine.data && job->coords_bits == 32 ? FF_SOURCE_DENSE : FF_SOURCE_ANY;
}

static ff_kind kind_of(const ff_pushpull_job *job) {
    if (job->op == FF_OP_LABELS) return FF_KIND_LABELS;
    if (!ff_is_compact(job->field_type))
        return ff_is_compact(job->values_type) ? FF_KIND_COMPACT
                                               : (ff_kind)ff_op_derivative(job->op);
    return job->axis[0].order <= 1 ? FF_KIND_COMPACT : FF_KIND_ANY_TYPES;
}

static void set_tiling(ff_pushpull_args *args, ff_tiling tiling) {
    ff_pushpull_job *job = &args->job;
    args->tiling = tiling;
    ff_tiling_arrange(&tiling, job->points);
    ff_tiling_arrange(&tiling, job->values.stride);
    ff_tiling_arrange(&tiling, job->coords.stride);
    ff_tiling_arrange(&tiling, job->d_coords.stride);
    for (int d = 0; d < job->ndim; d++) {
        job->axis[d].point_axis = ff_tiling_axis(&tiling, job->axis[d].point_axis);
        if (job->axis[d].point_axis == 0) args->moving_axis = d;
    }
}

static plan make_plan(const ff_pushpull_job *job) {
    const ff_pushpull_leaf *const *tables =
        ff_op_scatters(job->op) ? scatter_tables : gather_tables;
    const ff_pushpull_leaf *leaf =
        &tables[ff_variant_slot(job->real_bits, job->fits_32_bits)][ff_pushpull_slot(job)];
    const ff_kernel *kernel = leaf->kernel[kind_of(job)];
    plan p = {.kernel = kernel[kernel[source_of(job)] ? source_of(job) : FF_SOURCE_ANY],
              .args = {.job = *job}};
    /* Rows of 32 points fill a warp. Rows of 16 make a more compact tile, whose box is smaller. */
    const bool has_box = job->op == FF_OP_PUSH && leaf->has_box;
    set_tiling(&p.args, has_box ? ff_tiling_make(job->points, 4, FF_BOX_STEPS)
                                : ff_tiling_make(job->points, 5, 8));
    p.grid = (ff_grid){p.args.tiling.total, FF_MAX_GRID_ROWS,
                       has_box ? sizeof(ff_scatter_shared) : sizeof(ff_matrix)};
    if (job->d_affine.data) {
        const int64_t parts = ff_min(p.grid.columns, ff_min(MAX_PARTS, FF_MAX_GRID_COLUMNS));
        p.grid = (ff_grid){parts, ff_min(MAX_PARTS / parts, job->batch), sizeof(ff_gather_shared)};
    }
    return p;
}

static void skip_items(ff_operand *operand, int64_t items, int bits) {
    if (operand->data)
        operand->data = (char *)operand->data + items * operand->item_stride * (bits / 8);
}

/* The job's batch items from `first` on, and at most `count` of them. */
static ff_pushpull_job slice_batch(const ff_pushpull_job *job, int field_bits, int64_t first,
                                   int64_t count) {
    ff_pushpull_job slice = *job;
    slice.batch = ff_min(count, job->batch - first);
    skip_items(&slice.field, first, field_bits);
    skip_items(&slice.values, first, 8 * ff_type_bytes(job->values_type));
    skip_items(&slice.coords, first, job->coords_bits);
    skip_items(&slice.d_coords, first, job->coords_bits);
    skip_items(&slice.affine, first, job->affine_bits);
    skip_items(&slice.d_affine, first, job->affine_bits);
    return slice;
}

static ff_status run_points(const ff_context *ctx, const plan *p) {
    const ff_pushpull_job *job = &p->args.job;
    const int field_bits =
        p->args.pass.kind == FF_PASS_FIELD ? 8 * ff_type_bytes(job->field_type) : 64;
    ff_pushpull_args args = p->args;
    ff_grid grid = p->grid;
    for (int64_t first = 0; first < job->batch; first += p->grid.rows) {
        args.job = slice_batch(job, field_bits, first, p->grid.rows);
        grid.rows = args.job.batch;
        FF_TRY(ff_cuda_launch(ctx, p->kernel, grid, &args));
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

/* The widest digits whose sum cannot overflow, even if every tap lands on one voxel. */
static int digit_bits(const ff_pushpull_job *job) {
    int64_t contributions = job->points[0] * job->points[1] * job->points[2];
    for (int d = 0; d < job->ndim; d++) contributions *= job->axis[d].order + 1;
    int bits = FF_SUM_BITS;
    for (int64_t capacity = 1; capacity < contributions; capacity *= 2) bits--;
    return bits;
}

static ff_status clear_words(ff_context *ctx, const ff_pushpull_job *job) {
    const ff_clear_job words = {job->field.data, 8, {1, 1, field_elements(job)}, {0, 0, 1}};
    return ff_cuda_clear(ctx, &words);
}

/* Scatters with the passes of reproducible_sum.h, to a field of floats with this many bits. */
static ff_status scatter_reproducibly(ff_context *ctx, plan *p, int bits) {
    ff_pushpull_job *job = &p->args.job;
    ff_scatter_pass *pass = &p->args.pass;
    const ff_operand out = job->field;
    job->field = dense_field(job, ff_cuda_workspace_memory(ctx));
    FF_TRY(clear_words(ctx, job));
    *pass = (ff_scatter_pass){FF_PASS_EXPONENT, 0, digit_bits(job)};
    FF_TRY(run_points(ctx, p));
    const int kept_bits = job->real_bits == 32 ? 40 : 63;
    pass->kind = FF_PASS_DIGIT;
    for (; pass->digit * pass->digit_bits < kept_bits; pass->digit++) {
        FF_TRY(run_points(ctx, p));
        FF_TRY(ff_cuda_add_pass(ctx, &p->args, &out, bits));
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
static ff_status scatter_to_accumulators(ff_context *ctx, plan p, int64_t first, int64_t items) {
    ff_pushpull_job *job = &p.args.job;
    *job = slice_batch(job, 32, first, items);
    const ff_operand out = job->field;
    job->field = dense_field(job, job->accumulators.memory);
    p.args.pass.kind = FF_PASS_ACCUMULATOR;
    if (job->accumulators.job == 0) FF_TRY(clear_words(ctx, job));
    plan points = p;
    FF_TRY(ctx->deterministic ? scatter_reproducibly(ctx, &points, 64) : run_points(ctx, &points));
    return job->accumulators.job + 1 < job->accumulators.jobs
               ? FF_OK
               : ff_cuda_add_pass(ctx, &p.args, &out, 32);
}

static ff_status reserve_job(ff_context *ctx, const ff_pushpull_job *job) {
    if (job->d_affine.data) {
        const ff_grid grid = make_plan(job).grid;
        return ff_cuda_reserve(ctx, (size_t)(grid.columns * grid.rows) * sizeof(ff_matrix));
    }
    if (!ff_op_scatters(job->op) || !ctx->deterministic) return FF_OK;
    if (digit_bits(job) < 1)
        return FF_FAIL(FF_ERROR_SHAPE, "at: a deterministic CUDA scatter takes at most 2^%d taps",
                       FF_SUM_BITS - 1);
    return ff_cuda_reserve(ctx, (size_t)field_elements(job) * 8);
}

static ff_status run_job(ff_context *ctx, const ff_pushpull_job *job) {
    plan p = make_plan(job);
    if (job->d_affine.data) p.args.parts = ff_cuda_workspace_memory(ctx);
    if (!job->accumulators.memory)
        return ff_op_scatters(job->op) && ctx->deterministic
                   ? scatter_reproducibly(ctx, &p, job->real_bits)
                   : run_points(ctx, &p);
    for (int64_t first = 0, items = items_per_accumulation(job); first < job->batch; first += items)
        FF_TRY(scatter_to_accumulators(ctx, p, first, items));
    return FF_OK;
}

const ff_pushpull_driver ff_cuda_pushpull = {.reserve = reserve_job,
                                             .run = run_job,
                                             .accumulator_bytes = accumulator_bytes,
                                             .sums_batch = false};
