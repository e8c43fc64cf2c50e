/* pushpull: choosing a job's kernel, tiling and grid. */
#include "choice.h"

/* d_affine is reduced from at most this many partial sums at once, on any GPU. */
#define MAX_PARTS 2048

static const ff_pushpull_leaf *const general_leaves[] = {
    FF_PUSHPULL_VARIANTS(FF_LIST_TABLE, ff_general_leaves)};
static const ff_fast_kernel *const fast_gathers[] = {
    FF_PUSHPULL_VARIANTS(FF_LIST_TABLE, ff_fast_gathers)};
static const ff_fast_kernel *const fast_scatters[] = {
    FF_PUSHPULL_VARIANTS(FF_LIST_TABLE, ff_fast_scatters)};

static bool sets_floats(const ff_pushpull_job *job) {
    return job->values_type == FF_FLOAT32 && !job->adds;
}

static ff_source source_of(const ff_pushpull_job *job) {
    if (job->coords_bits == 64 || !sets_floats(job)) return FF_SOURCE_ANY;
    if (!job->coords.data) return FF_SOURCE_AFFINE;
    return job->affine.data ? FF_SOURCE_BOTH : FF_SOURCE_DENSE;
}

static ff_kind kind_of(const ff_pushpull_job *job) {
    if (job->op == FF_OP_LABELS) return FF_KIND_LABELS;
    const int first = ff_op_scatters(job->op) ? FF_KIND_PUSH : FF_KIND_PULL;
    return (ff_kind)(first + ff_op_derivative(job->op));
}

static bool takes(const ff_fast_kernel *fast, const ff_pushpull_job *job, ff_kind kind) {
    bool matches = fast->kind == kind && fast->leaf.ndim == job->ndim &&
                   (fast->source == FF_SOURCE_ANY || fast->source == source_of(job)) &&
                   (fast->leaf.bound == FF_BOUND_ANY || !job->normalised);
    for (int d = 0; matches && d < job->ndim; d++)
        matches = job->axis[d].order == fast->leaf.order &&
                  job->axis[d].bound == ff_leaf_bound(fast->leaf, job->axis[d].bound);
    return matches;
}

/* Whether indices fit in an int, and so does the number of tiles, which have 16 points or more. */
static bool has_small_indices(const ff_pushpull_job *job) {
    int64_t largest = ff_max(job->points[0], ff_max(job->points[1], job->points[2]));
    for (int d = 0; d < job->ndim; d++)
        largest = ff_max(largest, ff_max(job->axis[d].size, job->axis[d].origin));
    return largest < FF_MAX_FAST_INDEX &&
           job->points[0] * job->points[1] * job->points[2] / 16 < INT32_MAX;
}

/* Returns NULL if the job needs a general kernel. */
static const ff_fast_kernel *find_fast_kernel(const ff_pushpull_job *job, ff_kind kind) {
    const bool is_to_coords = job->d_coords.data || job->d_affine.data;
    if (job->absolute || (is_to_coords && job->coords_bits == 64) || !has_small_indices(job))
        return NULL;
    if (kind == FF_KIND_PULL && ff_is_compact(job->field_type)) kind = FF_KIND_COMPACT;
    const ff_fast_kernel *const *lists = ff_op_scatters(job->op) ? fast_scatters : fast_gathers;
    const ff_fast_kernel *fast = lists[ff_variant_slot(job->real_bits, job->fits_32_bits)];
    while (fast->kernel && !takes(fast, job, kind)) fast++;
    return fast->kernel ? fast : NULL;
}

static ff_reciprocal reciprocal(int64_t divisor) {
    uint32_t shift = 31;
    while ((INT64_C(1) << (shift - 31)) < divisor) shift++;
    return (ff_reciprocal){(uint32_t)ff_ceil_div(INT64_C(1) << shift, divisor), shift};
}

static ff_fast_plan make_fast_plan(const ff_pushpull_job *job, const ff_tiling *tiling,
                                   ff_source source) {
    const int step = ff_tile_step(tiling);
    ff_fast_plan plan = {.step = step,
                         .coords_step = step * job->coords.stride[0],
                         .values_step = step * job->values.stride[0],
                         .d_coords_step = step * job->d_coords.stride[0],
                         .per_tiles = {reciprocal(tiling->tiles[1]), reciprocal(tiling->tiles[2])},
                         .field_bytes = ff_type_bytes(job->field_type),
                         .value_bytes = ff_type_bytes(job->values_type),
                         .coordinate_bytes = job->coords_bits / 8,
                         .normalises = job->normalised,
                         .fill = (float)job->fill,
                         .has_values = job->values.data != NULL,
                         .sets_floats = sets_floats(job)};
    for (int d = 0; d < job->ndim; d++) {
        const ff_field_axis *axis = &job->axis[d];
        const double radius = axis->high / 2 - axis->low / 2;
        const double error = 0x1p-12 + 0x1p-21 * radius; /* of an affine, and of the test itself */
        plan.index_step[d] = axis->point_axis == 0 ? step : 0;
        plan.interior[d] = (unsigned)ff_max(
            axis->size - axis->order - 2 * ff_interior_spare(source, axis->order), 0);
        plan.coords_offset[d] = axis->component * job->coords.channel_stride;
        plan.d_coords_offset[d] = axis->component * job->d_coords.channel_stride;
        plan.units[d].scale = (float)axis->scale;
        plan.units[d].shift = (float)axis->shift;
        plan.view[d].centre = (float)(axis->size - 1) / 2;
        plan.view[d].kept = job->drops ? (float)(radius - error) : INFINITY;
        plan.view[d].dropped = job->wraps ? INFINITY : (float)(radius + error);
    }
    for (int d = 1; d < job->ndim; d++) {
        plan.coords_offset[d] -= plan.coords_offset[0];
        plan.d_coords_offset[d] -= plan.d_coords_offset[0];
    }
    return plan;
}

static ff_pushpull_args make_args(const ff_pushpull_job *unsorted, ff_tiling tiling) {
    ff_pushpull_args args = {.job = *unsorted, .tiling = tiling};
    ff_pushpull_job *job = &args.job;
    ff_tiling_arrange(&tiling, job->points);
    ff_tiling_arrange(&tiling, job->values.stride);
    ff_tiling_arrange(&tiling, job->coords.stride);
    ff_tiling_arrange(&tiling, job->d_coords.stride);
    for (int d = 0; d < job->ndim; d++)
        job->axis[d].point_axis = ff_tiling_axis(&tiling, job->axis[d].point_axis);
    if (ff_op_scatters(job->op)) args.target = job->field;
    return args;
}

static size_t shared_bytes(const ff_pushpull_job *job, const ff_fast_kernel *fast) {
    if (!fast) return job->d_affine.data ? sizeof(ff_general_shared) : sizeof(ff_matrix);
    const bool has_box = ff_op_scatters(job->op) && fast->leaf.order > 0;
    return has_box ? FF_MAX_SHARED_BYTES : sizeof(ff_affine_shared);
}

/* More steps spread the cost of a thread's start, but leave fewer tiles to share out evenly. */
static int most_steps(const ff_pushpull_job *job) {
    if (ff_op_scatters(job->op)) return FF_BOX_STEPS;
    const int64_t blocks = job->points[0] * job->points[1] * job->points[2] / FF_BLOCK_THREADS;
    return blocks / 16 >= 4 * FF_MIN_TILES ? 16 : 8;
}

static ff_pushpull_launch make_launch(const ff_pushpull_job *job, const ff_fast_kernel *fast) {
    const ff_pushpull_leaf *leaf =
        &general_leaves[ff_variant_slot(job->real_bits, job->fits_32_bits)][ff_pushpull_slot(job)];
    /* Compact tiles have smaller boxes, and fewer warps at the faces of the field. */
    const ff_tiling tiling =
        ff_tiling_make(job->points, job->points[0] > 1 ? 4 : 5, most_steps(job));
    ff_pushpull_launch launch = {fast ? fast->kernel : leaf->kernel[kind_of(job)],
                                 {tiling.total, FF_MAX_GRID_ROWS, shared_bytes(job, fast)},
                                 make_args(job, tiling)};
    if (fast) launch.args.fast = make_fast_plan(&launch.args.job, &tiling, fast->source);
    if (job->d_affine.data) {
        launch.grid.columns = ff_min(tiling.total, ff_min(MAX_PARTS, FF_MAX_GRID_COLUMNS));
        launch.grid.rows = ff_min(MAX_PARTS / launch.grid.columns, job->batch);
    }
    return launch;
}

ff_pushpull_launch ff_pushpull_choose(const ff_pushpull_job *job) {
    return make_launch(job, find_fast_kernel(job, kind_of(job)));
}

bool ff_pushpull_choose_fused(const ff_pushpull_job *scatter, const ff_pushpull_job *gather,
                              ff_pushpull_launch *launch) {
    bool agree = scatter->op == FF_OP_PUSH && scatter->batch == gather->batch &&
                 scatter->values.item_stride == gather->values.item_stride &&
                 scatter->coords.item_stride == gather->coords.item_stride &&
                 scatter->affine.item_stride == gather->affine.item_stride;
    for (int a = 0; a < 3; a++)
        agree &= scatter->points[a] == gather->points[a] &&
                 scatter->values.stride[a] == gather->values.stride[a] &&
                 scatter->coords.stride[a] == gather->coords.stride[a] &&
                 scatter->axis[a].component == gather->axis[a].component &&
                 scatter->axis[a].point_axis == gather->axis[a].point_axis;
    ff_pushpull_job both = *scatter;
    both.d_coords = gather->d_coords;
    both.d_affine = gather->d_affine;
    both.adds = gather->adds;
    both.fits_32_bits &= gather->fits_32_bits;
    const ff_fast_kernel *fast = agree ? find_fast_kernel(&both, FF_KIND_BACKWARD) : NULL;
    if (!fast) return false;
    *launch = make_launch(&both, fast);
    launch->args.job.field = gather->field;
    return true;
}
