/* warp: chains of affines and fields in world coordinates, and resampling an image through one.
 *
 * A chain maps a world point x of the output to a world point y of the input. Its first step acts
 * first, as in antsApplyTransforms. Points are float64 throughout. D is the chain's ndim, 2 or 3.
 *
 * These functions read values on the host, so on CUDA they wait for the device, and a graph cannot
 * capture them. docs/conventions.md has the definitions.
 */
#ifndef FF_API_WARP_H
#define FF_API_WARP_H

#include "filter.h"
#include "resize.h"

FF_BEGIN_C

/* x -> m (x, 1). The last row is ignored. In 2-D, so are row 2 and column 2. */
typedef struct ff_affine {
    double m[4][4];
} ff_affine;

static inline ff_affine ff_affine_identity(void) {
    ff_affine identity = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};
    return identity;
}

/* One step of a chain: y = A x + B v(x), or y = A x if it has no field.
 *
 *   RAS displacements   A = I                  B = I
 *   LPS displacements   A = I                  B = diag(-1, -1, 1)
 *   RAS positions       A = 0                  B = I
 *   FSL, relative       A = S R^-1             B = S, where S and R map the scaled voxels of the
 *   FSL, absolute       A = S's translation    B = S  source and of the reference to the world
 *
 * v is the field, interpolated linearly. As in ITK, its grid is -1/2 <= index < n - 1/2, and the
 * edge values hold for the last half voxel. Outside the grid v is 0, or, for a field of positions,
 * y is undefined. Where v is NaN, so is y.
 *
 * The inverse of a field is solved for at each point, by Newton's method. For that, the field is
 * continued beyond its grid, and across voxels that are not finite, by its least-squares affine.
 * Unless the chain extrapolates, a solution beyond the grid then yields to the rule above: it is
 * undefined for positions, and is A^-1 y if that is outside the grid too. */
typedef struct ff_transform {
    uint64_t size;
    ff_affine matrix;         /* A */
    const DLTensor *field;    /* (*spatial, D), float32 or float64, any strides; or NULL */
    ff_affine field_matrix;   /* B; its translation is ignored */
    ff_affine field_to_world; /* from the field's voxels to x */
    int32_t holds_positions;
    int32_t inverse; /* nonzero: the step maps y to x; a singular one is refused */
} ff_transform;

static inline ff_transform ff_transform_affine(ff_affine matrix) {
    ff_transform step = {sizeof(ff_transform), matrix, NULL, ff_affine_identity(),
                         ff_affine_identity(), 0,      0};
    return step;
}

/* y = x + v(x). For components in another frame, set field_matrix. */
static inline ff_transform ff_transform_displacements(const DLTensor *field, ff_affine to_world) {
    ff_transform step = ff_transform_affine(ff_affine_identity());
    step.field = field;
    step.field_to_world = to_world;
    return step;
}

/* y = v(x). */
static inline ff_transform ff_transform_positions(const DLTensor *field, ff_affine to_world) {
    ff_transform step = ff_transform_displacements(field, to_world);
    for (int d = 0; d < 3; d++) step.matrix.m[d][d] = 0;
    step.holds_positions = 1;
    return step;
}

/* Adjacent affines are multiplied, together with the voxel-to-world matrices on either side. An
 * entry of the product within 1e-10 of a multiple of 1/64 becomes that multiple, so that shifts of
 * whole and half voxels are exact, even between oblique grids. */
typedef struct ff_chain {
    uint64_t size;
    int32_t ndim;
    int32_t count; /* 0 is the identity */
    const ff_transform *steps;
    /* These three are for inverted fields. */
    double tolerance;       /* on the residual, in voxels of the field: finite, and 0 or more */
    int32_t max_iterations; /* per point: 0 or more */
    int32_t extrapolate;    /* nonzero: every point keeps the solution for the continued field */
} ff_chain;

static inline ff_chain ff_chain_make(int ndim, const ff_transform *steps, int count) {
    ff_chain chain = {sizeof(ff_chain), ndim, count, steps, 1e-4, 100, 0};
    return chain;
}

/* How well the inverted fields were solved. A point that does not converge gets the best solution
 * found. Every function takes NULL for no report. */
typedef struct ff_chain_report {
    double residual;     /* the largest, in world units */
    int64_t unconverged; /* points above the tolerance, summed over the inverted fields */
} ff_chain_report;

/* out is y for each of the points. Both are (N, D), and each is float32 or float64. An undefined
 * point is NaN. */
FF_API ff_status ff_chain_points(ff_context *ctx, const DLTensor *out, const DLTensor *points,
                                 const ff_chain *chain, ff_chain_report *report);

/* out (*spatial, D), float32 or float64, is frame (y - x) at each voxel of a grid, and NaN where y
 * is undefined. `frame` may be NULL for the identity, and its translation is ignored: ITK's is
 * diag(-1, -1, 1). To evaluate a costly chain once for a long series, use out as a chain of one
 * step; a warp by it is NaN, and not the fill, where y is undefined. */
FF_API ff_status ff_chain_displacement(ff_context *ctx, const DLTensor *out,
                                       const ff_affine *out_to_world, const ff_affine *frame,
                                       const ff_chain *chain, ff_chain_report *report);

/* The chain as one matrix, with each field replaced by its least-squares affine. */
FF_API ff_status ff_chain_affine(ff_context *ctx, ff_affine *out, const ff_chain *chain);

/* What an image's channels are. */
typedef enum ff_content {
    FF_CONTENT_SCALARS = 0,
    FF_CONTENT_LABELS = 1, /* integers, resampled by ff_pull_labels, whose rules then apply */
    /* D or 3 components along the world's axes, in float32 or float64. A vector v becomes R^T v,
     * where R is the orthogonal polar factor of dy/dx. It is unchanged where that Jacobian is
     * singular or not finite. */
    FF_CONTENT_VECTORS = 2,
    FF_CONTENT_LPS_VECTORS = 3 /* the same, with the first two axes reversed */
} ff_content;

typedef struct ff_warping {
    uint64_t size;
    ff_affine image_to_world, out_to_world; /* from voxels */
    int32_t order;                          /* 0 to FF_MAX_ORDER; the image is prefiltered */
    int32_t bound;                          /* an ff_bound */
    int32_t content;                        /* an ff_content */
    /* Nonzero: if ff_chain_affine shrinks an axis of the image by a > 1.001, the image is first
     * smoothed along it with weights max(0, 1 - |k|/a). Labels and order 0 are never smoothed. */
    int32_t antialias;
    double fill; /* where y is undefined, or outside -1/2 <= index < n - 1/2; see ff_background */
} ff_warping;

/* ITK's boundary conditions: replicate up to order 1, and dct1 above. */
static inline ff_warping ff_warping_make(ff_affine image_to_world, ff_affine out_to_world,
                                         int order) {
    ff_warping warping = {sizeof(ff_warping),
                          image_to_world,
                          out_to_world,
                          order,
                          (int32_t)(order > 1 ? FF_BOUND_DCT1 : FF_BOUND_REPLICATE),
                          FF_CONTENT_SCALARS,
                          0,
                          0.0};
    return warping;
}

/* out(x) = image(y), with one interpolation. Both are (*spatial, C), or both (N, *spatial, C), with
 * the types of ff_pull at any order. The chain is evaluated once for all N volumes.
 *
 * NaN voxels are missing values. An output is NaN where they hold more than half of its weight, and
 * otherwise the other weights are renormalised. Above order 1, the linear weights decide which
 * outputs are NaN, and the spline passes through values interpolated across the gaps. An infinity
 * is a value: it reaches the outputs that give it a linear weight, at any order above 0. */
FF_API ff_status ff_warp(ff_context *ctx, const DLTensor *out, const DLTensor *image,
                         const ff_chain *chain, const ff_warping *warping, ff_chain_report *report);

/* ff_warp in parts, such as slabs that are written out as they finish. The image is prepared once.
 * The warper borrows the elements of the image and of the fields, and copies all else, including
 * the context's settings. Use it from one thread at a time. */
typedef struct ff_warper ff_warper;

FF_API ff_status ff_warper_create(ff_context *ctx, ff_warper **warper, const DLTensor *image,
                                  const ff_chain *chain, const ff_warping *warping);

/* out is the box of the output that starts at voxel first[0 to D - 1]. */
FF_API ff_status ff_warper_run(ff_warper *warper, const DLTensor *out, const int64_t *first,
                               ff_chain_report *report);

/* NULL is allowed. */
FF_API void ff_warper_destroy(ff_warper *warper);

/* ff_resize for an image rather than its coefficients. Axes that are not antialiased are
 * prefiltered, and the shapes, types and missing values are as in ff_warp. */
FF_API ff_status ff_resize_image(ff_context *ctx, const DLTensor *out, const DLTensor *image,
                                 const ff_resizing *resizing);

/* ff_gaussian for an image with missing values, and the shapes of ff_warp. A NaN or an infinity
 * stays where it is, and every other voxel becomes a weighted mean of the finite ones. So there is
 * no derivative or transpose, and no boundary condition that changes a constant. */
FF_API ff_status ff_smooth_image(ff_context *ctx, const DLTensor *out, const DLTensor *image,
                                 const ff_filter_options *filter);

/* The default fill for an image, (*spatial, C) or (N, *spatial, C) of any type. Its background is
 * the median of the faces of its first volume and channel, without a CT scanner's padding. *fill is
 * that median if it is NaN, or is a CT's air: below -200, and in the lowest tenth of the volume's
 * range. Otherwise it is 0. */
FF_API ff_status ff_background(ff_context *ctx, double *fill, const DLTensor *image, int ndim);

FF_END_C

#endif
