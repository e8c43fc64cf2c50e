/* warp: parts of fields, temporaries like them, and their tensors. */
#ifndef FF_LIB_WARP_VIEW_H
#define FF_LIB_WARP_VIEW_H

#include "lib/core/field.h"

/* The tensor borrows the field's shape and strides. */
DLTensor ff_view_tensor(const ff_field *view);
#define FF_TENSOR(view) ((const DLTensor[]){ff_view_tensor(view)})

/* A range along one axis, where axis 0 is the items. */
ff_field ff_view_range(ff_field view, int axis, int64_t first, int64_t count);

/* A temporary float32 or float64 field with the shape and axis order of `like`. */
ff_field ff_view_like(ff_arena *arena, ff_field like, int bits);

/* The width of the floats that the view is resampled in. */
static inline int ff_view_real_bits(const ff_field *view) {
    return view->type == FF_FLOAT64 ? 64 : 32;
}

static inline int64_t ff_view_elements(const ff_field *view) {
    return view->shape[0] * ff_field_voxels(view) * ff_field_channels(view);
}

/* Makes a view readable on the host. On a GPU, it is moved to a copy in `memory`. */
ff_status ff_view_fetch(ff_field *view, ff_indices *memory, const ff_call *call);

/* The shape is (*spatial, C) or (N, *spatial, C). */
ff_status ff_check_volumes(const ff_array *array, int ndim);

/* `out` can hold the resampled volumes of an image. */
ff_status ff_check_same_volumes(const ff_array *out, const ff_field *image);

#endif
