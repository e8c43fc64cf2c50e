/* filter: the kernel of one axis as the caller gives it, before it is folded. */
#ifndef FF_LIB_FILTER_KERNEL_H
#define FF_LIB_FILTER_KERNEL_H

#include "kernels/dispatch/filter_dispatch.h"
#include "lib/core/checks.h"

typedef enum { FF_KERNEL_BOX, FF_KERNEL_TAPS, FF_KERNEL_GAUSSIAN } ff_kernel_kind;

/* Its taps are at the offsets from `first` to `last`. The identity is a box of one tap. */
typedef struct {
    ff_kernel_kind kind;
    int64_t first, last;
    const double *taps;
    double sigma, gain; /* a Gaussian's width in voxels, and the factor of its derivative */
    int derivative;
} ff_kernel;

/* Checks the options, and reads the kernel of each spatial axis. */
ff_status ff_read_kernels(ff_kernel kernel[FF_MAX_DIM], ff_kernel_kind kind,
                          const ff_filter_options *filter);

ff_status ff_check_filtered(const ff_array *out, const ff_array *field, int ndim);

/* The most taps that the kernel needs on an axis whose n and bound are set. A box needs none. */
int64_t ff_folded_length(const ff_kernel *kernel, const ff_filter_axis *axis);

/* Completes that axis with the kernel, or with its transpose. `taps` receives the weights. */
void ff_fold_kernel(ff_filter_axis *axis, const ff_kernel *kernel, bool transposes, double *taps);

#endif
