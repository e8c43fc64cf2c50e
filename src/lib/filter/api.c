/* filter: the public functions, which differ only in their kernels. */
#include <float.h>

#include "kernel.h"
#include "lib/core/call.h"
#include "lib/core/loops.h"
#include "lib/core/options.h"

enum { OUT, IN, ARGUMENTS };

static ff_status check_weights(const ff_filter_axis *axis, int d, int real_bits) {
    for (int64_t t = 0; axis->taps && t < axis->count; t++)
        if (!(fabs(axis->taps[t]) <= (real_bits == 32 ? FLT_MAX : DBL_MAX)))
            return FF_FAIL(FF_ERROR_ARGUMENT,
                           "filter: the kernel of spatial axis %d has a weight of %g, which is not "
                           "finite in float%d",
                           d, axis->taps[t], real_bits);
    return FF_OK;
}

static ff_status describe_axes(ff_filter_job *job, ff_indices *taps, ff_context *ctx,
                               const ff_array *array, const ff_kernel *kernel,
                               const ff_filter_options *filter) {
    static const ff_filter_axis unused = {.n = 1, .count = 1, .run = {{1, 1}}};
    const int ndim = filter->ndim;
    ff_filter_axis axis[FF_MAX_DIM];
    int64_t size[FF_MAX_DIM], stride[FF_MAX_DIM], start[FF_MAX_DIM + 1] = {0};
    for (int d = 0; d < ndim; d++) {
        const int back = ndim + 1 - d;
        size[d] = ff_size(&array[OUT], back);
        stride[d] = ff_stride(&array[OUT], back);
        axis[d] = (ff_filter_axis){.n = size[d],
                                   .in_stride = ff_stride(&array[IN], back),
                                   .out_stride = stride[d],
                                   .bound = filter->bound[d]};
        /* On one sample these are the same, and replicate folds any kernel into one tap. */
        if (size[d] == 1 && axis[d].bound == FF_BOUND_DCT2) axis[d].bound = FF_BOUND_REPLICATE;
        start[d + 1] = start[d] + ff_folded_length(&kernel[d], &axis[d]);
    }
    FF_TRY(ff_indices_reserve(taps, ctx, (size_t)start[ndim] * sizeof(double)));
    for (int d = 0; d < ndim; d++) {
        ff_fold_kernel(&axis[d], &kernel[d], filter->transpose, (double *)taps->at + start[d]);
        FF_TRY(check_weights(&axis[d], d, job->real_bits));
    }
    int order[FF_MAX_DIM];
    ff_sort_axes(ndim, size, stride, order);
    for (int a = 0, d = ndim - FF_MAX_DIM; a < FF_MAX_DIM; a++, d++)
        job->axis[a] = d < 0 ? unused : axis[order[d]];
    return FF_OK;
}

/* The job takes the two innermost of the channel and batch axes, and `outer` keeps the rest. */
static ff_status describe_loops(ff_filter_job *job, ff_loops *outer, ff_context *ctx,
                                const ff_array *array) {
    FF_TRY(ff_loops_reserve(outer, ctx, array[OUT].rank - job->ndim));
    for (int back = 1; back <= array[OUT].rank; back += back == 1 ? job->ndim + 1 : 1) {
        const int64_t stride = ff_stride(&array[OUT], back);
        const ff_loop loop = {
            ff_size(&array[OUT], back), {stride, ff_stride(&array[IN], back)}, ff_abs(stride)};
        ff_loops_add(outer, &loop);
    }
    ff_loops_join_all(outer);
    for (int a = 1; a >= 0; a--) {
        const ff_loop loop = ff_loops_take(outer, outer->count - 1);
        job->loop[a] = (ff_filter_loop){loop.size, loop.stride[IN], loop.stride[OUT]};
    }
    return FF_OK;
}

static ff_status run_filter(const ff_call *call, const ff_array *array, const ff_kernel *kernel,
                            const ff_filter_options *filter) {
    ff_filter_job job = {.in = array[IN].data,
                         .out = array[OUT].data,
                         .in_type = array[IN].type,
                         .out_type = array[OUT].type,
                         .ndim = filter->ndim,
                         .real_bits = array[IN].type == FF_FLOAT64 ? 64 : 32};
    double few_taps[512];
    FF_SCOPED(ff_indices_release) ff_indices taps = FF_INDICES_INLINE(few_taps);
    FF_SCOPED(ff_loops_release) ff_loops outer = {0};
    FF_TRY(describe_axes(&job, &taps, call->ctx, array, kernel, filter));
    FF_TRY(describe_loops(&job, &outer, call->ctx, array));
    FF_TRY(FF_DRIVER(call, filter)->reserve(call->ctx, &job));
    for (int64_t i = 0, total = ff_loops_total(&outer); i < total; i++) {
        int64_t offset[FF_LOOP_ARRAYS];
        ff_loops_offsets(&outer, i, offset);
        job.out = array[OUT].data + offset[OUT] * (array[OUT].bits / 8);
        job.in = array[IN].data + offset[IN] * (array[IN].bits / 8);
        FF_TRY(FF_DRIVER(call, filter)->run(call->ctx, &job));
    }
    return FF_OK;
}

static ff_status apply(ff_context *ctx, const DLTensor *out, const DLTensor *field,
                       const ff_filter_options *filter, ff_kernel_kind kind) {
    ff_array array[ARGUMENTS];
    ff_filter_options options;
    ff_kernel kernel[FF_MAX_DIM];
    DLDevice device;
    FF_TRY(ff_array_from(&array[OUT], out, "out", FF_OUTPUT | FF_ANY_TYPE));
    FF_TRY(ff_array_from(&array[IN], field, "field", FF_INPUT | FF_ANY_TYPE));
    FF_TRY(FF_COPY_OPTIONS(&options, filter, kernel));
    FF_TRY(ff_read_kernels(kernel, kind, &options));
    FF_TRY(ff_check_filtered(&array[OUT], &array[IN], options.ndim));
    FF_TRY(ff_check_placement(array, ARGUMENTS, &device));

    FF_SCOPED(ff_call_end) ff_call call = {0};
    FF_TRY(ff_call_begin(&call, ctx, device));
    return array[OUT].count == 0 ? FF_OK : run_filter(&call, array, kernel, &options);
}

ff_status ff_correlate(ff_context *ctx, const DLTensor *out, const DLTensor *field,
                       const ff_filter_options *filter) {
    return apply(ctx, out, field, filter, FF_KERNEL_TAPS);
}

ff_status ff_gaussian(ff_context *ctx, const DLTensor *out, const DLTensor *field,
                      const ff_filter_options *filter) {
    return apply(ctx, out, field, filter, FF_KERNEL_GAUSSIAN);
}

ff_status ff_box(ff_context *ctx, const DLTensor *out, const DLTensor *field,
                 const ff_filter_options *filter) {
    return apply(ctx, out, field, filter, FF_KERNEL_BOX);
}
