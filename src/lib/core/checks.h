/* Checks of shapes and types that several surfaces share. */
#ifndef FF_LIB_CORE_CHECKS_H
#define FF_LIB_CORE_CHECKS_H

#include "array.h"

/* (*batch, *spatial, channel), with no spatial axis empty. */
ff_status ff_check_spatial(const ff_array *array, int ndim);

ff_status ff_check_same_grid(const ff_array *array, const ff_array *model, int ndim);

/* That the axes of `array` from `back` outwards broadcast to those of `out`. */
ff_status ff_check_broadcast(const ff_array *array, const ff_array *out, int back);

/* That the last axis is that of a matrix of this many channels, in a form of api/posdef.h. */
ff_status ff_check_matrix(const ff_array *matrix, int64_t channels);

/* That the two have the same axes, but for this many last ones of each. An absent one passes. */
ff_status ff_check_leading_shape(const ff_array *array, int own, const ff_array *model, int models);

/* That an array, if present, is int32 or int64, and holds any index below `count`. */
ff_status ff_check_index_type(const ff_array *array, int64_t count);

/* Checks name.axis[d] of an options struct, and rewrites it to count back from the last, which
 * is 1. */
ff_status ff_read_axis(const char *name, int32_t *axis, int d, const ff_array *array);

/* These pass if either array is absent. */
ff_status ff_check_same_type(const ff_array *array, const ff_array *model);
ff_status ff_check_alike(const ff_array *array, const ff_array *model);

/* The types that resampling takes from `field` to `out`: float64 to float64; float32 or a compact
 * type to any of those; and, if it only `copies` elements, an integer type to itself. */
ff_status ff_check_resampled_types(const ff_array *out, const ff_array *field, bool copies);

#endif
