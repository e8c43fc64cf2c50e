/* pushpull: B-spline sampling of a field at points (pull), and its adjoint, splatting (push).
 *
 * With D spatial axes (1 to 3) and C channels:
 *
 *   field          (*batch, *spatial, C)         float32 or float64
 *   values         (*batch, *points, C)          the field's type
 *   grid           (*batch, *points, D)          float32 or float64, whatever the field's type
 *   displacement   (*batch, *points, D)          likewise, with exactly D point axes
 *   affine         (*batch, D or D + 1, D + 1)   likewise; a last row is ignored
 *
 * A grid may have any number of point axes. To distinguish them from batch axes, the field or the
 * affine must then have every batch axis, if only with size 1, and so must the grid or the values.
 * For example, with a field of (3, 8, 1), a grid of (5, 1) is five batch items, and a grid of
 * (1, 5, 1) is five points.
 *
 * These functions do not prefilter: above order 1, a field holds spline coefficients (splinc.h). A
 * point with a NaN or infinite coordinate gathers NaN and scatters nothing. Boundary conditions are
 * applied exactly to finite coordinates of any size. docs/conventions.md has the definitions.
 */
#ifndef FF_API_PUSHPULL_H
#define FF_API_PUSHPULL_H

#include "../core/bound.h"
#include "../core/context.h"

FF_BEGIN_C

/* The units of a grid. The last two are PyTorch's normalised coordinates, with and without
 * align_corners. They cannot be combined with an affine, and round as PyTorch does: in the grid's
 * own type, at each step. */
typedef enum ff_units {
    FF_UNITS_VOXELS = 0,
    FF_UNITS_CENTERS = 1, /* x = (g + 1) (n - 1)/2: -1 and 1 are the centres of the end voxels */
    FF_UNITS_EDGES = 2    /* x = (g + 1) n/2 - 1/2: they are the outer edges */
} ff_units;

/* The sample positions, in voxels of the field: 0 is the centre of the first voxel, and component d
 * refers to spatial axis d. With p the index of a point, and A the affine or else the identity:
 *
 *   x = A grid[p]      x = A (p + displacement[p])      x = A p
 */
typedef struct ff_coords {
    uint64_t size;
    const DLTensor *grid;
    const DLTensor *displacement;
    const DLTensor *affine;
    /* The points' shape, for ff_count and its backward pass when no tensor gives it. */
    int64_t points_shape[FF_MAX_DIM];
    int32_t units; /* an ff_units */
    /* 0 for a dense displacement. From 1 to FF_MAX_ORDER, the displacement is coarse: it holds the
     * control points of a B-spline of this order, on a grid of any size, and point p moves by the
     * value of that spline at B p. The control points are in units of p, are not prefiltered, and
     * are replicated beyond their ends. B is coarse_affine, which has no batch axis. If that is
     * NULL, the two grids share their outer edges. */
    int32_t coarse_order;
    const DLTensor *coarse_affine;
} ff_coords;

/* Pass at most one of grid and displacement, and at least one of the three tensors. */
static inline ff_coords ff_coords_make(const DLTensor *grid, const DLTensor *displacement,
                                       const DLTensor *affine) {
    ff_coords at = {sizeof(ff_coords), grid, displacement, affine, {-1, -1, -1},
                    FF_UNITS_VOXELS,   0,    NULL};
    return at;
}

static inline ff_coords ff_coords_grid(const DLTensor *grid) {
    return ff_coords_make(grid, NULL, NULL);
}

static inline ff_coords ff_coords_displacement(const DLTensor *displacement) {
    return ff_coords_make(NULL, displacement, NULL);
}

static inline ff_coords ff_coords_coarse(const DLTensor *control_points, int order) {
    ff_coords at = ff_coords_displacement(control_points);
    at.coarse_order = order;
    return at;
}

static inline ff_coords ff_coords_affine(const DLTensor *affine) {
    return ff_coords_make(NULL, NULL, affine);
}

/* The field of view. Points outside it pull `fill`, have zero derivatives and scatter nothing. */
typedef enum ff_extrapolate {
    FF_EXTRAPOLATE_ALWAYS = 0,  /* every point */
    FF_EXTRAPOLATE_CENTERS = 1, /* -margin <= x <= n - 1 + margin on every axis */
    FF_EXTRAPOLATE_EDGES = 2,   /* the same, half a voxel wider on each side */
    FF_EXTRAPOLATE_VOXELS = 3,  /* -1/2 <= x < n - 1/2 with no margin, as in ITK */
    /* Every point, but an x outside [0, n - 1] is first moved by a multiple of n - 1: from below
     * into (0, n - 1], from above into [0, n - 1), and to 0 if n is 1. With dct1, this is SciPy's
     * `wrap`. */
    FF_EXTRAPOLATE_WRAP = 4
} ff_extrapolate;

/* Which voxel order 0 takes for a point halfway between two. The last two rules compare the indices
 * of the stored voxels, so they are reversed where a boundary condition mirrors the field. */
typedef enum ff_ties {
    FF_TIES_UP = 0,     /* the one at the larger coordinate */
    FF_TIES_HIGHER = 1, /* the one with the higher index; as in SciPy, dct1 goes up at n - 1/2 */
    FF_TIES_EVEN = 2    /* the one with the even index, as in PyTorch */
} ff_ties;

typedef struct ff_sampling {
    uint64_t size;
    int32_t order[FF_MAX_DIM]; /* 0 to FF_MAX_ORDER, for each spatial axis */
    int32_t bound[FF_MAX_DIM]; /* an ff_bound for each spatial axis */
    int32_t extrapolate;       /* an ff_extrapolate */
    int32_t mode;              /* an ff_mode for push, count and d_field; others ignore it */
    double margin;             /* in voxels; finite, and at least 0 */
    double fill;               /* any value, NaN included */
    int32_t ties;              /* an ff_ties */
    int32_t abs;               /* nonzero: ff_grad and its backward pass use absolute tap weights */
} ff_sampling;

/* The same order and boundary condition on every axis. */
static inline ff_sampling ff_sampling_make(int order, ff_bound bound) {
    ff_sampling sampling = {sizeof(ff_sampling),
                            {order, order, order},
                            {(int32_t)bound, (int32_t)bound, (int32_t)bound},
                            FF_EXTRAPOLATE_ALWAYS,
                            FF_MODE_SET,
                            0.05,
                            0.0,
                            FF_TIES_UP,
                            0};
    return sampling;
}

/* out (*batch, *points, C) is the field sampled at the points. Unless the field is float64, the
 * field and out may each be float32 or any compact type (core/tensor.h). If every order is 0, a
 * field of any other integer type is copied to an `out` of the same type, as in ff_pull_labels. */
FF_API ff_status ff_pull(ff_context *ctx, const DLTensor *out, const DLTensor *field,
                         const ff_coords *at, const ff_sampling *sampling);

/* Samples a label map by weighted majority vote: each point gets the label whose voxels have the
 * largest sum of weights. Sums within 2^-20 of the largest are tied. Ties are broken by position,
 * starting with the nearest voxel, with halves rounded up (docs/conventions.md has the full order).
 *
 * `labels` and out have the same integer type, of 8 to 64 bits. Orders are 0 or 1, and dst1 and
 * dst2 are not allowed. Taps beyond a zero boundary vote for label 0, and a point that is not
 * finite gets label 0. `fill` is rounded and saturated. */
FF_API ff_status ff_pull_labels(ff_context *ctx, const DLTensor *out, const DLTensor *labels,
                                const ff_coords *at, const ff_sampling *sampling);

/* The adjoint of pull: splats values onto out (*batch, *spatial, C). */
FF_API ff_status ff_push(ff_context *ctx, const DLTensor *out, const DLTensor *values,
                         const ff_coords *at, const ff_sampling *sampling);

/* Pushes ones onto out (*batch, *spatial, 1). */
FF_API ff_status ff_count(ff_context *ctx, const DLTensor *out, const ff_coords *at,
                          const ff_sampling *sampling);

/* out (*batch, *points, C, D) is the spatial gradient of pull, per voxel of the field. At a knot,
 * it is the right-hand derivative. */
FF_API ff_status ff_grad(ff_context *ctx, const DLTensor *out, const DLTensor *field,
                         const ff_coords *at, const ff_sampling *sampling);

/* out (*batch, *points, C, D (D + 1) / 2) is the spatial Hessian of pull: the diagonal, then the
 * upper triangle by rows, so (00 11 01) or (00 11 22 01 02 12). */
FF_API ff_status ff_hess(ff_context *ctx, const DLTensor *out, const DLTensor *field,
                         const ff_coords *at, const ff_sampling *sampling);

/* Backward passes. d_out is the gradient of a loss with respect to the result of the forward call,
 * and may broadcast along batch axes. The arguments after it are that call's. The outputs are the
 * gradients with respect to
 *
 *   d_field, d_values   the field, or the values
 *   d_points            the grid or the displacement, coarse or not, whichever `at` holds
 *   d_affine            the affine; a last row is set to 0
 *
 * Each has the shape and type of that input, or is NULL if it is not wanted. `field` and `values`
 * are read only for d_points and d_affine, and may otherwise be NULL. */
FF_API ff_status ff_pull_backward(ff_context *ctx, const DLTensor *d_field,
                                  const DLTensor *d_points, const DLTensor *d_affine,
                                  const DLTensor *d_out, const DLTensor *field, const ff_coords *at,
                                  const ff_sampling *sampling);

FF_API ff_status ff_push_backward(ff_context *ctx, const DLTensor *d_values,
                                  const DLTensor *d_points, const DLTensor *d_affine,
                                  const DLTensor *d_out, const DLTensor *values,
                                  const ff_coords *at, const ff_sampling *sampling);

FF_API ff_status ff_count_backward(ff_context *ctx, const DLTensor *d_points,
                                   const DLTensor *d_affine, const DLTensor *d_out,
                                   const ff_coords *at, const ff_sampling *sampling);

/* With sampling->abs, only d_field is defined. */
FF_API ff_status ff_grad_backward(ff_context *ctx, const DLTensor *d_field,
                                  const DLTensor *d_points, const DLTensor *d_affine,
                                  const DLTensor *d_out, const DLTensor *field, const ff_coords *at,
                                  const ff_sampling *sampling);

FF_END_C

#endif
