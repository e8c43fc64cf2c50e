#include "batch.h"

/* A float32 sum of this many terms has a relative rounding error below 1e-6. */
enum { MAX_TERMS = 16 };

/* The longest of the axes that are summed over, or 0 if they have few enough terms in all. */
static int axis_to_sum(const ff_array *out, const ff_array *values, int ndim, int64_t *terms) {
    int longest = 0;
    *terms = 1;
    for (int back = ndim + 2; back <= values->rank; back++) {
        if (ff_size(out, back) != 1) continue;
        *terms *= ff_size(values, back);
        if (!longest || ff_size(values, back) > ff_size(values, longest)) longest = back;
    }
    return *terms > MAX_TERMS ? longest : 0;
}

typedef struct {
    ff_array array;
    DLTensor tensor;
    int64_t shape[FF_MAX_RANK], strides[FF_MAX_RANK];
} view;

/* Swaps an axis with the one before the channels. */
static ff_status view_along(view *v, const ff_array *array, int axis, int usage) {
    for (int back = 1; back <= array->rank; back++) {
        const int source = back == 2 ? axis : back == axis ? 2 : back;
        v->shape[array->rank - back] = ff_size(array, source);
        v->strides[array->rank - back] = ff_stride(array, source);
    }
    v->tensor = *array->tensor;
    v->tensor.shape = v->shape;
    v->tensor.strides = v->strides;
    return ff_array_from(&v->array, &v->tensor, array->name, usage);
}

/* The sum along an axis is a restrict to one sample. */
static ff_status sum_axis(const ff_call *call, ff_array *values, int axis, ff_batch_sum *sum,
                          void *memory) {
    view from, to;
    FF_TRY(view_along(&from, values, axis, FF_INPUT));
    for (int back = 1; back <= values->rank; back++)
        sum->shape[values->rank - back] = back == axis ? 1 : ff_size(values, back);
    sum->tensor = ff_tensor_make(memory, values->tensor->dtype, values->rank, sum->shape);
    sum->tensor.device = values->device;
    FF_TRY(ff_array_from(values, &sum->tensor, values->name, FF_INPUT));
    FF_TRY(view_along(&to, values, axis, FF_OUTPUT));

    const ff_resizing nearest = ff_resizing_make(1, 0, FF_BOUND_REPLICATE);
    const ff_resize_step step = {&to.array, &from.array, &nearest, true};
    FF_SCOPED(ff_resize_plan_release) ff_resize_plan plan = {0};
    FF_TRY(ff_resize_prepare(&plan, call, &step));
    return ff_resize_run(&plan, call);
}

ff_status ff_sum_long_batch(const ff_call *call, const ff_array *out, ff_array *values, int ndim,
                            ff_batch_sum *sum) {
    if (values->type != FF_FLOAT32 || values->count == 0 || out->count == 0) return FF_OK;
    int64_t terms = 1;
    int axis = axis_to_sum(out, values, ndim, &terms);
    if (!axis) return FF_OK;
    /* Each further sum is at most half of the one before. */
    const int64_t size = ff_size(values, axis), copies = terms / size > MAX_TERMS ? 2 : 1;
    void *memory = NULL;
    FF_TRY(call->backend->reserve_scratch(
        call->ctx, (size_t)(copies * (values->count / size)) * sizeof(float), &memory));
    for (; axis; axis = axis_to_sum(out, values, ndim, &terms)) {
        FF_TRY(sum_axis(call, values, axis, sum, memory));
        memory = (float *)memory + values->count;
    }
    return FF_OK;
}
