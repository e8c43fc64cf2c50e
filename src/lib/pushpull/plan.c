#include "plan.h"

#include "lib/core/clear.h"

/* Rows of a grid that are shorter than this are merged, to fill vectors and warps. */
#define SHORT_ROW 32

_Static_assert(FF_ROLES <= FF_LOOP_ARRAYS, "a loop has a stride for every role");

static ff_operand *operand_of(ff_pushpull_job *job, int role) {
    ff_operand *const operands[FF_ROLES] = {&job->field,  &job->values,   &job->coords,
                                            &job->affine, &job->d_coords, &job->d_affine};
    return operands[role];
}

/* The bits of an integer, rounded and saturated as a compact one is. */
static uint64_t nearest_label(ff_type type, double x) {
    const int size_bits = 8 * ff_type_bytes(type) - ff_is_signed_integer(type);
    const double end = ldexp(1, size_bits);
    x = isnan(x) ? 0 : fmax(rint(x), ff_is_signed_integer(type) ? -end : 0);
    return x >= end ? UINT64_MAX >> (64 - size_bits) : x < 0 ? (uint64_t)(int64_t)x : (uint64_t)x;
}

static void describe_options(ff_pushpull_job *job, const ff_pushpull_step *step) {
    const ff_sampling *sampling = step->sampling;
    job->op = step->op;
    job->drops = sampling->extrapolate != FF_EXTRAPOLATE_ALWAYS;
    job->wraps = sampling->extrapolate == FF_EXTRAPOLATE_WRAP;
    job->normalised = step->at->units != FF_UNITS_VOXELS;
    for (int d = 0; d < job->ndim; d++)
        if (sampling->order[d] == 0) job->ties = sampling->ties;
    job->absolute = sampling->abs && (step->op == FF_OP_GRAD || step->op == FF_OP_GRAD_TO_FIELD);
    job->negate = ff_op_scatters(step->op) && sampling->mode == FF_MODE_SUBTRACT;
    job->fill = step->op == FF_OP_PULL && !step->is_backward ? sampling->fill : 0;
    if (step->op == FF_OP_LABELS)
        job->fill_label = nearest_label(step->array[FF_FIELD]->type, sampling->fill);
}

/* Everything about the arrays but their batch and point axes. */
static void describe_arrays(ff_pushpull_job *job, const ff_pushpull_step *step) {
    job->field_type = step->array[FF_FIELD]->type;
    job->values_type = step->array[step->array[FF_VALUES]->tensor ? FF_VALUES : FF_FIELD]->type;
    job->real_bits = job->field_type == FF_FLOAT64 ? 64 : 32;
    job->coords_bits = step->array[FF_COORDS]->bits;
    job->affine_bits = step->array[FF_AFFINE]->bits;
    job->fits_32_bits = true;
    for (int role = 0; role < FF_ROLES; role++) {
        const ff_array *array = step->array[role];
        if (!array->tensor) continue;
        const bool has_terms = role == FF_AFFINE || role == FF_D_AFFINE ||
                               (role == FF_VALUES && ff_op_values_derivative(step->op) > 0);
        ff_operand *operand = operand_of(job, role);
        operand->data = array->data;
        operand->channels = ff_size(array, has_terms ? 2 : 1);
        operand->channel_stride = ff_stride(array, has_terms ? 2 : 1);
        operand->term_stride = has_terms ? ff_stride(array, 1) : 0;
        job->fits_32_bits &= array->fits_32_bits;
    }
}

/* A stride as a sort key: broadcast axes and axes of size 1 go outermost. */
static int64_t stride_rank(int64_t stride) {
    return stride ? ff_abs(stride) : FF_MAX_ELEMENTS;
}

static void set_field_of_view(ff_field_axis *axis, const ff_sampling *sampling) {
    const double margins[] = {INFINITY, sampling->margin, 0.5 + sampling->margin, 0.5, 0};
    axis->low = -margins[sampling->extrapolate];
    axis->high = (double)(axis->size - 1) + margins[sampling->extrapolate];
    if (sampling->extrapolate == FF_EXTRAPOLATE_VOXELS) axis->high = nextafter(axis->high, 0);
}

static void set_units(ff_field_axis *axis, int64_t units) {
    axis->scale =
        units == FF_UNITS_VOXELS ? 1 : (double)(axis->size - (units == FF_UNITS_CENTERS)) / 2;
    axis->shift = units == FF_UNITS_EDGES ? -0.5 : 0;
}

/* Sorts the field's axes by stride, the smallest last. */
static void describe_field_axes(ff_pushpull_job *job, const ff_pushpull_step *step) {
    const ff_sampling *sampling = step->sampling;
    for (int component = 0; component < job->ndim; component++) {
        const int back = job->ndim + 1 - component;
        const int64_t size = ff_size(step->array[FF_FIELD], back);
        const int64_t stride = ff_stride(step->array[FF_FIELD], back);
        int d = component;
        for (; d > 0 && stride_rank(job->field.stride[d - 1]) < stride_rank(stride); d--) {
            job->axis[d] = job->axis[d - 1];
            job->field.stride[d] = job->field.stride[d - 1];
        }
        job->field.stride[d] = stride;
        job->axis[d] = (ff_field_axis){.size = size,
                                       .order = sampling->order[component],
                                       .bound = sampling->bound[component],
                                       .component = component,
                                       .point_axis = -1};
        set_field_of_view(&job->axis[d], sampling);
        set_units(&job->axis[d], step->at->units);
    }
}

static ff_loop point_loop(const ff_pushpull_step *step, const ff_pushpull_layout *layout,
                          int back) {
    ff_loop loop = {.size = ff_pushpull_point_size(step, layout, back)};
    static const int roles[] = {FF_VALUES, FF_COORDS, FF_D_COORDS};
    for (int i = 0; i < 3; i++) {
        const int tail = layout->core_rank[roles[i]] - layout->point_rank;
        loop.stride[roles[i]] = ff_stride(step->array[roles[i]], tail + back);
    }
    loop.rank = ff_abs(loop.stride[FF_VALUES]) + ff_abs(loop.stride[FF_COORDS]);
    return loop;
}

static ff_loop batch_loop(const ff_pushpull_step *step, const ff_pushpull_layout *layout,
                          int back) {
    ff_loop loop = {.size = ff_pushpull_batch_size(step, layout, back)};
    for (int role = 0; role < FF_ROLES; role++) {
        loop.stride[role] = ff_stride(step->array[role], layout->core_rank[role] + back);
        loop.rank += ff_abs(loop.stride[role]);
    }
    return loop;
}

/* Whether every iteration of the loop adds to the same elements of an output. */
static bool sums_into(const ff_pushpull_step *step, const ff_loop *loop, int role) {
    return step->array[role]->is_output && loop->size != 1 && loop->stride[role] == 0;
}

static bool sums_gather(const ff_pushpull_step *step, const ff_loop *loop) {
    return sums_into(step, loop, FF_VALUES) || sums_into(step, loop, FF_D_COORDS);
}

static void set_point_axis(ff_pushpull_job *job, int a, const ff_loop *loop) {
    job->points[a] = loop->size;
    job->values.stride[a] = loop->stride[FF_VALUES];
    job->coords.stride[a] = loop->stride[FF_COORDS];
    job->d_coords.stride[a] = loop->stride[FF_D_COORDS];
}

/* With a displacement or an affine alone, each point axis belongs to an axis of the field. */
static void describe_indexed_points(ff_pushpull_job *job, const ff_pushpull_step *step,
                                    const ff_pushpull_layout *layout) {
    ff_loop loops[FF_MAX_DIM];
    for (int d = 0; d < job->ndim; d++) {
        loops[d] = point_loop(step, layout, job->ndim - job->axis[d].component);
        if (loops[d].size == 1) loops[d].rank = INT64_MAX;
    }
    job->points[0] = job->points[1] = 1;
    for (int d = 0; d < job->ndim; d++) {
        int a = 2;
        for (int e = 0; e < job->ndim; e++)
            a -= loops[e].rank < loops[d].rank || (loops[e].rank == loops[d].rank && e > d);
        job->axis[d].point_axis = a;
        set_point_axis(job, a, &loops[d]);
    }
}

/* The point axes of a grid need not match the field's. They are merged only where necessary, since
 * points that are close along every axis tend to be close in the field. */
static void describe_grid_points(ff_pushpull_job *job, ff_loops *points, ff_loops *outer) {
    for (int i = points->count - 1; i > 0; i--)
        if (i == points->count - 1 && points->at[i].size < SHORT_ROW) ff_loops_join(points, i);
    for (int i = 1; i < points->count && points->count > 3;) i += !ff_loops_join(points, i);
    for (int a = 2; a >= 0; a--) {
        const ff_loop loop = ff_loops_take(points, points->count - 1);
        set_point_axis(job, a, &loop);
    }
    for (int i = 0; i < points->count; i++) ff_loops_add(outer, &points->at[i]);
}

/* The job's batch axis is the longest outer loop that its back end supports. */
static void describe_batch(ff_pushpull_job *job, const ff_pushpull_step *step, ff_loops *outer,
                           bool may_sum) {
    ff_loops_join_all(outer);
    int best = -1;
    for (int i = 0; i < outer->count; i++) {
        bool sums = false;
        for (int role = 0; role < FF_ROLES; role++) sums |= sums_into(step, &outer->at[i], role);
        if ((may_sum || !sums) && (best < 0 || outer->at[i].size > outer->at[best].size)) best = i;
    }
    const ff_loop loop = ff_loops_take(outer, best);
    job->batch = loop.size;
    for (int role = 0; role < FF_ROLES; role++)
        operand_of(job, role)->item_stride = loop.stride[role];
}

static ff_status describe_loops(ff_pushpull_plan *plan, const ff_call *call,
                                const ff_pushpull_layout *layout) {
    const ff_pushpull_step *step = plan->step;
    ff_pushpull_job *job = &plan->job;
    FF_SCOPED(ff_loops_release) ff_loops points = {0};
    FF_TRY(ff_loops_reserve(&points, call->ctx, layout->batch_rank + layout->point_rank));
    FF_TRY(ff_loops_reserve(&plan->outer, call->ctx, layout->batch_rank + layout->point_rank));

    for (int back = layout->batch_rank; back > 0; back--) {
        const ff_loop loop = batch_loop(step, layout, back);
        const bool only_moves_points = step->at->grid && !loop.stride[FF_FIELD] &&
                                       !loop.stride[FF_AFFINE] && !loop.stride[FF_D_AFFINE] &&
                                       !sums_gather(step, &loop);
        job->adds |= sums_gather(step, &loop);
        ff_loops_add(only_moves_points ? &points : &plan->outer, &loop);
    }
    if (step->at->grid) {
        for (int back = layout->point_rank; back > 0; back--) {
            const ff_loop loop = point_loop(step, layout, back);
            ff_loops_add(&points, &loop);
        }
        describe_grid_points(job, &points, &plan->outer);
    } else {
        describe_indexed_points(job, step, layout);
    }
    describe_batch(job, step, &plan->outer, FF_DRIVER(call, pushpull)->sums_batch);
    return FF_OK;
}

ff_status ff_pushpull_prepare(ff_pushpull_plan *plan, const ff_call *call,
                              const ff_pushpull_step *step) {
    ff_pushpull_layout layout;
    FF_TRY(ff_pushpull_check(step, &layout));
    ff_pushpull_job *job = &plan->job;
    plan->step = step;
    job->ndim = layout.ndim;
    describe_options(job, step);
    describe_arrays(job, step);
    describe_field_axes(job, step);
    FF_TRY(describe_loops(plan, call, &layout));

    const int64_t points = job->batch * job->points[0] * job->points[1] * job->points[2];
    job->fits_32_bits &= points < INT32_MAX;
    for (int a = 0; a < 3; a++) job->fits_32_bits &= job->points[a] < INT32_MAX / 4;
    plan->is_empty = points == 0 || job->field.channels == 0 || ff_loops_total(&plan->outer) == 0;
    return plan->is_empty ? FF_OK : FF_DRIVER(call, pushpull)->reserve(call->ctx, job);
}

/* An iteration of the outer loops, split in two: which set of fields it adds to, and its index
 * among the `jobs` iterations that add to that set. */
typedef struct {
    int64_t fields, job, jobs;
} outer_index;

static outer_index split_iteration(const ff_loops *outer, int64_t iteration) {
    outer_index index = {0, 0, 1};
    int64_t field_count = 1;
    for (int i = outer->count - 1; i >= 0; iteration /= outer->at[i--].size) {
        const bool sums = outer->at[i].stride[FF_FIELD] == 0;
        int64_t *count = sums ? &index.jobs : &field_count;
        *(sums ? &index.job : &index.fields) += iteration % outer->at[i].size * *count;
        *count *= outer->at[i].size;
    }
    return index;
}

size_t ff_pushpull_accumulator_bytes(ff_pushpull_plan *plan, const ff_call *call, int64_t runs) {
    ff_pushpull_job *job = &plan->job;
    if (plan->is_empty || !ff_op_scatters(job->op) || job->real_bits == 64) return 0;
    const outer_index last = split_iteration(&plan->outer, ff_loops_total(&plan->outer) - 1);
    const int64_t points = (job->field.item_stride ? 1 : job->batch) * job->points[0] *
                           job->points[1] * job->points[2];
    job->accumulators.jobs = runs * last.jobs;
    job->accumulators.points =
        (int64_t)fmin((double)job->accumulators.jobs * (double)points, FF_MAX_ELEMENTS);
    if (job->accumulators.points <= FF_SAFE_SUM_POINTS) return 0;
    const ff_pushpull_driver *driver = FF_DRIVER(call, pushpull);
    plan->accumulator_pitch = driver->accumulator_bytes(call->ctx, job);
    job->sets_field = plan->accumulator_pitch && driver->accumulates_all &&
                      plan->step->sampling->mode == FF_MODE_SET;
    return plan->accumulator_pitch * (job->accumulators.jobs > 1 ? (size_t)last.fields + 1 : 1);
}

static void select_accumulators(ff_pushpull_plan *plan, int64_t iteration) {
    const outer_index index = split_iteration(&plan->outer, iteration);
    ff_accumulator_buffer *accumulators = &plan->job.accumulators;
    accumulators->memory =
        plan->accumulators +
        (accumulators->jobs > 1 ? (size_t)index.fields * plan->accumulator_pitch : 0);
    accumulators->job = plan->run * index.jobs + index.job;
}

static bool starts_from_zero(const ff_pushpull_plan *plan, int role) {
    if (!plan->step->array[role]->is_output || (plan->run > 0 && role != FF_D_COORDS)) return false;
    if (role == FF_FIELD) return plan->step->sampling->mode == FF_MODE_SET && !plan->job.sets_field;
    return role == FF_D_AFFINE || plan->job.adds || plan->is_empty;
}

static ff_status clear_outputs(const ff_pushpull_plan *plan, const ff_call *call) {
    for (int role = 0; role < FF_ROLES; role++)
        if (starts_from_zero(plan, role)) FF_TRY(ff_clear(call, plan->step->array[role]));
    return FF_OK;
}

static int64_t job_count(const ff_pushpull_plan *plan) {
    return plan->is_empty ? 0 : ff_loops_total(&plan->outer);
}

/* The job of one iteration of the outer loops. */
static const ff_pushpull_job *select_job(ff_pushpull_plan *plan, int64_t iteration) {
    const ff_array *const *array = plan->step->array;
    int64_t offset[FF_LOOP_ARRAYS];
    ff_loops_offsets(&plan->outer, iteration, offset);
    for (int role = 0; role < FF_ROLES; role++)
        if (array[role]->tensor)
            operand_of(&plan->job, role)->data =
                array[role]->data + offset[role] * (array[role]->bits / 8);
    if (plan->accumulator_pitch) select_accumulators(plan, iteration);
    return &plan->job;
}

ff_status ff_pushpull_run(ff_pushpull_plan *plan, const ff_call *call) {
    FF_TRY(clear_outputs(plan, call));
    for (int64_t i = 0, count = job_count(plan); i < count; i++)
        FF_TRY(FF_DRIVER(call, pushpull)->run(call->ctx, select_job(plan, i)));
    return FF_OK;
}

ff_status ff_pushpull_run_pair(ff_pushpull_plan *first, ff_pushpull_plan *second,
                               const ff_call *call) {
    const ff_pushpull_driver *driver = FF_DRIVER(call, pushpull);
    if (!driver->run_pair || job_count(first) != 1 || job_count(second) != 1) {
        FF_TRY(ff_pushpull_run(first, call));
        return ff_pushpull_run(second, call);
    }
    FF_TRY(clear_outputs(first, call));
    FF_TRY(clear_outputs(second, call));
    return driver->run_pair(call->ctx, select_job(first, 0), select_job(second, 0));
}

ff_status ff_pushpull_set_range(ff_pushpull_plan *plan, const ff_call *call, int component,
                                int64_t first, int64_t count) {
    ff_pushpull_job *job = &plan->job;
    for (int d = 0; d < job->ndim; d++) {
        if (job->axis[d].component != component) continue;
        job->axis[d].origin = first;
        job->points[job->axis[d].point_axis] = count;
    }
    job->fits_32_bits &= first + count < INT32_MAX / 4;
    return plan->is_empty ? FF_OK : FF_DRIVER(call, pushpull)->reserve(call->ctx, job);
}

void ff_pushpull_plan_release(ff_pushpull_plan *plan) {
    ff_loops_release(&plan->outer);
}
