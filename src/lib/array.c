#include "array.h"

#include <stdio.h>

ff_shape_text ff_shape_of(const ff_array *array) {
    ff_shape_text shape = {"("};
    const int room = sizeof shape.text - sizeof ", -9223372036854775808, ...)";
    int length = 1, back = array->rank;
    for (; back > 0 && length < room; back--)
        length += sprintf(shape.text + length, "%s%" PRId64, length > 1 ? ", " : "",
                          ff_size(array, back));
    (void)sprintf(shape.text + length, "%s)", back > 0 ? ", ..." : "");
    return shape;
}

ff_status ff_device_resolve(DLDevice *device, const char *name) {
    const int kind = (int)device->device_type;
    if (kind == kDLCPU || kind == kDLCUDAHost) {
        *device = (DLDevice){kDLCPU, 0};
    } else if (kind == kDLCUDA || kind == kDLCUDAManaged) {
        device->device_type = kDLCUDA;
    } else {
        return FF_FAIL(FF_ERROR_DEVICE, "%s: DLPack device type is %d, expected CPU or CUDA", name,
                       kind);
    }
    return FF_OK;
}

static const struct {
    const char *name;
    DLDataTypeCode code;
} types[FF_TYPE_COUNT] = {{"float32", kDLFloat},   {"float64", kDLFloat}, {"float16", kDLFloat},
                          {"bfloat16", kDLBfloat}, {"uint8", kDLUInt},    {"int16", kDLInt},
                          {"uint16", kDLUInt},     {"int8", kDLInt},      {"int32", kDLInt},
                          {"uint32", kDLUInt},     {"int64", kDLInt},     {"uint64", kDLUInt}};

const char *ff_type_name(ff_type type) {
    return types[type].name;
}

static ff_status find_type(ff_type *found, const DLTensor *tensor, const char *name, int usage) {
    static const char *const kinds[] = {"int", "uint", "float", "handle", "bfloat", "complex"};
    const DLDataType type = tensor->dtype;
    if (type.lanes != 1)
        return FF_FAIL(FF_ERROR_DTYPE, "%s: type has %d lanes, expected 1", name, type.lanes);
    for (*found = 0; *found < (usage & FF_ANY_TYPE ? FF_TYPE_COUNT : FF_FLOAT16); ++*found)
        if (type.code == types[*found].code && type.bits == 8 * ff_type_bytes(*found)) return FF_OK;
    return FF_FAIL(FF_ERROR_DTYPE, "%s: type is %s%d, expected %s", name,
                   type.code <= kDLComplex ? kinds[type.code] : "other", type.bits,
                   usage & FF_ANY_TYPE ? "a float of 16 to 64 bits, or an integer of 8 to 64"
                                       : "float32 or float64");
}

/* Empty axes count as 1 towards the limit, so that no product of sizes can overflow. */
static ff_status count_elements(ff_array *array, bool *is_dense) {
    int64_t product = 1;
    bool empty = false;
    array->fits_32_bits = *is_dense = true;
    for (int back = 1; back <= array->rank; back++) {
        const int64_t size = ff_size(array, back);
        if (size < 0)
            return FF_FAIL(FF_ERROR_SHAPE, "%s: shape %s has a negative size", array->name,
                           ff_shape_of(array).text);
        const int64_t *strides = array->tensor->strides;
        *is_dense &= !strides || size == 1 || strides[array->rank - back] == product;
        if (__builtin_mul_overflow(product, ff_max(size, 1), &product) || product > FF_MAX_ELEMENTS)
            return FF_FAIL(FF_ERROR_SHAPE, "%s: shape %s is past the limit of 2^48 elements",
                           array->name, ff_shape_of(array).text);
        empty |= size == 0;
        array->fits_32_bits &= size < INT32_MAX / 4 && product < INT32_MAX;
    }
    array->count = empty ? 0 : product;
    return FF_OK;
}

static ff_status find_span(ff_array *array, bool is_dense) {
    int64_t below = 0, above = is_dense ? array->count - 1 : 0;
    for (int back = 1; !is_dense && back <= array->rank; back++) {
        int64_t reach = 0;
        if (__builtin_mul_overflow(ff_size(array, back) - 1, ff_stride(array, back), &reach) ||
            reach <= -FF_MAX_ELEMENTS || reach >= FF_MAX_ELEMENTS ||
            above + below + ff_abs(reach) >= FF_MAX_ELEMENTS)
            return FF_FAIL(FF_ERROR_SHAPE, "%s: strides span more than the limit of 2^48 elements",
                           array->name);
        *(reach < 0 ? &below : &above) += ff_abs(reach);
    }
    array->fits_32_bits &= above + below < INT32_MAX;
    array->begin = (uintptr_t)array->data - (uintptr_t)below * (array->bits / 8);
    array->end = (uintptr_t)array->data + (uintptr_t)(above + 1) * (array->bits / 8);
    return FF_OK;
}

/* Each stride must step over all that the smaller strides reach. */
static ff_status check_no_self_overlap(const ff_array *array) {
    for (int back = 1; back <= array->rank; back++) {
        if (ff_size(array, back) == 1) continue;
        const int64_t stride = ff_abs(ff_stride(array, back));
        int64_t reach = 0;
        for (int other = 1; other <= array->rank; other++) {
            const int64_t other_stride = ff_abs(ff_stride(array, other));
            if (other != back && other_stride <= stride)
                reach += other_stride * (ff_size(array, other) - 1);
        }
        if (stride <= reach)
            return FF_FAIL(FF_ERROR_OVERLAP, "%s overlaps itself: axis %d has stride %" PRId64,
                           array->name, array->rank - back, ff_stride(array, back));
    }
    return FF_OK;
}

ff_status ff_array_from(ff_array *array, const DLTensor *tensor, const char *name, int usage) {
    *array = (ff_array){0};
    if (!tensor)
        return usage & FF_OPTIONAL ? FF_OK : FF_FAIL(FF_ERROR_ARGUMENT, "%s is NULL", name);
    if (tensor->ndim < 0 || tensor->ndim > FF_MAX_RANK)
        return FF_FAIL(FF_ERROR_SHAPE, "%s has %d axes, expected 0 to %d", name, tensor->ndim,
                       FF_MAX_RANK);
    if (tensor->ndim > 0 && !tensor->shape)
        return FF_FAIL(FF_ERROR_ARGUMENT, "%s: shape is NULL", name);
    FF_TRY(find_type(&array->type, tensor, name, usage));
    array->name = name;
    array->tensor = tensor;
    array->device = tensor->device;
    array->rank = tensor->ndim;
    array->bits = tensor->dtype.bits;
    array->is_output = usage & FF_OUTPUT;
    FF_TRY(ff_device_resolve(&array->device, name));
    bool is_dense = false; /* in C order, with no gaps */
    FF_TRY(count_elements(array, &is_dense));
    if (array->count == 0) return FF_OK;

    if (!tensor->data) return FF_FAIL(FF_ERROR_ARGUMENT, "%s: data is NULL", name);
    array->data = (char *)tensor->data + tensor->byte_offset;
    if ((uintptr_t)array->data & (array->bits / 8 - 1))
        return FF_FAIL(FF_ERROR_ARGUMENT, "%s: data is not aligned to its %d-byte elements", name,
                       array->bits / 8);
    FF_TRY(find_span(array, is_dense));
    return array->is_output && !is_dense ? check_no_self_overlap(array) : FF_OK;
}

static const char *device_name(DLDevice device) {
    return device.device_type == kDLCPU ? "cpu" : "cuda";
}

ff_status ff_check_placement(const ff_array *arrays, int count, DLDevice *device) {
    for (const ff_array *a = arrays; a < arrays + count; a++) {
        if (!a->tensor) continue;
        *device = a->device;
        for (const ff_array *b = arrays; b < a; b++) {
            if (!b->tensor) continue;
            if (a->device.device_type != b->device.device_type ||
                a->device.device_id != b->device.device_id)
                return FF_FAIL(FF_ERROR_DEVICE, "%s is on %s:%d but %s is on %s:%d", a->name,
                               device_name(a->device), a->device.device_id, b->name,
                               device_name(b->device), b->device.device_id);
            if ((a->is_output || b->is_output) && a->begin < b->end && b->begin < a->end)
                return FF_FAIL(FF_ERROR_OVERLAP, "%s overlaps %s", b->name, a->name);
        }
    }
    return FF_OK;
}

bool ff_merge_in_place(const ff_array *out, ff_array *in) {
    bool same = out->data == in->data && out->type == in->type;
    for (int back = 1; same && back <= ff_max(out->rank, in->rank); back++)
        same =
            ff_size(out, back) == ff_size(in, back) && ff_stride(out, back) == ff_stride(in, back);
    if (same) in->begin = in->end = 0;
    return same;
}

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

ff_status ff_check_same_grid(const ff_array *array, const ff_array *model, int ndim) {
    for (int back = 2; back <= ndim + 1; back++)
        if (ff_size(array, back) != ff_size(model, back))
            return FF_FAIL(
                FF_ERROR_SHAPE, "%s: shape is %s, whose spatial axes are not those of %s, %s",
                array->name, ff_shape_of(array).text, model->name, ff_shape_of(model).text);
    return FF_OK;
}

ff_status ff_check_leading_shape(const ff_array *array, int own, const ff_array *model,
                                 int models) {
    bool fits = array->rank - own == model->rank - models;
    for (int back = 1; back <= array->rank - own; back++)
        fits &= ff_size(array, back + own) == ff_size(model, back + models);
    if (fits || !array->tensor) return FF_OK;
    return FF_FAIL(FF_ERROR_SHAPE, "%s: shape is %s, which does not go with that of %s, %s",
                   array->name, ff_shape_of(array).text, model->name, ff_shape_of(model).text);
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

ff_status ff_check_same_type(const ff_array *array, const ff_array *model) {
    if (!array->tensor || !model->tensor || array->type == model->type) return FF_OK;
    return FF_FAIL(FF_ERROR_DTYPE, "%s: type is %s, expected %s like %s", array->name,
                   ff_type_name(array->type), ff_type_name(model->type), model->name);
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

ff_status ff_check_alike(const ff_array *array, const ff_array *model) {
    if (!array->tensor || !model->tensor) return FF_OK;
    bool same = array->rank == model->rank;
    for (int back = 1; same && back <= array->rank; back++)
        same = ff_size(array, back) == ff_size(model, back);
    if (!same)
        return FF_FAIL(FF_ERROR_SHAPE, "%s: shape is %s, expected %s like %s", array->name,
                       ff_shape_of(array).text, ff_shape_of(model).text, model->name);
    return ff_check_same_type(array, model);
}
