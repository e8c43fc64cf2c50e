/* ff_curve_distance: the closest point on a spline curve. */
#include "kernels/dispatch/curve_dispatch.h"
#include "lib/core/options.h"
#include "lib/core/points.h"

enum { COEFFICIENTS = FF_POINTS_ARRAYS, TIMES, ARGUMENTS, MAX_SAMPLES = 4096 };

static ff_status read_search(ff_curve_search *copy, const ff_curve_search *search) {
    FF_TRY(FF_COPY_OPTIONS(copy, search, times));
    FF_TRY(ff_check_range("search.order", copy->order, FF_MAX_ORDER));
    FF_TRY(ff_check_range("search.bound", copy->bound, FF_BOUND_DFT));
    FF_TRY(ff_check_range("search.samples", copy->samples, MAX_SAMPLES));
    FF_TRY(ff_check_range("search.refinement", copy->refinement, FF_REFINE_GAUSS_NEWTON));
    FF_TRY(ff_check_range("search.max_iterations", copy->max_iterations, INT32_MAX));
    return ff_check_tolerance("search.tolerance", copy->tolerance);
}

static ff_status describe_curve(ff_curve_job *job, const ff_array *coefficients,
                                const ff_array *times) {
    if (coefficients->rank != 2 || coefficients->count == 0 ||
        ff_size(coefficients, 1) > FF_MAX_DIM)
        return FF_FAIL(
            FF_ERROR_SHAPE,
            "coefficients: shape is %s, expected (N, D), with N at least 1 and D from 1 to %d",
            ff_shape_of(coefficients).text, FF_MAX_DIM);
    if (times->tensor && (times->rank != 1 || times->count == 0))
        return FF_FAIL(FF_ERROR_SHAPE, "times: shape is %s, expected one axis that is not empty",
                       ff_shape_of(times).text);
    job->coefficients = ff_operand_of(coefficients);
    job->coefficients.stride[0] = ff_stride(coefficients, 2);
    job->coefficient_bits = coefficients->bits;
    job->times = (ff_operand){.data = times->data, .stride = {ff_stride(times, 1)}};
    job->time_bits = times->bits;
    job->count = ff_size(coefficients, 2);
    const int64_t span = job->count - (job->search.bound != FF_BOUND_DFT);
    job->entries = times->tensor         ? times->count
                   : job->search.samples ? span * job->search.samples + 1
                                         : 0;
    if (job->entries > INT32_MAX)
        return FF_FAIL(FF_ERROR_SHAPE, "a table of %" PRId64 " times is past the limit of 2^31",
                       job->entries);
    return FF_OK;
}

ff_status ff_curve_distance(ff_context *ctx, const DLTensor *distance, const DLTensor *time,
                            const DLTensor *points, const DLTensor *coefficients,
                            const ff_curve_search *search) {
    ff_array array[ARGUMENTS];
    ff_curve_job job = {0};
    DLDevice device;
    FF_TRY(read_search(&job.search, search));
    FF_TRY(ff_array_from(&array[FF_POINTS_DISTANCE], distance, "distance", FF_OUTPUT));
    FF_TRY(ff_array_from(&array[FF_POINTS_FOUND], time, "time", FF_OUTPUT));
    FF_TRY(ff_array_from(&array[FF_POINTS_IN], points, "points", FF_INPUT));
    FF_TRY(ff_array_from(&array[COEFFICIENTS], coefficients, "coefficients", FF_INPUT));
    FF_TRY(ff_array_from(&array[TIMES], job.search.times, "times", FF_OPTIONAL));
    FF_TRY(describe_curve(&job, &array[COEFFICIENTS], &array[TIMES]));
    FF_TRY(ff_points_check(array, job.coefficients.channels, "coefficients"));
    FF_TRY(ff_check_placement(array, ARGUMENTS, &device));

    FF_SCOPED(ff_call_end) ff_call call = {0};
    FF_TRY(ff_call_begin(&call, ctx, device));
    if (array->count == 0) return FF_OK;
    FF_SCOPED(ff_loops_release) ff_loops loops = {0};
    FF_TRY(ff_points_describe(&job.points, &loops, call.ctx, array));
    void *table = NULL;
    if (job.entries > 0)
        FF_TRY(call.backend->reserve_scratch(
            call.ctx, (size_t)ff_curve_blocks(&job) * sizeof *job.table, &table));
    job.table = table;
    for (int64_t i = 0, total = ff_loops_total(&loops); i < total; i++) {
        ff_points_move(&job.points, &loops, i, array);
        FF_TRY(FF_DRIVER(&call, curve)->run(call.ctx, &job));
    }
    return FF_OK;
}
