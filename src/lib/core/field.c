#include "field.h"

#include <string.h>

enum { ALIGNMENT = 256 };

ff_field ff_field_of(const ff_array *array, int ndim) {
    ff_field field = {.data = array->data,
                      .device = array->device,
                      .type = array->type,
                      .bits = array->bits,
                      .ndim = ndim};
    for (int axis = 0; axis < ndim + 2; axis++) {
        field.shape[axis] = ff_size(array, ndim + 2 - axis);
        field.strides[axis] = ff_stride(array, ndim + 2 - axis);
    }
    return field;
}

int64_t ff_field_voxels(const ff_field *field) {
    int64_t voxels = 1;
    for (int d = 1; d <= field->ndim; d++) voxels *= field->shape[d];
    return voxels;
}

bool ff_field_fits_32_bits(const ff_field *field) {
    int64_t count = 1, span = 0;
    for (int d = 0; d < field->ndim + 2; d++) {
        if (field->shape[d] >= INT32_MAX / 4) return false;
        count *= field->shape[d];
        span += (field->shape[d] - 1) * ff_abs(field->strides[d]);
    }
    return count < INT32_MAX && span < INT32_MAX;
}

ff_field ff_field_item(const ff_field *field, int64_t item) {
    ff_field view = *field;
    view.data += item * field->strides[0] * (field->bits / 8);
    view.shape[0] = 1;
    return view;
}

ff_field ff_field_slice(const ff_field *field, int64_t first, int64_t count) {
    ff_field slice = *field;
    const int last = field->ndim + 1;
    if (field->shape[last] == 1) slice.strides[last] = 0;
    slice.data += first * slice.strides[last] * (field->bits / 8);
    slice.shape[last] = count;
    return slice;
}

void ff_field_order(const ff_field *field, int order[FF_MAX_DIM]) {
    ff_sort_axes(field->ndim, field->shape + 1, field->strides + 1, order);
}

static int64_t operand_stride(const ff_field *field, int axis) {
    return field->shape[axis] > 1 ? field->strides[axis] : 0;
}

ff_operand ff_field_operand(const ff_field *field, const int order[3]) {
    ff_operand operand = {.data = field->data,
                          .channels = ff_field_channels(field),
                          .channel_stride = operand_stride(field, field->ndim + 1),
                          .item_stride = operand_stride(field, 0)};
    for (int d = 0; d < 3; d++)
        operand.stride[d] = order[d] < 0 ? 0 : operand_stride(field, 1 + order[d]);
    return operand;
}

ff_field ff_field_make(ff_arena *arena, const ff_field *like, const int64_t *spatial,
                       int64_t channels) {
    ff_field field = *like;
    int order[FF_MAX_DIM];
    ff_field_order(like, order);
    int64_t stride = 1;
    for (int d = like->ndim - 1; d >= 0; d--) {
        field.strides[1 + order[d]] = stride;
        stride *= field.shape[1 + order[d]] = spatial[order[d]];
    }
    field.shape[like->ndim + 1] = channels;
    field.strides[like->ndim + 1] = stride;
    field.strides[0] = stride * channels;
    field.data =
        arena->memory ? arena->memory + -(uintptr_t)arena->memory % ALIGNMENT + arena->used : NULL;
    arena->used +=
        ff_ceil_div(field.shape[0] * field.strides[0] * (field.bits / 8), ALIGNMENT) * ALIGNMENT;
    return field;
}

ff_status ff_arena_reserve(ff_arena *arena, const ff_call *call) {
    void *memory = NULL;
    FF_TRY(call->backend->reserve_scratch(call->ctx, (size_t)arena->used + ALIGNMENT, &memory));
    *arena = (ff_arena){memory, 0};
    return FF_OK;
}

/* The loops are in C order, and their last stride counts items. */
ff_status ff_batch_open(ff_batch *batch, const ff_call *call, const ff_array *arrays, int count,
                        int ndim, int64_t max_items) {
    batch->arrays = arrays;
    batch->count = count;
    batch->ndim = ndim;
    FF_TRY(ff_loops_reserve(&batch->outer, call->ctx, arrays->rank));
    int64_t inner_items = 1;
    for (int back = ndim + 2; back <= arrays->rank; back++) {
        ff_loop loop = {ff_size(arrays, back), {[FF_LOOP_ARRAYS - 1] = inner_items}, back};
        for (int a = 0; a < count; a++) loop.stride[a] = ff_stride(&arrays[a], back);
        ff_loops_add(&batch->outer, &loop);
        inner_items *= loop.size;
    }
    ff_loops_join_all(&batch->outer);
    batch->items = ff_loops_take(&batch->outer, batch->outer.count - 1);
    batch->max_items = ff_min(ff_max(max_items, 1), batch->items.size);
    batch->parts = ff_loops_total(&batch->outer) * ff_ceil_div(batch->items.size, batch->max_items);
    return FF_OK;
}

void ff_batch_release(ff_batch *batch) {
    ff_loops_release(&batch->outer);
}

int64_t ff_batch_part(const ff_batch *batch, int64_t part, ff_field *fields) {
    const int64_t per_loop = ff_ceil_div(batch->items.size, batch->max_items);
    const int64_t first = part % per_loop * batch->max_items;
    int64_t offset[FF_LOOP_ARRAYS];
    ff_loops_offsets(&batch->outer, part / per_loop, offset);
    memset(fields, 0, (size_t)batch->count * sizeof *fields);
    for (int a = 0; a < batch->count; a++) {
        const ff_array *array = &batch->arrays[a];
        if (!array->tensor) continue;
        const int64_t stride = batch->items.stride[a];
        fields[a] = ff_field_of(array, batch->ndim);
        fields[a].data += (offset[a] + first * stride) * (array->bits / 8);
        fields[a].shape[0] = ff_min(batch->max_items, batch->items.size - first);
        fields[a].strides[0] = stride;
    }
    return offset[FF_LOOP_ARRAYS - 1] + first;
}
