/* filter: gives each pass its weights, and launches its kernels. */
#include "lib-cuda/runtime/workspace.h"
#include "plan.h"

static const ff_filter_kernels *kernels_of(const ff_filter_pass *pass) {
    return pass->real_bytes == 4 ? ff_filter_f32_i64_cuda : ff_filter_f64_i64_cuda;
}

/* Rounds a weight into an FF_WEIGHTS, and returns whether it is 0 there. */
static bool set_weight(void *weights, int real_bytes, int64_t t, double weight) {
    if (real_bytes == 8) return (((double *)weights)[t] = weight) == 0;
    return (((float *)weights)[t] = (float)weight) == 0;
}

static double weight_of(const ff_filter_dim *dim, int64_t t) {
    if (!dim->axis) return 1;
    return ff_filter_weight(dim->axis, dim->axis->transposes ? dim->count - 1 - t : t);
}

static ff_status run_fused(ff_context *ctx, const ff_filter_pass *pass) {
    ff_filter_fused_args args = {0};
    ff_filter_tile_fused(&args, pass);
    for (int d = FF_X; d <= FF_Z; d++) {
        /* The ring has its last tap first, and then takes them in pairs. */
        const int64_t count = args.dim[d].count, first = d * FF_FUSED_WEIGHTS + FF_FIRST_WEIGHT;
        args.has_zeros[d] = (count - 1) % (d == FF_Z ? 2 : FF_TAP_GROUP) != 0;
        for (int64_t t = 0; t < count; t++)
            args.has_zeros[d] |= set_weight(&args.weights, pass->real_bytes, first + t,
                                            weight_of(&args.dim[d], d == FF_Z ? count - 1 - t : t));
    }
    const ff_filter_kernels *kernels = kernels_of(pass);
    const ff_grid grid = {args.total, 1, (size_t)args.shared_bytes};
    return ff_cuda_launch(ctx, args.dim[FF_Z].axis ? kernels->fused_volume : kernels->fused_plane,
                          grid, &args);
}

static ff_status launch_lines(ff_context *ctx, ff_kernel kernel, const ff_filter_line_args *args) {
    const ff_grid grid = {args->total, 1, (size_t)args->shared_bytes};
    return ff_cuda_launch(ctx, kernel, grid, args);
}

/* Kernels write the weights, since a copy from the host would wait, or outlive its source. */
static ff_status store_weights(ff_context *ctx, const ff_filter_pass *pass, char *memory) {
    const ff_filter_dim *dim = &pass->dim[pass->along];
    const int64_t most = FF_PARAMETER_WEIGHT_BYTES / pass->real_bytes;
    for (int64_t tap = 0; tap < dim->count; tap += most) {
        ff_filter_store_args args = {.to = memory + tap * pass->real_bytes,
                                     .count = ff_min(most, dim->count - tap)};
        for (int64_t t = 0; t < args.count; t++)
            set_weight(&args.weights, pass->real_bytes, t, weight_of(dim, tap + t));
        FF_TRY(
            ff_cuda_launch(ctx, kernels_of(pass)->store_weights, ff_grid_for(args.count), &args));
    }
    return FF_OK;
}

static ff_status run_taps(ff_context *ctx, const ff_filter_pass *pass, char *scratch) {
    ff_filter_line_args args = {0};
    ff_filter_tile_lines(&args, pass);
    if (args.dim.count * pass->real_bytes > FF_PARAMETER_WEIGHT_BYTES) {
        FF_TRY(store_weights(ctx, pass, scratch));
        args.stored_weights = scratch;
    }
    for (int64_t t = 0; !args.stored_weights && t < args.dim.count; t++)
        set_weight(&args.weights, pass->real_bytes, t, weight_of(&args.dim, t));
    return launch_lines(ctx, kernels_of(pass)->line_taps, &args);
}

/* Makes a pass read the level of the pyramid that it has just written. */
static void read_level(ff_filter_pass *pass, const ff_filter_pyramid *level) {
    int64_t stride = level->line_stride;
    for (int d = 0; d < FF_FILTER_DIMS; d++) {
        ff_filter_dim *dim = &pass->dim[d];
        if (d == pass->along) {
            *dim = (ff_filter_dim){
                .n = level->groups, .size = level->groups, .in_stride = level->stride, .count = 1};
        } else {
            dim->in_stride = stride;
            stride *= dim->size;
        }
    }
    pass->arrays.in = level->data;
    pass->arrays.in_type = pass->real_bytes == 4 ? FF_FLOAT32 : FF_FLOAT64;
}

static ff_status build_pyramid(ff_context *ctx, ff_filter_pass pass, ff_filter_pyramid level,
                               int levels) {
    const int fan_in = FF_LINE_RESULTS(pass.real_bytes);
    for (int i = 0; i < levels; i++) {
        pass.dim[pass.along].size = level.groups * fan_in;
        pass.dim[pass.along].count = 1;
        ff_filter_line_args args = {.pyramid = level};
        ff_filter_tile_lines(&args, &pass);
        FF_TRY(launch_lines(ctx, kernels_of(&pass)->sum_groups, &args));
        read_level(&pass, &level);
        level.data += level.groups * level.stride;
        level.groups /= fan_in;
    }
    return FF_OK;
}

static ff_status run_box(ff_context *ctx, const ff_filter_pass *pass, char *scratch) {
    ff_filter_line_args args = {0};
    ff_filter_tile_lines(&args, pass);
    const ff_filter_axis *axis = args.dim.axis;
    for (int r = 0, used = 0; r < FF_FILTER_RUNS; r++) {
        const ff_filter_run run = axis->run[axis->transposes ? FF_FILTER_RUNS - 1 - r : r];
        if (run.count == 0) continue;
        args.run_count[used] = run.count;
        set_weight(&args.weights, pass->real_bytes, used++, run.weight);
    }
    int64_t groups = 0;
    const int levels = ff_filter_pyramid_levels(&args, pass->real_bytes, &groups);
    const bool is_interleaved = args.lines.interleaved >= FF_WARP_THREADS / 2;
    args.pyramid = (ff_filter_pyramid){scratch, (is_interleaved ? 1 : groups) * pass->real_bytes,
                                       (is_interleaved ? args.lines.total : 1) * pass->real_bytes,
                                       (args.dim.size + args.dim.count - 1) /
                                           FF_LINE_RESULTS(pass->real_bytes)};
    FF_TRY(build_pyramid(ctx, *pass, args.pyramid, levels));
    const ff_filter_kernels *kernels = kernels_of(pass);
    return launch_lines(ctx, levels > 0 ? kernels->line_long_box : kernels->line_box, &args);
}

static ff_status fold_edges(ff_context *ctx, const ff_filter_pass *pass, int along) {
    const ff_filter_dim *dim = &pass->dim[along];
    const bool replicates = dim->axis->bound == FF_BOUND_REPLICATE;
    ff_filter_fold_args args = {.data = pass->arrays.out - dim->axis->first * dim->out_stride,
                                .axis = *dim->axis,
                                .lines = ff_filter_lines_along(pass, along),
                                .head = replicates ? 1 : 1 - dim->axis->first,
                                .edges = ff_min(dim->n, replicates ? 2 : dim->count + 1)};
    args.axis.out_stride = dim->out_stride;
    return ff_cuda_launch(ctx, kernels_of(pass)->fold_edges,
                          ff_grid_for(args.lines.total * args.edges), &args);
}

static ff_status run_pass(ff_context *ctx, const ff_filter_pass *pass, char *scratch) {
    const bool is_box = ff_filter_sums_runs(&pass->dim[pass->along], pass->real_bytes);
    FF_TRY(pass->is_fused ? run_fused(ctx, pass)
           : is_box       ? run_box(ctx, pass, scratch)
                          : run_taps(ctx, pass, scratch));
    for (int d = 0; d < FF_FILTER_DIMS; d++)
        if (pass->dim[d].size > pass->dim[d].n) FF_TRY(fold_edges(ctx, pass, d));
    return FF_OK;
}

static ff_status reserve_job(ff_context *ctx, const ff_filter_job *job) {
    ff_filter_plan plan;
    ff_filter_plan_passes(&plan, job);
    return plan.bytes ? ff_cuda_reserve(ctx, (size_t)plan.bytes) : FF_OK;
}

static ff_status run_job(ff_context *ctx, const ff_filter_job *job) {
    ff_filter_plan plan;
    ff_filter_plan_passes(&plan, job);
    char *workspace = plan.bytes ? ff_cuda_workspace_memory(ctx) : NULL;
    ff_filter_place_arrays(&plan, workspace);
    for (int p = 0; p < plan.count; p++)
        FF_TRY(run_pass(ctx, &plan.pass[p], workspace ? workspace + plan.scratch_offset : NULL));
    return FF_OK;
}

const ff_filter_driver ff_cuda_filter = {.reserve = reserve_job, .run = run_job};
