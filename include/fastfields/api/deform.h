/* deform: operations on the maps p -> p + u(p) of one grid.
 *
 * A displacement u is (*batch, *spatial, ndim), and its component d is in voxels along axis d.
 * Between voxels it is linear, and past the faces it follows the boundaries. A voxel of weight 0
 * takes no part, even if it is not finite. All tensors of a call are float32, or all float64, and
 * an output has every batch axis of the inputs.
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
    int32_t steps;             /* of ff_exp: 0 to FF_MAX_EXP_STEPS */
    int32_t max_iterations;    /* of ff_invert, at each voxel: 0 or more */
    double tolerance;          /* of ff_invert, in voxels: finite, and 0 or more */
} ff_deforming;

static inline ff_deforming ff_deforming_make(int ndim, ff_bound bound) {
    const int32_t b = (int32_t)bound;
    ff_deforming deforming = {sizeof(ff_deforming), ndim, {b, b, b}, 8, 100, 1e-3};
    return deforming;
}

/* out(p) = v(p) + u(p + v(p)). Pulling an image by out is pulling it by u, and that result by v. */
FF_API ff_status ff_compose(ff_context *ctx, const DLTensor *out, const DLTensor *u,
                            const DLTensor *v, const ff_deforming *deforming);

/* The displacement after flowing along a velocity for unit time. It is velocity / 2^steps, composed
 * with itself `steps` times. */
FF_API ff_status ff_exp(ff_context *ctx, const DLTensor *out, const DLTensor *velocity,
                        const ff_deforming *deforming);

/* out (*batch, *spatial, 1) = det(I + grad u), by central differences. At a face they are
 * one-sided, unless the boundary is FF_BOUND_DFT. The map folds where this is 0 or less. */
FF_API ff_status ff_jacobian_det(ff_context *ctx, const DLTensor *out, const DLTensor *u,
                                 const ff_deforming *deforming);

/* For the whole batch. */
typedef struct ff_invert_report {
    double residual;     /* the largest length of compose(u, out); infinite if one is not finite */
    int64_t iterations;  /* the most that a voxel took */
    int64_t unconverged; /* voxels whose residual is above the tolerance */
    int64_t folded;      /* voxels where u's Jacobian determinant is 0 or less */
} ff_invert_report;

/* Finds the `out` for which compose(u, out) is 0. Where u folds there are several, or none, and a
 * voxel gets the best that was found. One where u is not finite, or whose search keeps landing on
 * such voxels, gets NaN, and counts as unconverged. `report` may be NULL; if it is not, a call on a
 * GPU waits for the result, and refuses graph capture. */
FF_API ff_status ff_invert(ff_context *ctx, const DLTensor *out, const DLTensor *u,
                           const ff_deforming *deforming, ff_invert_report *report);

FF_END_C

#endif
