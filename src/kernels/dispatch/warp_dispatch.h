/* warp: the jobs that src/lib hands to a back end. They cover what pushpull, splinc and resize do
 * not: the arithmetic on points between two fields, and the handling of an image's voxels before
 * and after it is sampled. */
#ifndef FF_KERNELS_WARP_DISPATCH_H
#define FF_KERNELS_WARP_DISPATCH_H

#include <fastfields/api/warp.h>

#include "driver.h"
#include "kernels/common/operand.h"
#include "leaves.h"

/* X(..., real, index). Points are float64, whatever the type of the image. */
#define FF_WARP_VARIANTS(X, ...) FF_WIDE_INDEX(X, __VA_ARGS__, f64)

/* X(operation): one leaf each. */
#define FF_POINT_OPERATIONS(X) X(MAP) X(INVERT) X(DIFFERENTIATE) X(TURN)

typedef enum {
    FF_POINTS_MAP,           /* out = by_index (index, 1) + by_point point + by_value value */
    FF_POINTS_INVERT,        /* out is the point that the field's map sends to `points` */
    FF_POINTS_DIFFERENTIATE, /* multiplies `jacobians` by that of the field's map, or its inverse */
    FF_POINTS_TURN           /* turns the vectors in out by by_point jacobian by_index */
} ff_point_operation;

/* A field v, and the map q -> by_point (q, 1) + by_value v(q) of a point q in its voxels. */
typedef struct {
    ff_operand values; /* with strides along its own axes */
    int bits;
    int64_t size[3];
    ff_affine by_point, by_value;
    bool holds_positions;
} ff_field_map;

/* What is needed to invert a field's map, which has been normalised to be near the identity. */
typedef struct {
    ff_affine trend;    /* stands in for v at a voxel that is not finite */
    ff_affine to_world; /* of a residual */
    ff_affine unmoved;  /* the solution if v were 0 */
    double tolerance;
    int max_iterations;
    bool extrapolates;
} ff_field_inverse;

/* A box of points, in three loops. Matrices are always 3-D: in 2-D, the last component is 0. A
 * point or value whose first component is +infinity is undefined. */
typedef struct {
    ff_point_operation operation;
    int ndim;
    int64_t size[3], first[3]; /* `first` is the index of the first point */
    int64_t items;             /* of out, in TURN */
    ff_operand out, points, values, jacobians;
    int out_bits, points_bits, values_bits; /* 0 if absent */
    ff_affine by_index, by_point, by_value; /* in MAP, the columns of by_index follow the loops */
    double undefined;                       /* MAP's result for an undefined point */
    ff_field_map field;                     /* TURN uses only its size, as the image's */
    ff_field_inverse inverse;
    bool is_inverted, is_first; /* for DIFFERENTIATE, which starts from the identity if is_first */
} ff_point_job;

/* X(operation): one loop each. */
#define FF_VOXEL_OPERATIONS(X) X(SPLIT) X(BRIDGE) X(SMOOTH) X(RESTORE) X(WEIGH) X(NORMALISE)

typedef enum {
    FF_VOXELS_SPLIT,   /* copies `in` to out; the mask gets 1 for NaN, any infinity, or else 0 */
    FF_VOXELS_BRIDGE,  /* along lines of out, interpolates across the voxels that are not finite */
    FF_VOXELS_SMOOTH,  /* out is `in`, filtered along lines by a triangle */
    FF_VOXELS_RESTORE, /* out is `in`, with the sampled mask applied */
    FF_VOXELS_WEIGH,   /* where `in` is finite, out is `in` and the mask 1; elsewhere both are 0 */
    FF_VOXELS_NORMALISE, /* where `in` is finite, out is divided by the mask; elsewhere it is `in`
                          */
} ff_voxel_operation;

enum { FF_VOXEL_LOOPS = FF_MAX_DIM + 2 };

typedef struct {
    void *data;
    ff_type type;
    int64_t stride[FF_VOXEL_LOOPS], step; /* along each loop, and along a line */
} ff_voxel_array;

/* Loops over voxels, or in BRIDGE over lines. The last is innermost. */
typedef struct {
    ff_voxel_operation operation;
    int64_t size[FF_VOXEL_LOOPS];
    ff_voxel_array out, in, mask;
    int64_t length;                   /* of a line */
    int64_t position[FF_VOXEL_LOOPS]; /* 1 for the loop that runs along a line, or else 0 */
    int64_t radius;                   /* of the triangle, whose tap k weighs peak - slope |k| */
    double peak, slope;
    bool renormalises; /* SPLIT writes 0 for what is not finite; RESTORE divides */
} ff_voxel_job;

FF_INLINE int64_t ff_voxel_count(const ff_voxel_job *job) {
    int64_t count = 1;
    for (int a = 0; a < FF_VOXEL_LOOPS; a++) count *= job->size[a];
    return count;
}

FF_INLINE void ff_merge_chain_reports(ff_chain_report *total, const ff_chain_report *part) {
    if (part->residual > total->residual) total->residual = part->residual;
    total->unconverged += part->unconverged;
}

typedef struct {
    /* `report` is NULL or in host memory. If it is given, this waits for the device and accumulates
     * into it, with the residual still squared. */
    ff_status (*run_points)(ff_context *ctx, const ff_point_job *job, ff_chain_report *report);
    ff_status (*run_voxels)(ff_context *ctx, const ff_voxel_job *job);

    /* Whether job->in, of a float type, has a NaN or an infinity. It waits for the device. */
    ff_status (*find_nonfinite)(ff_context *ctx, const ff_voxel_job *job, bool *found);

    /* Copies from the host to the device, and back. NULL for the CPU. */
    ff_status (*store)(const ff_context *ctx, void *to, const void *from, size_t bytes);
    ff_status (*fetch)(const ff_context *ctx, void *to, const void *from, size_t bytes);
} ff_warp_driver;

FF_DECLARE_DRIVERS(warp)

#endif
