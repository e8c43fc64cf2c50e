/* resize: maps a job's axes and loops to the three axes of a tile, and launches its kernels. */
#include "lib-cuda/runtime/workspace.h"
#include "plan.h"

static const ff_resize_leaf *const tables[] = {FF_RESIZE_VARIANTS(FF_LIST_TABLE, ff_resize_leaves)};

static int64_t count_of(const ff_resize_job *job, bool of_in) {
    double count = (double)job->loop[0].size * (double)job->loop[1].size;
    for (int d = 0; d < FF_MAX_DIM; d++)
        count *= (double)(of_in ? ff_resize_in_size(job, d) : ff_resize_out_size(job, d));
    return (int64_t)fmin(count, 0x1p62);
}

/* The totals of the antialiased axes are kept only if they are smaller than the larger array. */
static size_t workspace_bytes(const ff_resize_job *job) {
    int64_t totals = 0;
    for (int d = 0; d < FF_MAX_DIM; d++) totals += job->axis[d].antialias ? job->axis[d].m : 0;
    const int64_t bytes = totals * (job->real_bits / 8);
    const bool is_small = bytes / ff_type_bytes(job->in_type) < count_of(job, true) ||
                          bytes / ff_type_bytes(job->out_type) < count_of(job, false);
    return is_small ? (size_t)bytes : 0;
}

static bool has_inner_loop(const ff_resize_job *job) {
    const ff_resize_loop *loop = &job->loop[1];
    const ff_resize_axis *axis = &job->axis[FF_MAX_DIM - 1];
    if (count_of(job, true) > count_of(job, false) && loop->in_stride && axis->in_stride)
        return ff_abs(loop->in_stride) < ff_abs(axis->in_stride);
    return ff_abs(loop->out_stride) < ff_abs(axis->out_stride);
}

static ff_resize_matrix matrix_of_axis(const ff_resize_job *job, int d) {
    return (ff_resize_matrix){
        .map = job->axis[d], .transposes = job->transposes, .size = ff_resize_out_size(job, d)};
}

static ff_resize_matrix matrix_of_loop(ff_resize_loop loop) {
    ff_resize_axis map = {.n = loop.size, .m = loop.size, .step = 1, .den = 1, .scale = 1};
    map.in_stride = loop.in_stride;
    map.out_stride = loop.out_stride;
    return (ff_resize_matrix){.map = map, .size = loop.size};
}

/* Loops take the place of missing axes: axis 1 in 2-D, and axes 0 and 1 in 1-D. */
static void assign_axes(ff_resize_args *args, const ff_resize_job *job) {
    const ff_resize_loop once = {1, 0, 0};
    const ff_resize_loop loops[] = {job->loop[1], job->loop[0], once, once, once};
    const ff_resize_loop *next = loops;
    args->inner = job->loop[1].size > 1 && has_inner_loop(job) ? *next++ : once;
    args->skips_axis_1 = job->ndim < 3;
    args->axis[0] = job->ndim > 1 ? matrix_of_axis(job, 3 - job->ndim) : matrix_of_loop(*next++);
    args->axis[1] = job->ndim > 2 ? matrix_of_axis(job, 1) : matrix_of_loop(*next++);
    args->axis[2] = matrix_of_axis(job, 2);
    args->outer[1] = next[0];
    args->outer[0] = next[1];
}

/* An identity keeps the sign of a zero, since it has no empty sums. */
static float zero_of(const ff_resize_job *job) {
    for (int d = 0; d < FF_MAX_DIM; d++) {
        const ff_resize_axis *axis = &job->axis[d];
        if (axis->n != axis->m || axis->shift != 0 || (axis->scale != 1 && axis->m > 1)) return 0;
    }
    return -0.0F;
}

static ff_status find_totals(ff_context *ctx, const ff_resize_leaf *leaf, ff_resize_args *args,
                             int real_bytes) {
    char *memory = ff_cuda_workspace_memory(ctx);
    int64_t most = 0;
    for (int d = 0; d < FF_MAX_DIM; d++) {
        ff_resize_matrix *axis = &args->axis[d];
        if (!axis->map.antialias) continue;
        axis->totals = memory;
        memory += axis->map.m * real_bytes;
        most = ff_max(most, axis->map.m);
    }
    const ff_grid grid = {ff_ceil_div(most, FF_BLOCK_WARPS), FF_MAX_DIM, 0};
    return ff_cuda_launch(ctx, leaf->totals, grid, args);
}

static ff_status reserve_job(ff_context *ctx, const ff_resize_job *job) {
    const size_t bytes = workspace_bytes(job);
    return bytes ? ff_cuda_reserve(ctx, bytes) : FF_OK;
}

static ff_status run_job(ff_context *ctx, const ff_resize_job *job) {
    ff_resize_args args = {.in = job->in,
                           .out = job->out,
                           .in_type = job->in_type,
                           .out_type = job->out_type,
                           .mode = job->mode,
                           .zero = zero_of(job)};
    assign_axes(&args, job);
    bool is_narrow = FF_INDEX32 && job->fits_32_bits;
    /* The positions of a restrict span three times its samples. */
    for (int d = 0; d < FF_MAX_DIM; d++) is_narrow &= args.axis[d].map.m < 1 << 29;
    ff_resize_choose_tiles(&args, job, is_narrow ? 4 : 8);

    const ff_resize_leaf *leaf =
        &tables[ff_variant_slot(job->real_bits, is_narrow)][ff_resize_slot(job, job->ndim)];
    if (workspace_bytes(job)) FF_TRY(find_totals(ctx, leaf, &args, job->real_bits / 8));
    const ff_grid grid = {args.tiles, 1, (size_t)args.bytes};
    return ff_cuda_launch(ctx, job->copies ? leaf->copy : leaf->resample, grid, &args);
}

const ff_resize_driver ff_cuda_resize = {.reserve = reserve_job, .run = run_job};
