/* Checks of shapes and types that several surfaces share. Each comment says what must hold. */
#ifndef FF_LIB_CORE_CHECKS_H
#define FF_LIB_CORE_CHECKS_H

#include "array.h"

/* The shape is (*batch, *spatial, channel), with no spatial axis empty. */
ff_status ff_check_spatial(const ff_array *array, int ndim);

/* The two have the same spatial shape. */
ff_status ff_check_same_grid(const ff_array *array, const ff_array *like, int ndim);

/* The axes of `array` from `back` outwards broadcast to those of `out`. */
ff_status ff_check_broadcast(const ff_array *array, const ff_array *out, int back);

/* The last axis holds a matrix of this many channels, in one of the forms of api/posdef.h. */
ff_status ff_check_matrix(const ff_array *matrix, int64_t channels);

/* The two have the same shape, apart from this many trailing axes of each. An absent array passes.
 */
ff_status ff_check_leading_shape(const ff_array *array, int trailing, const ff_array *like,
                                 int like_trailing);

/* The array is absent, or is int32 or int64 and can hold any index below `count`. */
ff_status ff_check_index_type(const ff_array *array, int64_t count);

/* Checks name.axis[d] of an options struct, and rewrites it as a `back` for ff_size. */
ff_status ff_read_axis(const char *name, int32_t *axis, int d, const ff_array *array);

/* These pass if either array is absent. */
ff_status ff_check_same_type(const ff_array *array, const ff_array *like);
ff_status ff_check_alike(const ff_array *array, const ff_array *like);

/* Resampling can convert `field` to `out`: float64 to float64; float32 or a compact
 * type to any of those; and, if it only `copies` elements, an integer type to itself. */
ff_status ff_check_resampled_types(const ff_array *out, const ff_array *field, bool copies);

#endif
