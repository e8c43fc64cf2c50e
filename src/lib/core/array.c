#include "array.h"

#include <stdio.h>

ff_shape_text ff_shape_of(const ff_array *array) {
    ff_shape_text shape = {"("};
    const int limit = sizeof shape.text - sizeof ", -9223372036854775808, ...)";
    int length = 1, back = array->rank;
    for (; back > 0 && length < limit; back--)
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

DLDataType ff_dtype_of(ff_type type) {
    return ff_dtype(types[type].code, 8 * ff_type_bytes(type));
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
        int64_t extent = 0;
        if (__builtin_mul_overflow(ff_size(array, back) - 1, ff_stride(array, back), &extent) ||
            extent <= -FF_MAX_ELEMENTS || extent >= FF_MAX_ELEMENTS ||
            above + below + ff_abs(extent) >= FF_MAX_ELEMENTS)
            return FF_FAIL(FF_ERROR_SHAPE, "%s: strides span more than the limit of 2^48 elements",
                           array->name);
        *(extent < 0 ? &below : &above) += ff_abs(extent);
    }
    array->fits_32_bits &= above + below < INT32_MAX;
    array->begin = (uintptr_t)array->data - (uintptr_t)below * (array->bits / 8);
    array->end = (uintptr_t)array->data + (uintptr_t)(above + 1) * (array->bits / 8);
    return FF_OK;
}

/* Each stride must exceed the extent of all the axes with smaller strides. */
static ff_status check_no_self_overlap(const ff_array *array) {
    for (int back = 1; back <= array->rank; back++) {
        if (ff_size(array, back) == 1) continue;
        const int64_t stride = ff_abs(ff_stride(array, back));
        int64_t extent = 0;
        for (int other = 1; other <= array->rank; other++) {
            const int64_t other_stride = ff_abs(ff_stride(array, other));
            if (other != back && other_stride <= stride)
                extent += other_stride * (ff_size(array, other) - 1);
        }
        if (stride <= extent)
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
