/* deform: composition, exponential, Jacobian determinant and inverse of displacement fields.
 *
 * A displacement u represents the map p -> p + u(p) on its own grid. It is
 * (*batch, *spatial, ndim), and component d is in voxels along axis d. It is interpolated linearly,
 * and extended by the boundary conditions. A voxel with an interpolation weight of 0 is ignored,
 * even if it is not finite. All tensors of a call are float32, or all float64, and an output has
 * every batch axis of the inputs.
 */
#ifndef FF_API_DEFORM_H
#define FF_API_DEFORM_H

#include "../core/bound.h"
#include "../core/context.h"

#define FF_MAX_EXP_STEPS 64

FF_BEGIN_C

typedef struct ff_deforming {
    uint64_t size;
    int32_t ndim;              /* 1 to FF_MAX_DIM */
    int32_t bound[FF_MAX_DIM]; /* an ff_bound, FF_BOUND_SLIDING included */
    int32_t steps;             /* squarings in ff_exp: 0 to FF_MAX_EXP_STEPS */
    int32_t max_iterations;    /* of ff_invert, per voxel: 0 or more */
    double tolerance;          /* of ff_invert, in voxels: finite, and 0 or more */
} ff_deforming;

static inline ff_deforming ff_deforming_make(int ndim, ff_bound bound) {
    const int32_t b = (int32_t)bound;
    ff_deforming deforming = {sizeof(ff_deforming), ndim, {b, b, b}, 8, 100, 1e-3};
    return deforming;
}

/* out(p) = v(p) + u(p + v(p)). Warping an image by out equals warping it by u, and then by v. */
FF_API ff_status ff_compose(ff_context *ctx, const DLTensor *out, const DLTensor *u,
                            const DLTensor *v, const ff_deforming *deforming);

/* The exponential of a stationary velocity field, by scaling and squaring: velocity / 2^steps,
 * composed with itself `steps` times. */
FF_API ff_status ff_exp(ff_context *ctx, const DLTensor *out, const DLTensor *velocity,
                        const ff_deforming *deforming);

/* out (*batch, *spatial, 1) = det(I + grad u), by central differences. At the border they are
 * one-sided, except with FF_BOUND_DFT. The map folds where this is 0 or less. */
FF_API ff_status ff_jacobian_det(ff_context *ctx, const DLTensor *out, const DLTensor *u,
                                 const ff_deforming *deforming);

/* Backward passes. d_out is the gradient of a loss with respect to the result of the forward call,
 * and the arguments after it are that call's. The outputs are the gradients with respect to its
 * inputs. They too have every batch axis, so sum them over those along which an input broadcasts.
 * Where d_out is 0 it contributes nothing, even if the inputs are not finite there.
 *
 * Either of d_u and d_v may be NULL. d_u is a scatter, as accurate and as reproducible as ff_push.
 */
FF_API ff_status ff_compose_backward(ff_context *ctx, const DLTensor *d_u, const DLTensor *d_v,
                                     const DLTensor *d_out, const DLTensor *u, const DLTensor *v,
                                     const ff_deforming *deforming);

/* history (count, *batch, *spatial, ndim) gets the results of the first `count` squarings of
 * ff_exp. If count is `steps`, which is the most, the last of them is the exponential. */
FF_API ff_status ff_exp_history(ff_context *ctx, const DLTensor *history, const DLTensor *velocity,
                                const ff_deforming *deforming);

/* `history` is from ff_exp_history, with a count of at least steps - 1. */
FF_API ff_status ff_exp_backward(ff_context *ctx, const DLTensor *d_velocity, const DLTensor *d_out,
                                 const DLTensor *velocity, const DLTensor *history,
                                 const ff_deforming *deforming);

FF_API ff_status ff_jacobian_det_backward(ff_context *ctx, const DLTensor *d_u,
                                          const DLTensor *d_out, const DLTensor *u,
                                          const ff_deforming *deforming);

/* One report covers the whole batch. */
typedef struct ff_invert_report {
    double residual;     /* the largest norm of compose(u, out); infinite if one is not finite */
    int64_t iterations;  /* the maximum over voxels */
    int64_t unconverged; /* voxels whose residual is above the tolerance */
    int64_t folded;      /* voxels where u's Jacobian determinant is 0 or less */
} ff_invert_report;

/* Finds the `out` for which compose(u, out) is 0. Where u folds there may be several solutions or
 * none, and the voxel gets the best one found. A voxel where u is not finite, or whose iteration
 * keeps landing on such voxels, gets NaN and counts as unconverged. `report` may be NULL. If it is
 * not, a CUDA call synchronises, and fails during graph capture. */
FF_API ff_status ff_invert(ff_context *ctx, const DLTensor *out, const DLTensor *u,
                           const ff_deforming *deforming, ff_invert_report *report);

FF_END_C

#endif
