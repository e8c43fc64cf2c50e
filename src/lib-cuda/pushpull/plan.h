/* pushpull: what the driver passes to the kernels, and the tables in which it finds them. */
#ifndef FF_CUDA_PUSHPULL_PLAN_H
#define FF_CUDA_PUSHPULL_PLAN_H

#include "kernels/dispatch/pushpull_dispatch.h"
#include "lib-cuda/runtime/tiles.h"

/* Where coordinates come from. A kernel for ANY also takes the other two, more slowly. */
typedef enum {
    FF_SOURCE_ANY,
    FF_SOURCE_DENSE,  /* a float32 grid or displacement, with no affine */
    FF_SOURCE_AFFINE, /* an affine alone */
    FF_SOURCE_COUNT
} ff_source;

/* Where a scatter adds each contribution: to the field, to float64 accumulators, or to the words of
 * reproducible_sum.h in one of its two kinds of pass. */
typedef enum { FF_PASS_FIELD, FF_PASS_ACCUMULATOR, FF_PASS_EXPONENT, FF_PASS_DIGIT } ff_pass_kind;

/* The bits that a reproducible sum has for its magnitude. */
enum { FF_SUM_BITS = 51 };

typedef struct {
    ff_pass_kind kind;
    int digit, digit_bits;
} ff_scatter_pass;

/* Column x of the grid takes tiles x, x + gridDim.x and so on, and row y takes batch item y. */
typedef struct {
    ff_pushpull_job job; /* with its point axes in the tiling's order */
    ff_tiling tiling;
    int moving_axis; /* the field axis whose index is point axis 0, with no grid */
    ff_scatter_pass pass;
    ff_matrix *parts; /* for d_affine: each block's sum, by row and then column */
} ff_pushpull_args;

/* A gather's shared memory. It ends after the affine unless d_affine is wanted. */
typedef struct {
    ff_matrix affine;
    struct {
        ff_matrix sum;
        double padding; /* puts neighbouring threads on different banks */
    } thread[FF_BLOCK_THREADS];
} ff_gather_shared;

enum {
    FF_BOX_STEPS = 4,       /* the most points a thread has, in a tile that uses a box */
    FF_BOX_POINT_BITS = 10, /* log2 of the most points in such a tile */
    FF_BOX_VOXELS = 6000,
    FF_INVERSE_BITS = 26 /* of the fixed-point reciprocals of a box's extents */
};

/* A scatter's shared memory. It ends after the affine unless there is a box. */
typedef struct {
    ff_matrix affine;
    int low[FF_MAX_DIM], high[FF_MAX_DIM]; /* the range of the tile's first taps */
    int largest;                           /* the bits of its largest finite magnitude */
    int high_word[FF_BOX_VOXELS], low_word[FF_BOX_VOXELS];
} ff_scatter_shared;

/* What a kernel computes. The first three equal the order of the derivative. */
typedef enum {
    FF_KIND_VALUES,
    FF_KIND_GRADIENT,
    FF_KIND_HESSIAN,
    FF_KIND_COMPACT,   /* a pull to a compact type, or from one at order 0 or 1 */
    FF_KIND_ANY_TYPES, /* any pull in float32 */
    FF_KIND_LABELS,
    FF_KIND_COUNT
} ff_kind;

/* The kernels of a leaf, by kind and source. Where one is NULL, that of FF_SOURCE_ANY is used. */
typedef struct {
    ff_kernel kernel[FF_KIND_COUNT][FF_SOURCE_COUNT];
    bool has_box;
} ff_pushpull_leaf;

FF_BEGIN_C

FF_PUSHPULL_VARIANTS(FF_DECLARE_TABLE, ff_pushpull_leaf, ff_gather_leaves)
FF_PUSHPULL_VARIANTS(FF_DECLARE_TABLE, ff_pushpull_leaf, ff_scatter_leaves)

/* Adds each item's `count` parts to d_affine, in a fixed order. */
ff_status ff_cuda_add_parts(const ff_context *ctx, const ff_pushpull_args *args, int count);

/* Adds what a pass has left in args->job.field (accumulators, or one digit of reproducible sums) to
 * the same voxels of `out`, whose floats have this many bits. */
ff_status ff_cuda_add_pass(const ff_context *ctx, const ff_pushpull_args *args,
                           const ff_operand *out, int bits);

FF_END_C

#endif
