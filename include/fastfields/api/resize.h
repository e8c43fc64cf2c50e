/* resize: resampling onto a regular grid of another size, and its adjoint, restrict.
 *
 * Both tensors are (*batch, *spatial, C), with `ndim` spatial axes. Resizing an axis from n to m
 * samples is a pull at x = a j + b, for j = 0 to m - 1. These functions do not prefilter (see
 * splinc.h). docs/conventions.md has the definitions.
 */
#ifndef FF_API_RESIZE_H
#define FF_API_RESIZE_H

#include "../core/bound.h"
#include "../core/context.h"

FF_BEGIN_C

/* The points at which the two grids are aligned. With an anchor, x is computed from integers, so
 * ties are exact. */
typedef enum ff_anchor {
    FF_ANCHOR_EDGES = 0,   /* the outer edges:    a = n/m, b = (a - 1)/2 */
    FF_ANCHOR_CENTERS = 1, /* both end samples:   a = (n - 1)/(m - 1), or 0 if m is 1; b = 0 */
    FF_ANCHOR_FIRST = 2,   /* the first sample:   a = n/m, b = 0 */
    FF_ANCHOR_LAST = 3,    /* the last sample:    a = n/m, b = a - 1 */
    FF_ANCHOR_NONE = 4     /* a and b are the axis's scale and shift */
} ff_anchor;

/* Each array has one entry for each spatial axis. */
typedef struct ff_resizing {
    uint64_t size;
    int32_t ndim;               /* 1 to FF_MAX_DIM */
    int32_t mode;               /* an ff_mode for restrict; resize ignores it */
    int32_t order[FF_MAX_DIM];  /* 0 to FF_MAX_ORDER */
    int32_t bound[FF_MAX_DIM];  /* an ff_bound */
    int32_t anchor[FF_MAX_DIM]; /* an ff_anchor */
    /* Nonzero: where a > 1, the B-spline is stretched by a, and its weights are normalised to sum
     * to 1. With FF_BOUND_REPLICATE only stored samples contribute, as in PyTorch. */
    int32_t antialias[FF_MAX_DIM];
    double scale[FF_MAX_DIM], shift[FF_MAX_DIM]; /* for FF_ANCHOR_NONE: finite, and scale >= 0 */
} ff_resizing;

/* The same order and boundary condition on every axis, anchored at the edges, not antialiased. */
static inline ff_resizing ff_resizing_make(int ndim, int order, ff_bound bound) {
    ff_resizing resizing = {sizeof(ff_resizing),
                            ndim,
                            FF_MODE_SET,
                            {order, order, order},
                            {(int32_t)bound, (int32_t)bound, (int32_t)bound},
                            {FF_ANCHOR_EDGES, FF_ANCHOR_EDGES, FF_ANCHOR_EDGES},
                            {0, 0, 0},
                            {1, 1, 1},
                            {0, 0, 0}};
    return resizing;
}

/* Resamples the field to the spatial shape of out. The types are as in ff_pull. */
FF_API ff_status ff_resize(ff_context *ctx, const DLTensor *out, const DLTensor *field,
                           const ff_resizing *resizing);

/* The exact adjoint of the resize from out's shape to that of `values`, with the same options. It
 * is not normalised. Both tensors are float32, or both float64. However many samples add to a
 * voxel, the error is within 1e-5 of the sum of their magnitudes. */
FF_API ff_status ff_restrict(ff_context *ctx, const DLTensor *out, const DLTensor *values,
                             const ff_resizing *resizing);

/* The members are as in ff_resizing. */
typedef struct ff_resize_labels_options {
    uint64_t size;
    int32_t ndim;
    int32_t anchor[FF_MAX_DIM];
    double scale[FF_MAX_DIM], shift[FF_MAX_DIM];
} ff_resize_labels_options;

/* Anchored at the edges. */
static inline ff_resize_labels_options ff_resize_labels_options_make(int ndim) {
    ff_resize_labels_options options = {sizeof(ff_resize_labels_options),
                                        ndim,
                                        {FF_ANCHOR_EDGES, FF_ANCHOR_EDGES, FF_ANCHOR_EDGES},
                                        {1, 1, 1},
                                        {0, 0, 0}};
    return options;
}

/* Resizes a label map by majority vote. Each sample gets the label that fills most of a box around
 * it, max(a, 1) voxels wide on each axis, so an axis that does not shrink has linear weights. Only
 * stored voxels vote, and a sample beyond an outer edge is clamped to that edge. Ties are broken as
 * in ff_pull_labels. `labels` and out have the same integer type, of 8 to 64 bits. */
FF_API ff_status ff_resize_labels(ff_context *ctx, const DLTensor *out, const DLTensor *labels,
                                  const ff_resize_labels_options *resizing);

FF_END_C

#endif
