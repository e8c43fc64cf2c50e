/* resize_labels: the public function. Its checks and loops are those of a resize at order 0. */
#include "kernels/dispatch/resize_labels_dispatch.h"
#include "lib/core/options.h"
#include "lib/resize/plan.h"

enum { OUT, IN, ARGUMENTS };

static int64_t gcd(int64_t a, int64_t b) {
    while (b) {
        a %= b;
        FF_SWAP(a, b);
    }
    return ff_abs(a);
}

/* Without an anchor, positions are rounded to about 2^-20 of a window. The unit is a multiple of
 * the common denominators, so that a scale such as 1.2 or 4/3 keeps its ties. */
static int64_t unit_for(double width) {
    int64_t unit = INT64_C(512) * 9 * 25 * 7;
    while (unit > 2 && (double)unit * width > 0x1p20) unit = unit % 4 ? 2048 : unit / 2;
    return unit;
}

/* Sets the unit and the window sizes. Returns an upper bound on the sum of a window's weights. */
static double size_windows(ff_label_axis *axis) {
    ff_resize_axis *grid = &axis->grid;
    int64_t radius = 0, grain = 1; /* every window starts at a multiple of the grain */
    if (grid->den) {
        const int64_t common = gcd(gcd(grid->step, grid->start), grid->den);
        grid->step /= common, grid->start /= common, grid->den /= common;
        axis->unit = 2 * grid->den;
        radius = ff_max(grid->step, grid->den);
        grain = gcd(gcd(2 * grid->step, 2 * grid->start + grid->den - radius), axis->unit);
    } else {
        const double width = fmin(fmax(grid->scale, 1), 2 * (double)grid->n);
        axis->unit = unit_for(width);
        radius = llround(width * (double)axis->unit / 2);
    }
    axis->radius_voxels = radius / axis->unit;
    axis->radius_rest = radius % axis->unit;
    axis->taps = ff_min(ff_ceil_div(axis->unit - grain + 2 * radius, axis->unit), grid->n);
    return axis->taps > 1 ? 2 * (double)radius : 1;
}

static ff_status describe_job(ff_resize_labels_job *job, const ff_resize_plan *plan) {
    const int unused = FF_MAX_DIM - plan->job.ndim;
    double weight = 1;
    for (int a = 0; a < FF_MAX_DIM; a++) {
        ff_label_axis *axis = &job->axis[a];
        axis->grid = plan->job.axis[a];
        axis->component = a < unused ? a : unused + plan->spatial_axis[a];
        if (!axis->grid.den) axis->grid.shift = plan->step->resizing->shift[plan->spatial_axis[a]];
        weight *= size_windows(axis);
    }
    if (weight > 0x1p62)
        return FF_FAIL(FF_ERROR_SHAPE,
                       "out: shape is %s, and the weights of a vote from %s add up to %.3g, past "
                       "the limit of 2^62",
                       ff_shape_of(plan->step->out).text, ff_shape_of(plan->step->in).text, weight);
    for (int a = 0; a < FF_MAX_DIM; a++) {
        job->axis[a].rank_step = 1;
        for (int b = 0; b < FF_MAX_DIM; b++)
            if (job->axis[b].component > job->axis[a].component)
                job->axis[a].rank_step *= 2 * job->axis[b].taps;
    }
    job->bytes = plan->step->in->bits / 8;
    memcpy(job->loop, plan->job.loop, sizeof job->loop);
    return FF_OK;
}

static ff_status run(const ff_resize_plan *plan, const ff_call *call) {
    ff_resize_labels_job job = {0};
    FF_TRY(describe_job(&job, plan));
    FF_TRY(FF_DRIVER(call, resize_labels)->reserve(call->ctx, &job));
    for (int64_t i = 0, total = ff_loops_total(&plan->outer); i < total; i++) {
        int64_t offset[FF_LOOP_ARRAYS];
        ff_loops_offsets(&plan->outer, i, offset);
        job.out = plan->step->out->data + offset[OUT] * job.bytes;
        job.in = plan->step->in->data + offset[IN] * job.bytes;
        FF_TRY(FF_DRIVER(call, resize_labels)->run(call->ctx, &job));
    }
    return FF_OK;
}

ff_status ff_resize_labels(ff_context *ctx, const DLTensor *out, const DLTensor *labels,
                           const ff_resize_labels_options *resizing) {
    ff_array array[ARGUMENTS];
    ff_resize_labels_options options;
    DLDevice device;
    FF_TRY(ff_array_from(&array[OUT], out, "out", FF_OUTPUT | FF_ANY_TYPE));
    FF_TRY(ff_array_from(&array[IN], labels, "labels", FF_INPUT | FF_ANY_TYPE));
    FF_TRY(FF_COPY_OPTIONS(&options, resizing, shift));
    FF_TRY(ff_check_placement(array, ARGUMENTS, &device));
    if (!ff_is_integer(array[IN].type))
        return FF_FAIL(FF_ERROR_DTYPE, "labels: type is %s, expected integers",
                       ff_type_name(array[IN].type));
    FF_TRY(ff_check_same_type(&array[OUT], &array[IN]));

    ff_resizing nearest = ff_resizing_make(options.ndim, 0, FF_BOUND_REPLICATE);
    memcpy(nearest.anchor, options.anchor, sizeof nearest.anchor);
    memcpy(nearest.scale, options.scale, sizeof nearest.scale);
    memcpy(nearest.shift, options.shift, sizeof nearest.shift);
    const ff_resize_step step = {&array[OUT], &array[IN], &nearest, false};
    FF_SCOPED(ff_call_end) ff_call call = {0};
    FF_TRY(ff_call_begin(&call, ctx, device));
    FF_SCOPED(ff_resize_plan_release) ff_resize_plan plan = {0};
    FF_TRY(ff_resize_describe(&plan, &call, &step));
    return plan.is_empty ? FF_OK : run(&plan, &call);
}
