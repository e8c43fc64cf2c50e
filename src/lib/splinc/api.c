/* splinc: the public function, as one pass for each axis. */
#include "factors.h"
#include "lib/core/call.h"
#include "lib/core/loops.h"
#include "lib/core/options.h"

enum { OUT, IN, ARGUMENTS };

/* Checks the options, and rewrites each axis to count back from the last, which is 1. */
static ff_status read_prefilter(ff_prefilter *copy, const ff_prefilter *prefilter,
                                const ff_array *field) {
    FF_TRY(FF_COPY_OPTIONS(copy, prefilter, transpose));
    if (copy->ndim < 0 || copy->ndim > FF_MAX_CHOSEN_AXES)
        return FF_FAIL(FF_ERROR_ARGUMENT, "prefilter.ndim is %d, expected 0 to %d", copy->ndim,
                       FF_MAX_CHOSEN_AXES);
    for (int d = 0; d < copy->ndim; d++) {
        FF_TRY(ff_check_spline("prefilter", d, copy->order[d], copy->bound[d]));
        FF_TRY(ff_read_axis("prefilter", copy->axis, d, field));
    }
    return FF_OK;
}

static void describe_lines(ff_splinc_job *job, ff_loops *lines, const ff_array *out,
                           const ff_array *in, int axis) {
    job->length = ff_size(out, axis);
    job->out_step = ff_stride(out, axis);
    job->in_step = ff_stride(in, axis);
    lines->count = 0;
    for (int back = out->rank; back > 0; back--) {
        const int64_t stride = ff_stride(out, back);
        const ff_loop loop = {ff_size(out, back), {stride, ff_stride(in, back)}, ff_abs(stride)};
        if (back != axis) ff_loops_add(lines, &loop);
    }
    ff_loops_join_all(lines);
    job->ndim = (int)ff_max(1, ff_min(lines->count, 3));
    for (int a = 2; a >= 0; a--) {
        const ff_loop loop = ff_loops_take(lines, lines->count - 1);
        job->lines[a] = loop.size;
        job->out_stride[a] = loop.stride[OUT];
        job->in_stride[a] = loop.stride[IN];
    }
}

static ff_status filter_axis(const ff_call *call, ff_loops *lines, const ff_array *out,
                             const ff_array *in, const ff_prefilter *prefilter, int d) {
    ff_splinc_job job;
    job.order = prefilter->order[d];
    job.bound = prefilter->bound[d];
    job.real_bits = out->bits;
    job.fits_32_bits = out->fits_32_bits && in->fits_32_bits;
    describe_lines(&job, lines, out, in, prefilter->axis[d]);
    ff_splinc_factorise(&job, prefilter->transpose);
    for (int64_t i = 0, total = ff_loops_total(lines); i < total; i++) {
        int64_t offset[FF_LOOP_ARRAYS];
        ff_loops_offsets(lines, i, offset);
        job.out = out->data + offset[OUT] * (out->bits / 8);
        job.in = in->data + offset[IN] * (in->bits / 8);
        FF_TRY(FF_DRIVER(call, splinc)->run(call->ctx, &job));
    }
    return FF_OK;
}

ff_status ff_spline_coeff(ff_context *ctx, const DLTensor *out, const DLTensor *field,
                          const ff_prefilter *prefilter) {
    ff_array array[ARGUMENTS];
    ff_prefilter options;
    FF_TRY(ff_array_from(&array[OUT], out, "out", FF_OUTPUT));
    FF_TRY(ff_array_from(&array[IN], field, "field", FF_INPUT));
    FF_TRY(ff_check_alike(&array[OUT], &array[IN]));
    FF_TRY(read_prefilter(&options, prefilter, &array[IN]));
    const bool in_place = ff_merge_in_place(&array[OUT], &array[IN]);
    DLDevice device;
    FF_TRY(ff_check_placement(array, ARGUMENTS, &device));

    FF_SCOPED(ff_call_end) ff_call call = {0};
    FF_TRY(ff_call_begin(&call, ctx, device));
    if (array[OUT].count == 0) return FF_OK;
    FF_SCOPED(ff_loops_release) ff_loops lines = {0};
    FF_TRY(ff_loops_reserve(&lines, call.ctx, array[OUT].rank));

    const ff_array *source = &array[in_place ? OUT : IN];
    for (int d = 0; d < options.ndim; d++) {
        if (options.order[d] < 2) continue;
        FF_TRY(filter_axis(&call, &lines, &array[OUT], source, &options, d));
        source = &array[OUT];
    }
    if (source == &array[OUT]) return FF_OK;
    /* No axis was filtered, so copy: that is order 0, along an added axis of size 1. */
    const ff_prefilter copy = {.axis = {array[OUT].rank + 1}};
    return filter_axis(&call, &lines, &array[OUT], source, &copy, 0);
}
