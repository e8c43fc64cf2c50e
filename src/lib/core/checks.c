#include "checks.h"

ff_status ff_check_spatial(const ff_array *array, int ndim) {
    if (array->rank < ndim + 1)
        return FF_FAIL(FF_ERROR_SHAPE,
                       "%s: shape is %s, expected (*batch, *spatial, channel) with spatial axes "
                       "numbering %d",
                       array->name, ff_shape_of(array).text, ndim);
    for (int back = 2; back <= ndim + 1; back++)
        if (ff_size(array, back) == 0)
            return FF_FAIL(FF_ERROR_SHAPE, "%s: shape is %s, expected no spatial axis of length 0",
                           array->name, ff_shape_of(array).text);
    return FF_OK;
}

ff_status ff_check_broadcast(const ff_array *array, const ff_array *out, int back) {
    for (; back <= array->rank; back++)
        if (ff_size(array, back) != 1 && ff_size(array, back) != ff_size(out, back))
            return FF_FAIL(FF_ERROR_SHAPE,
                           "%s: shape is %s, which does not broadcast to that of %s, %s",
                           array->name, ff_shape_of(array).text, out->name, ff_shape_of(out).text);
    return FF_OK;
}

ff_status ff_check_same_grid(const ff_array *array, const ff_array *like, int ndim) {
    for (int back = 2; back <= ndim + 1; back++)
        if (ff_size(array, back) != ff_size(like, back))
            return FF_FAIL(
                FF_ERROR_SHAPE, "%s: shape is %s, whose spatial axes are not those of %s, %s",
                array->name, ff_shape_of(array).text, like->name, ff_shape_of(like).text);
    return FF_OK;
}

ff_status ff_check_leading_shape(const ff_array *array, int trailing, const ff_array *like,
                                 int like_trailing) {
    bool fits = array->rank - trailing == like->rank - like_trailing;
    for (int back = 1; back <= array->rank - trailing; back++)
        fits &= ff_size(array, back + trailing) == ff_size(like, back + like_trailing);
    if (fits || !array->tensor) return FF_OK;
    return FF_FAIL(FF_ERROR_SHAPE, "%s: shape is %s, which does not go with that of %s, %s",
                   array->name, ff_shape_of(array).text, like->name, ff_shape_of(like).text);
}

ff_status ff_check_index_type(const ff_array *array, int64_t count) {
    if (!array->tensor || array->type == FF_INT64 ||
        (array->type == FF_INT32 && count <= INT32_MAX))
        return FF_OK;
    return FF_FAIL(FF_ERROR_DTYPE, "%s: type is %s, expected %sint64", array->name,
                   ff_type_name(array->type), count <= INT32_MAX ? "int32 or " : "");
}

ff_status ff_read_axis(const char *name, int32_t *axis, int d, const ff_array *array) {
    if (axis[d] < -array->rank || axis[d] >= array->rank)
        return FF_FAIL(FF_ERROR_SHAPE, "%s.axis[%d] is %d, but %s has %d axes", name, d, axis[d],
                       array->name, array->rank);
    axis[d] = axis[d] < 0 ? -axis[d] : array->rank - axis[d];
    for (int e = 0; e < d; e++)
        if (axis[e] == axis[d])
            return FF_FAIL(FF_ERROR_ARGUMENT, "%s.axis[%d] repeats axis[%d]", name, d, e);
    return FF_OK;
}

ff_status ff_check_matrix(const ff_array *matrix, int64_t channels) {
    const int64_t entries = ff_size(matrix, 1);
    const double packed = (double)channels * ((double)channels + 1) / 2;
    if (!matrix->tensor ||
        (matrix->rank > 0 && (entries == 1 || entries == channels || (double)entries == packed)))
        return FF_OK;
    return FF_FAIL(FF_ERROR_SHAPE,
                   "%s: shape is %s, expected a last axis of %.0f (packed), %" PRId64
                   " (diagonal) or 1 (scalar)",
                   matrix->name, ff_shape_of(matrix).text, packed, channels);
}

ff_status ff_check_same_type(const ff_array *array, const ff_array *like) {
    if (!array->tensor || !like->tensor || array->type == like->type) return FF_OK;
    return FF_FAIL(FF_ERROR_DTYPE, "%s: type is %s, expected %s like %s", array->name,
                   ff_type_name(array->type), ff_type_name(like->type), like->name);
}

static bool computes_in_float32(const ff_array *array) {
    return array->type == FF_FLOAT32 || ff_is_compact(array->type);
}

ff_status ff_check_resampled_types(const ff_array *out, const ff_array *field, bool copies) {
    if (computes_in_float32(field) && !computes_in_float32(out))
        return FF_FAIL(FF_ERROR_DTYPE,
                       "%s: type is %s, expected float32 or a compact type, as %s is %s", out->name,
                       ff_type_name(out->type), field->name, ff_type_name(field->type));
    if (computes_in_float32(field)) return FF_OK;
    if (field->type != FF_FLOAT64 && !copies)
        return FF_FAIL(FF_ERROR_DTYPE,
                       "%s: type is %s, which can only be copied: at order 0, with no dst boundary "
                       "or antialiasing",
                       field->name, ff_type_name(field->type));
    return ff_check_same_type(out, field);
}

ff_status ff_check_alike(const ff_array *array, const ff_array *like) {
    if (!array->tensor || !like->tensor) return FF_OK;
    bool same = array->rank == like->rank;
    for (int back = 1; same && back <= array->rank; back++)
        same = ff_size(array, back) == ff_size(like, back);
    if (!same)
        return FF_FAIL(FF_ERROR_SHAPE, "%s: shape is %s, expected %s like %s", array->name,
                       ff_shape_of(array).text, ff_shape_of(like).text, like->name);
    return ff_check_same_type(array, like);
}
