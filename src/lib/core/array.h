/* A tensor argument after it has been checked. */
#ifndef FF_LIB_CORE_ARRAY_H
#define FF_LIB_CORE_ARRAY_H

#include <fastfields/core/tensor.h>

#include "fail.h"
#include "kernels/common/operand.h"

/* All zeros is an absent array. */
typedef struct {
    const char *name;
    const DLTensor *tensor;
    char *data; /* the first element */
    DLDevice device;
    ff_type type;
    int rank, bits;
    bool is_output;
    bool fits_32_bits;    /* every offset is below 2^31, and every size below 2^29 */
    int64_t count;        /* of elements */
    uintptr_t begin, end; /* its range of addresses */
} ff_array;

/* With FF_ANY_TYPE, any ff_type passes; otherwise only float32 and float64. */
enum { FF_INPUT = 0, FF_OUTPUT = 1, FF_OPTIONAL = 2, FF_ANY_TYPE = 4 };

/* Checks a tensor. `usage` combines those flags. */
ff_status ff_array_from(ff_array *array, const DLTensor *tensor, const char *name, int usage);

/* Reduces a device to kDLCPU or kDLCUDA. */
ff_status ff_device_resolve(DLDevice *device, const char *name);

/* Checks that the present arrays share one device, which it returns, and that no output overlaps
 * another array. */
ff_status ff_check_placement(const ff_array *arrays, int count, DLDevice *device);

/* Returns whether `in` has exactly the elements of `out`. If so, ff_check_placement allows that. */
bool ff_merge_in_place(const ff_array *out, ff_array *in);

const char *ff_type_name(ff_type type);
DLDataType ff_dtype_of(ff_type type);

/* `back` counts axes from the last, which is 1. An axis that the array lacks has size 1, and an
 * axis of size 1 has stride 0, so these two implement broadcasting. */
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

/* An operand with the array's last axis as its channels, and no other stride set. */
static inline ff_operand ff_operand_of(const ff_array *array) {
    return (ff_operand){.data = array->data,
                        .channels = array->tensor ? ff_size(array, 1) : 0,
                        .channel_stride = ff_stride(array, 1)};
}

/* "(2, 3, 4)", for messages. */
typedef struct {
    char text[96];
} ff_shape_text;

ff_shape_text ff_shape_of(const ff_array *array);

#endif
