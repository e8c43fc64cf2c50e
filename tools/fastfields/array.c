#include "array.h"

#include <stdlib.h>

#include "ff_config.h"
#include "report.h"

#if FF_CUDA
#include <cuda_runtime_api.h>

static void require_cuda(cudaError_t error) {
    if (error != cudaSuccess) fail("--device cuda", "%s", cudaGetErrorString(error));
}
#endif

static size_t byte_size(const struct array *array) {
    return (size_t)array->count * (size_t)array->format.type->bytes;
}

struct array array_make(struct format format, const int64_t *shape, int64_t channels) {
    return array_make_compound(format, shape, channels, 1);
}

struct array array_make_compound(struct format format, const int64_t *shape, int64_t channels,
                                 int components) {
    struct array array = {.format = format, .components = components, .count = components};
    for (int d = 0; d <= format.ndim; d++) {
        array.shape[d] = d < format.ndim ? shape[d] : channels;
        array.strides[d] = array.count;
        array.count *= array.shape[d];
    }
    array.host = allocate_zeros(byte_size(&array), 1);
#if FF_CUDA
    if (format.device.device_type == kDLCUDA)
        require_cuda(cudaMalloc(&array.on_gpu, byte_size(&array)));
#endif
    return array;
}

void array_free(struct array *array) {
    free(array->host);
#if FF_CUDA
    if (!array->on_gpu) return;
    require_cuda(cudaDeviceSynchronize()); /* cudaFree is not promised to wait for kernels */
    require_cuda(cudaFree(array->on_gpu));
#endif
}

struct array array_channels(const struct array *array, int64_t first, int64_t count) {
    struct array view = *array;
    view.shape[view.format.ndim] = count;
    view.count = count * view.strides[view.format.ndim];
    size_t offset = (size_t)first * byte_size(&view) / (size_t)count;
    view.host = (char *)view.host + offset;
    if (view.on_gpu) view.on_gpu = (char *)view.on_gpu + offset;
    return view;
}

static DLDataType dtype_of(const struct voxel_type *type) {
    DLDataTypeCode integer = type->lowest < 0 ? kDLInt : kDLUInt;
    return ff_dtype(type->is_integer ? integer : kDLFloat, 8 * type->bytes);
}

static DLTensor make_tensor(const struct array *array, int ndim, int64_t *shape, int64_t *strides) {
    DLTensor tensor = ff_tensor_make(array->on_gpu ? array->on_gpu : array->host,
                                     dtype_of(array->format.type), ndim, shape);
    tensor.strides = strides;
    tensor.device = array->format.device;
    return tensor;
}

DLTensor array_series(struct array *array) {
    const int ndim = array->format.ndim;
    for (int d = 0; d <= ndim; d++) {
        const int from = d == 0 ? ndim : d - 1;
        array->series_shape[d] = array->shape[from];
        array->series_strides[d] = array->strides[from];
    }
    array->series_shape[ndim + 1] = array->components;
    array->series_strides[ndim + 1] = 1;
    return make_tensor(array, ndim + 2, array->series_shape, array->series_strides);
}

DLTensor array_tensor(struct array *array) {
    if (array->components > 1) return array_series(array);
    return make_tensor(array, array->format.ndim + 1, array->shape, array->strides);
}

void array_upload(const struct array *array) {
    if (!array->on_gpu) return;
#if FF_CUDA
    require_cuda(cudaMemcpy(array->on_gpu, array->host, byte_size(array), cudaMemcpyHostToDevice));
#endif
}

void array_download(struct array *array) {
    if (!array->on_gpu) return;
#if FF_CUDA
    require_cuda(cudaMemcpy(array->host, array->on_gpu, byte_size(array), cudaMemcpyDeviceToHost));
#endif
}

void array_add(struct array *to, const struct array *from, double factor) {
    for (int64_t i = 0; i < to->count; i++)
        array_set(to, i, array_get(to, i) + factor * array_get(from, i));
}
