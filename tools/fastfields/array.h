/* Voxel arrays in NIfTI's order: the first axis varies fastest, and the channels are planar. The
 * components of an RGB or complex voxel are interleaved. With --device cuda, an array has a buffer
 * on the host and another on the GPU. */
#ifndef COMMAND_ARRAY_H
#define COMMAND_ARRAY_H

#include <fastfields/fastfields.h>

#include "io/voxel_type.h"
#include "scoped.h"

#define SCOPED_ARRAY SCOPED(array_free)

/* An array's device, number of axes and type. */
struct format {
    DLDevice device;
    int ndim; /* spatial axes */
    const struct voxel_type *type;
};

struct array {
    struct format format;
    int64_t shape[FF_MAX_DIM + 1]; /* the spatial axes, then the channels */
    int64_t strides[FF_MAX_DIM + 1];
    int components; /* of a voxel, each of the format's type */
    int64_t count;  /* of values */
    void *host;
    void *on_gpu; /* NULL on the CPU */
    /* For array_series(). */
    int64_t series_shape[FF_MAX_DIM + 2], series_strides[FF_MAX_DIM + 2];
};

/* The host buffer is zeroed. */
struct array array_make(struct format format, const int64_t *shape, int64_t channels);
struct array array_make_compound(struct format format, const int64_t *shape, int64_t channels,
                                 int components);
void array_free(struct array *array);

/* Views, which are not to be freed. */
struct array array_channels(const struct array *array, int64_t first, int64_t count);

static inline struct array array_channel(const struct array *array, int64_t channel) {
    return array_channels(array, channel, 1);
}

/* A tensor (channels, *spatial, components), over the GPU buffer if there is one. */
DLTensor array_series(struct array *array);

/* The same, but (*spatial, channels) if voxels have one component. */
DLTensor array_tensor(struct array *array);
#define TENSOR(array) ((DLTensor[]){array_tensor(array)})

/* Copy to the GPU before a library call, and back after it. On the CPU they do nothing. */
void array_upload(const struct array *array);
void array_download(struct array *array);

/* On the host, for floats of one type and shape: to += factor * from. */
void array_add(struct array *to, const struct array *from, double factor);

static inline void *array_at(const struct array *array, int64_t i) {
    return (char *)array->host + i * array->format.type->bytes;
}

static inline double array_get(const struct array *array, int64_t i) {
    const struct voxel_type *type = array->format.type;
    if (!type->is_integer)
        return type->bytes == 8 ? ((const double *)array->host)[i]
                                : ((const float *)array->host)[i];
    double value;
    voxels_decode(type, &value, array_at(array, i), 1);
    return value;
}

/* For an array of floats. */
static inline void array_set(struct array *array, int64_t i, double value) {
    if (array->format.type->bytes == 8)
        ((double *)array->host)[i] = value;
    else
        ((float *)array->host)[i] = (float)value;
}

#endif
