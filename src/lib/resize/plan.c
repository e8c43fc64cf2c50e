#include "plan.h"

#include "lib/core/clear.h"

enum { OUT, IN };

/* The larger array's stride. A stride of 0 says nothing about the layout, so then the other's. */
static int64_t sort_key(const ff_resize_step *step, int64_t in_stride, int64_t out_stride) {
    const bool by_input = step->in->count > step->out->count ? in_stride != 0 : out_stride == 0;
    const int64_t stride = ff_abs(by_input ? in_stride : out_stride);
    return stride ? stride : FF_MAX_ELEMENTS;
}

static void describe_axes(ff_resize_plan *plan) {
    static const ff_resize_axis unused = {.n = 1, .m = 1, .step = 1, .den = 1, .scale = 1};
    ff_resize_job *job = &plan->job;
    const int first = FF_MAX_DIM - job->ndim;
    int64_t keys[FF_MAX_DIM] = {0};
    for (int a = 0; a < first; a++) job->axis[a] = unused;
    for (int d = 0; d < job->ndim; d++) {
        const ff_resize_axis axis = ff_resize_axis_of(plan->step, d);
        const int64_t key = sort_key(plan->step, axis.in_stride, axis.out_stride);
        int a = first + d;
        for (; a > first && keys[a - 1] < key; a--) {
            job->axis[a] = job->axis[a - 1];
            plan->spatial_axis[a] = plan->spatial_axis[a - 1];
            keys[a] = keys[a - 1];
        }
        job->axis[a] = axis;
        plan->spatial_axis[a] = d;
        keys[a] = key;
        /* A bound on the index of a tap, for any shift. */
        const double max_position = 2 * (double)axis.n + axis.scale * (double)(axis.m + 16) + 32;
        job->fits_32_bits &= max_position < 0x1p29;
    }
}

/* Adds the channel and batch axes that are summed over, or else those that are not. */
static void add_loops(ff_resize_plan *plan, int rank, bool summed) {
    const ff_resize_step *step = plan->step;
    for (int back = 1; back <= rank; back += back == 1 ? plan->job.ndim + 1 : 1) {
        const int64_t in = ff_size(step->in, back), out = ff_size(step->out, back);
        if ((out == 1 && in != 1) != summed) continue;
        ff_loop loop = {
            summed ? in : out, {ff_stride(step->out, back), ff_stride(step->in, back)}, 0};
        if (!summed) loop.rank = sort_key(step, loop.stride[IN], loop.stride[OUT]);
        if (summed) plan->terms *= in;
        ff_loops_add(&plan->outer, &loop);
    }
}

static ff_status describe_loops(ff_resize_plan *plan, const ff_call *call) {
    const int rank = (int)ff_max(plan->step->in->rank, plan->step->out->rank);
    FF_TRY(ff_loops_reserve(&plan->outer, call->ctx, rank - plan->job.ndim));
    add_loops(plan, rank, false);
    ff_loops_join_all(&plan->outer);
    for (int a = 1; a >= 0; a--) {
        const ff_loop loop = ff_loops_take(&plan->outer, plan->outer.count - 1);
        plan->job.loop[a] = (ff_resize_loop){loop.size, loop.stride[IN], loop.stride[OUT]};
    }
    plan->terms = 1;
    add_loops(plan, rank, true);
    return FF_OK;
}

ff_status ff_resize_describe(ff_resize_plan *plan, const ff_call *call,
                             const ff_resize_step *step) {
    FF_TRY(ff_resize_check(step));
    const ff_array *out = step->out, *in = step->in;
    plan->step = step;
    plan->is_empty = out->count == 0 || in->count == 0;
    if (plan->is_empty) return FF_OK;
    ff_resize_job *job = &plan->job;
    job->in_type = in->type;
    job->out_type = out->type;
    job->ndim = step->resizing->ndim;
    job->real_bits = in->type == FF_FLOAT64 ? 64 : 32;
    job->transposes = step->transposes;
    job->copies = in->type == out->type && ff_resize_copies(step);
    job->fits_32_bits = in->fits_32_bits && out->fits_32_bits;
    job->tables = &plan->tables;
    describe_axes(plan);
    return describe_loops(plan, call);
}

ff_status ff_resize_prepare(ff_resize_plan *plan, const ff_call *call, const ff_resize_step *step) {
    FF_TRY(ff_resize_describe(plan, call, step));
    return plan->is_empty ? FF_OK : FF_DRIVER(call, resize)->reserve(call->ctx, &plan->job);
}

ff_status ff_resize_run(ff_resize_plan *plan, const ff_call *call) {
    const ff_resize_step *step = plan->step;
    const int mode = step->transposes ? step->resizing->mode : FF_MODE_SET;
    if (plan->is_empty) return mode == FF_MODE_SET ? ff_clear(call, step->out) : FF_OK;
    ff_resize_job *job = &plan->job;
    for (int a = FF_MAX_DIM - job->ndim; a < FF_MAX_DIM; a++)
        if (!job->axis[a].den)
            job->axis[a].shift = ff_resize_axis_of(step, plan->spatial_axis[a]).shift;
    for (int64_t i = 0, total = ff_loops_total(&plan->outer); i < total; i++) {
        int64_t offset[FF_LOOP_ARRAYS];
        ff_loops_offsets(&plan->outer, i, offset);
        job->out = step->out->data + offset[OUT] * (step->out->bits / 8);
        job->in = step->in->data + offset[IN] * (step->in->bits / 8);
        job->mode = mode == FF_MODE_SET && i % plan->terms > 0 ? FF_MODE_ADD : mode;
        FF_TRY(FF_DRIVER(call, resize)->run(call->ctx, job));
    }
    return FF_OK;
}

void ff_resize_plan_release(ff_resize_plan *plan) {
    ff_loops_release(&plan->outer);
    ff_indices_release(&plan->tables);
}
