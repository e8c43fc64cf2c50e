/* filter: separable correlation, Gaussian smoothing and its derivatives, and the box mean.
 *
 * out and field are (*batch, *spatial, C), with the same shape and `ndim` spatial axes. Their types
 * are as in ff_pull. Along each axis, with a kernel w centred on its tap c,
 *
 *   out[i] = the sum over t of w[t] field[i + t - c]
 *
 * where the boundary condition extends the field. A kernel may be longer than its axis. A NaN or an
 * infinity affects only the results that give it a nonzero weight.
 */
#ifndef FF_API_FILTER_H
#define FF_API_FILTER_H

#include "../core/bound.h"
#include "../core/context.h"

FF_BEGIN_C

#define FF_MAX_KERNEL_LENGTH (1 << 24) /* taps; a box may have FF_MAX_ELEMENTS */
#define FF_MAX_DERIVATIVE 32

/* Each array has one entry for each spatial axis. A function ignores the others' members. */
typedef struct ff_filter_options {
    uint64_t size;
    int32_t ndim;              /* 1 to FF_MAX_DIM */
    int32_t transpose;         /* nonzero: the adjoint, which is the backward pass */
    int32_t bound[FF_MAX_DIM]; /* an ff_bound */

    /* ff_gaussian */
    int32_t derivative[FF_MAX_DIM]; /* its order, 0 to FF_MAX_DERIVATIVE */
    double sigma[FF_MAX_DIM];       /* 0 or more, in the units of voxel_size */
    double truncate[FF_MAX_DIM];    /* the radius, in sigmas */
    double voxel_size[FF_MAX_DIM];  /* positive */

    /* ff_correlate and ff_box. The centre is tap length / 2 + origin, as in SciPy. */
    int64_t length[FF_MAX_DIM], origin[FF_MAX_DIM];

    /* ff_correlate: `length` finite weights in host memory, or NULL to skip the axis. */
    const double *kernel[FF_MAX_DIM];
} ff_filter_options;

/* The same boundary condition on every axis. Every filter is the identity until its kernel, sigma
 * or length is set. */
static inline ff_filter_options ff_filter_options_make(int ndim, ff_bound bound) {
    ff_filter_options options = {sizeof(ff_filter_options),
                                 ndim,
                                 0,
                                 {(int32_t)bound, (int32_t)bound, (int32_t)bound},
                                 {0, 0, 0},
                                 {0, 0, 0},
                                 {4, 4, 4},
                                 {1, 1, 1},
                                 {1, 1, 1},
                                 {0, 0, 0},
                                 {NULL, NULL, NULL}};
    return options;
}

FF_API ff_status ff_correlate(ff_context *ctx, const DLTensor *out, const DLTensor *field,
                              const ff_filter_options *filter);

/* The taps are SciPy's: with s = sigma / voxel_size, a Gaussian is sampled within a radius of
 * floor(truncate s + 1/2) voxels, and normalised to sum to 1. A derivative is in the units of
 * voxel_size, and is refused if the radius is 0. */
FF_API ff_status ff_gaussian(ff_context *ctx, const DLTensor *out, const DLTensor *field,
                             const ff_filter_options *filter);

/* The mean of `length` voxels on each axis. Its cost levels off as the length grows. Nothing is
 * subtracted from a sum, so a large value leaves no error in the windows that do not hold it. */
FF_API ff_status ff_box(ff_context *ctx, const DLTensor *out, const DLTensor *field,
                        const ff_filter_options *filter);

FF_END_C

#endif
