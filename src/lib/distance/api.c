/* ff_distance_transform. The transform is separable, so it runs as one pass along each axis. */
#include "kernels/dispatch/distance_dispatch.h"
#include "lib/core/call.h"
#include "lib/core/loops.h"
#include "lib/core/options.h"

enum { OUT, IN, NEAREST, ARGUMENTS };

/* Checks the options, and rewrites each axis to count back from the last, which is 1. */
static ff_status read_measuring(ff_measuring *copy, const ff_measuring *measuring,
                                const ff_array *out) {
    FF_TRY(FF_COPY_OPTIONS(copy, measuring, spacing));
    if (copy->ndim < 1 || copy->ndim > FF_MAX_CHOSEN_AXES)
        return FF_FAIL(FF_ERROR_ARGUMENT, "measuring.ndim is %d, expected 1 to %d", copy->ndim,
                       FF_MAX_CHOSEN_AXES);
    FF_TRY(ff_check_range("measuring.metric", copy->metric, FF_METRIC_L1));
    FF_TRY(ff_check_range("measuring.features", copy->features, FF_FEATURES_COSTS));
    const double limit = out->bits == 32 ? 1e12 : 1e120;
    for (int d = 0; d < copy->ndim; d++) {
        FF_TRY(ff_read_axis("measuring", copy->axis, d, out));
        if (!(copy->spacing[d] >= 1 / limit && copy->spacing[d] <= limit))
            return FF_FAIL(
                FF_ERROR_ARGUMENT,
                "measuring.spacing[%d] is %g, expected a positive number from %g to %g in %s", d,
                copy->spacing[d], 1 / limit, limit, ff_type_name(out->type));
    }
    return FF_OK;
}

static ff_status check_arrays(const ff_array *array, const ff_measuring *m) {
    const ff_array *in = &array[IN], *nearest = &array[NEAREST];
    FF_TRY(ff_check_leading_shape(&array[OUT], 0, in, 0));
    if (m->features == FF_FEATURES_COSTS) FF_TRY(ff_check_same_type(in, &array[OUT]));
    if (m->features != FF_FEATURES_COSTS && !ff_is_integer(in->type))
        return FF_FAIL(FF_ERROR_DTYPE, "in: type is %s, expected a mask of integers",
                       ff_type_name(in->type));
    if (!nearest->tensor) return FF_OK;
    if (m->features == FF_FEATURES_SIGNED)
        return FF_FAIL(FF_ERROR_ARGUMENT, "nearest is given, but a signed transform has none");
    if (nearest->rank == 0 || ff_size(nearest, 1) != m->ndim)
        return FF_FAIL(FF_ERROR_SHAPE, "nearest: shape is %s, expected a last axis of %d",
                       ff_shape_of(nearest).text, m->ndim);
    int64_t longest = 0;
    for (int d = 0; d < m->ndim; d++) longest = ff_max(longest, ff_size(in, m->axis[d]));
    FF_TRY(ff_check_index_type(nearest, longest));
    return ff_check_leading_shape(nearest, 1, in, 0);
}

/* Orders the axes from the largest stride to the smallest. The first pass reads the mask, which is
 * fastest when adjacent lines are contiguous. */
static void order_passes(int *pass, const ff_array *out, const ff_measuring *m) {
    for (int d = 0; d < m->ndim; d++) {
        pass[d] = d;
        for (int e = d; e > 0 && ff_abs(ff_stride(out, m->axis[pass[e - 1]])) <
                                     ff_abs(ff_stride(out, m->axis[pass[e]]));
             e--)
            FF_SWAP(pass[e - 1], pass[e]);
    }
}

/* Gives the job its three innermost loops over lines, and leaves the others in `loops`. */
static ff_distance_job describe(ff_loops *loops, const ff_array *array, const ff_measuring *m,
                                const int *pass, int number) {
    const ff_array *const source[] = {&array[OUT], &array[number == 0 ? IN : OUT], &array[NEAREST]};
    const int axis = m->axis[pass[number]];
    ff_distance_job job = {.real_bits = array[OUT].bits,
                           .mask_bytes = ff_is_integer(source[IN]->type) ? source[IN]->bits / 8 : 0,
                           .is_euclidean = m->metric == FF_METRIC_EUCLIDEAN,
                           .is_signed = m->features == FF_FEATURES_SIGNED,
                           .takes_root = m->metric == FF_METRIC_EUCLIDEAN && !m->squared &&
                                         number == m->ndim - 1,
                           .spacing = m->spacing[pass[number]],
                           .length = ff_size(&array[OUT], axis),
                           .nearest_bytes = array[NEAREST].bits / 8,
                           .earlier_count = array[NEAREST].tensor ? number : 0};
    for (int e = 0; e < job.earlier_count; e++)
        job.earlier[e] = (pass[e] - pass[number]) * ff_stride(&array[NEAREST], 1);
    ff_lines *const lines[] = {&job.out, &job.in, &job.nearest};
    loops->count = 0;
    for (int back = array[OUT].rank; back > 0; back--) {
        ff_loop loop = {ff_size(&array[OUT], back), {0}, ff_abs(ff_stride(&array[OUT], back))};
        for (int a = 0; a < ARGUMENTS; a++)
            *(back == axis ? &lines[a]->step : &loop.stride[a]) =
                ff_stride(source[a], back + (a == NEAREST));
        if (back != axis) ff_loops_add(loops, &loop);
    }
    ff_loops_join_all(loops);
    for (int d = 2; d >= 0; d--) {
        const ff_loop loop = ff_loops_take(loops, loops->count - 1);
        job.count[d] = loop.size;
        for (int a = 0; a < ARGUMENTS; a++) lines[a]->stride[d] = loop.stride[a];
    }
    for (int a = 0; a < ARGUMENTS; a++) lines[a]->data = source[a]->data;
    if (job.nearest.data)
        job.nearest.data =
            array[NEAREST].data + pass[number] * ff_stride(&array[NEAREST], 1) * job.nearest_bytes;
    return job;
}

static ff_status run_pass(const ff_call *call, const ff_loops *loops,
                          const ff_distance_job *first) {
    for (int64_t i = 0, total = ff_loops_total(loops); i < total; i++) {
        int64_t offset[FF_LOOP_ARRAYS];
        ff_loops_offsets(loops, i, offset);
        ff_distance_job job = *first;
        job.out.data = (char *)job.out.data + offset[OUT] * (job.real_bits / 8);
        job.in.data = (char *)job.in.data +
                      offset[IN] * (job.mask_bytes ? job.mask_bytes : job.real_bits / 8);
        if (job.nearest.data)
            job.nearest.data = (char *)job.nearest.data + offset[NEAREST] * job.nearest_bytes;
        FF_TRY(FF_DRIVER(call, distance)->run(call->ctx, &job));
    }
    return FF_OK;
}

ff_status ff_distance_transform(ff_context *ctx, const DLTensor *out, const DLTensor *nearest,
                                const DLTensor *in, const ff_measuring *measuring) {
    ff_array array[ARGUMENTS];
    ff_measuring options;
    DLDevice device;
    FF_TRY(ff_array_from(&array[OUT], out, "out", FF_OUTPUT));
    FF_TRY(
        ff_array_from(&array[NEAREST], nearest, "nearest", FF_OUTPUT | FF_OPTIONAL | FF_ANY_TYPE));
    FF_TRY(ff_array_from(&array[IN], in, "in", FF_ANY_TYPE));
    FF_TRY(read_measuring(&options, measuring, &array[OUT]));
    FF_TRY(check_arrays(array, &options));
    if (options.features == FF_FEATURES_COSTS) ff_merge_in_place(&array[OUT], &array[IN]);
    FF_TRY(ff_check_placement(array, ARGUMENTS, &device));

    FF_SCOPED(ff_call_end) ff_call call = {0};
    FF_TRY(ff_call_begin(&call, ctx, device));
    if (array[OUT].count == 0) return FF_OK;
    FF_SCOPED(ff_loops_release) ff_loops loops = {0};
    FF_TRY(ff_loops_reserve(&loops, call.ctx, array[OUT].rank));
    int pass[FF_MAX_CHOSEN_AXES];
    order_passes(pass, &array[OUT], &options);
    for (int i = 0; i < 2 * options.ndim; i++) { /* first to reserve, and then to run */
        const ff_distance_job job = describe(&loops, array, &options, pass, i % options.ndim);
        FF_TRY(i < options.ndim ? FF_DRIVER(&call, distance)->reserve(call.ctx, &job)
                                : run_pass(&call, &loops, &job));
    }
    return FF_OK;
}
