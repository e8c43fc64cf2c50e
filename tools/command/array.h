/* Voxels in memory, in NIfTI's order: the first axis is the fastest, and channels are planes. */
#ifndef COMMAND_ARRAY_H
#define COMMAND_ARRAY_H

#include <fastfields/fastfields.h>

#include "scoped.h"

#define SCOPED_ARRAY SCOPED(array_free)

/* All that the arrays of one computation have in common. */
struct format {
    DLDevice device;
    int ndim;  /* spatial axes */
    bool wide; /* float64, else float32 */
};

struct array {
    struct format format;
    int64_t shape[FF_MAX_DIM + 1]; /* the spatial axes, then the channels */
    int64_t strides[FF_MAX_DIM + 1];
    int64_t count;
    void *host;
    void *on_gpu; /* NULL on the CPU */
};

/* The host side starts as zeros. */
struct array array_make(struct format format, const int64_t *shape, int channels);
void array_free(struct array *array);

/* A view, which is not to be freed. */
struct array array_channel(const struct array *array, int channel);

/* The array as the library sees it: on the GPU if it has one. */
DLTensor array_tensor(struct array *array);

/* Copy to the GPU before a library call, and back after it. On the CPU they do nothing. */
void array_send(const struct array *array);
void array_fetch(struct array *array);

static inline double array_get(const struct array *array, int64_t i) {
    return array->format.wide ? ((const double *)array->host)[i] : ((const float *)array->host)[i];
}

static inline void array_set(struct array *array, int64_t i, double value) {
    if (array->format.wide)
        ((double *)array->host)[i] = value;
    else
        ((float *)array->host)[i] = (float)value;
}

#endif
