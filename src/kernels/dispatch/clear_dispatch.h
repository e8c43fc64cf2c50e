/* Setting a strided array to zero, before a sum is added to it. */
#ifndef FF_KERNELS_CLEAR_DISPATCH_H
#define FF_KERNELS_CLEAR_DISPATCH_H

#include "kernels/common/base.h"

/* Strides are in elements, positive where the size is above 1, and the smallest comes last. */
typedef struct {
    void *data;
    int element_bytes;
    int64_t size[3], stride[3];
} ff_clear_job;

#endif
