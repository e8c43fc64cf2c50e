/* A tensor argument after it has been checked. */
#ifndef FF_LIB_ARRAY_H
#define FF_LIB_ARRAY_H

#include <fastfields/core/tensor.h>

#include "fail.h"
#include "kernels/operand.h"

#define FF_MAX_RANK 64

/* All zeros is an absent array. */
typedef struct {
    const char *name;
    const DLTensor *tensor;
    char *data; /* the first element */
    DLDevice device;
    ff_type type;
    int rank, bits;
    bool is_output;
    bool fits_32_bits;    /* every offset does, and every size has two bits to spare */
    int64_t count;        /* of elements */
    uintptr_t begin, end; /* the addresses that it spans */
} ff_array;

/* With FF_ANY_TYPE, any ff_type passes; otherwise only float32 and float64. */
typedef enum { FF_INPUT = 0, FF_OUTPUT = 1, FF_OPTIONAL = 2, FF_ANY_TYPE = 4 } ff_usage;

/* Checks a tensor. `usage` combines ff_usage flags. */
ff_status ff_array_from(ff_array *array, const DLTensor *tensor, const char *name, int usage);

/* Reduces a device to kDLCPU or kDLCUDA. */
ff_status ff_device_resolve(DLDevice *device, const char *name);

/* Checks that the present arrays share one device, which it returns, and that no output meets
 * another array. */
ff_status ff_check_placement(const ff_array *arrays, int count, DLDevice *device);

/* If `in` is exactly the elements of `out`, lets the two pass ff_check_placement. */
bool ff_merge_in_place(const ff_array *out, ff_array *in);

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

const char *ff_type_name(ff_type type);

/* Axes count back from the last, which is 1. One that the array lacks has size 1, and one of size 1
 * has stride 0, which is all that broadcasting takes. */
static inline int64_t ff_size(const ff_array *array, int back) {
    return array->tensor && back <= array->rank ? array->tensor->shape[array->rank - back] : 1;
}

static inline int64_t ff_stride(const ff_array *array, int back) {
    if (!array->tensor || ff_size(array, back) == 1 || array->count == 0) return 0;
    if (array->tensor->strides) return array->tensor->strides[array->rank - back];
    int64_t stride = 1;
    for (int inner = 1; inner < back; inner++) stride *= ff_size(array, inner);
    return stride;
}

/* With its last axis as the channels, and no other stride set. */
static inline ff_operand ff_operand_of(const ff_array *array) {
    return (ff_operand){
        array->data, array->tensor ? ff_size(array, 1) : 0, ff_stride(array, 1), 0, {0}};
}

/* "(2, 3, 4)", for messages. */
typedef struct {
    char text[96];
} ff_shape_text;

ff_shape_text ff_shape_of(const ff_array *array);

#endif
