/* resize: resample a field onto a regular grid of another size, and its transpose, restrict.
 *
 * Both tensors are (*batch, *spatial, C), with `ndim` spatial axes. Resizing an axis from n to m
 * samples is a pull at x = a j + b, for j = 0 to m - 1. Nothing here prefilters (see splinc.h).
 * docs/conventions.md has the maths.
 */
#ifndef FF_API_RESIZE_H
#define FF_API_RESIZE_H

#include "../core/bound.h"
#include "../core/context.h"

FF_BEGIN_C

/* What the two grids have in common. An anchor forms x from integers, so its ties are exact. */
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
    /* Nonzero: where a > 1, the spline is stretched by a, and its weights are scaled to a sum of 1.
     * With FF_BOUND_REPLICATE only the stored samples take part, as in PyTorch. */
    int32_t antialias[FF_MAX_DIM];
    double scale[FF_MAX_DIM], shift[FF_MAX_DIM]; /* for FF_ANCHOR_NONE: finite, and scale >= 0 */
} ff_resizing;

/* The same order and boundary on every axis, anchored at the edges, with no antialiasing. */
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

/* out is the field at out's own spatial shape. Their types are as in ff_pull. */
FF_API ff_status ff_resize(ff_context *ctx, const DLTensor *out, const DLTensor *field,
                           const ff_resizing *resizing);

/* The exact transpose of the resize from out's shape to that of `values`, with the same options.
 * It is not normalised. Both are float32, or both float64. However many samples meet in a voxel,
 * their sum is within 1e-5 of the sum of their magnitudes. */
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

/* Gives each sample the label that fills most of a box around it, max(a, 1) voxels wide on each
 * axis, so an axis that does not shrink has the linear weights. Only stored voxels vote, and a
 * sample past an outer edge moves to it. Ties go by position, as in ff_pull_labels. `labels` and
 * out have one integer type, of 8 to 64 bits. */
FF_API ff_status ff_resize_labels(ff_context *ctx, const DLTensor *out, const DLTensor *labels,
                                  const ff_resize_labels_options *resizing);

FF_END_C

#endif
