#include "view.h"

#include "kernels/dispatch/warp_dispatch.h"

DLTensor ff_view_tensor(const ff_field *view) {
    return (DLTensor){.data = view->data,
                      .device = view->device,
                      .ndim = view->ndim + 2,
                      .dtype = ff_dtype_of(view->type),
                      .shape = (int64_t *)view->shape,
                      .strides = (int64_t *)view->strides};
}

ff_field ff_view_range(ff_field view, int axis, int64_t first, int64_t count) {
    view.data += first * view.strides[axis] * (view.bits / 8);
    view.shape[axis] = ff_min(count, view.shape[axis] - first);
    return view;
}

ff_field ff_view_like(ff_arena *arena, ff_field like, int bits) {
    like.type = bits == 64 ? FF_FLOAT64 : FF_FLOAT32;
    like.bits = bits;
    return ff_field_make(arena, &like, like.shape + 1, ff_field_channels(&like));
}

ff_status ff_view_fetch(ff_field *view, ff_indices *memory, const ff_call *call) {
    const ff_warp_driver *driver = FF_DRIVER(call, warp);
    if (!driver->fetch) return FF_OK;
    int64_t before = 0, bytes = view->bits / 8;
    for (int axis = 0; axis < view->ndim + 2; axis++) {
        const int64_t span = (view->shape[axis] - 1) * view->strides[axis] * (view->bits / 8);
        before += ff_max(-span, 0);
        bytes += ff_abs(span);
    }
    FF_TRY(ff_indices_reserve(memory, call->ctx, (size_t)bytes));
    FF_TRY(driver->fetch(call->ctx, memory->at, view->data - before, (size_t)bytes));
    view->data = (char *)memory->at + before;
    return FF_OK;
}

ff_status ff_check_volumes(const ff_array *array, int ndim) {
    FF_TRY(ff_check_spatial(array, ndim));
    if (array->rank <= ndim + 2) return FF_OK;
    return FF_FAIL(FF_ERROR_SHAPE, "%s: shape is %s, expected at most one batch axis", array->name,
                   ff_shape_of(array).text);
}

ff_status ff_check_same_volumes(const ff_array *out, const ff_field *image) {
    FF_TRY(ff_check_volumes(out, image->ndim));
    if (ff_size(out, image->ndim + 2) == image->shape[0] &&
        ff_size(out, 1) == ff_field_channels(image))
        return FF_OK;
    return FF_FAIL(FF_ERROR_SHAPE,
                   "%s: shape is %s, expected the image's %" PRId64 " volumes and %" PRId64
                   " channels",
                   out->name, ff_shape_of(out).text, image->shape[0], ff_field_channels(image));
}
