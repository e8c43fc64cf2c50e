/* pushpull: what the driver passes to the kernels, and the tables in which it finds them. */
#ifndef FF_CUDA_PUSHPULL_PLAN_H
#define FF_CUDA_PUSHPULL_PLAN_H

#include "kernels/dispatch/pushpull_dispatch.h"
#include "lib-cuda/runtime/tiles.h"

/* Where coordinates come from. A kernel for ANY also takes the others, more slowly, and it alone
 * takes a gather whose result is compact or is added to. */
typedef enum {
    FF_SOURCE_ANY,
    FF_SOURCE_DENSE,  /* a float32 grid or displacement */
    FF_SOURCE_AFFINE, /* an affine alone */
    FF_SOURCE_BOTH
} ff_source;

/* What a kernel computes. */
typedef enum {
    FF_KIND_PULL,
    FF_KIND_GRADIENT, /* grad, or pull's backward pass to the coordinates */
    FF_KIND_HESSIAN,  /* hess, or grad's backward pass to the coordinates */
    FF_KIND_LABELS,
    FF_KIND_PUSH,
    FF_KIND_PUSH_GRADIENT,
    FF_GENERAL_KINDS,
    FF_KIND_COMPACT = FF_GENERAL_KINDS, /* a pull from a field of a compact type */
    FF_KIND_BACKWARD                    /* both halves of pull's backward pass */
} ff_kind;

/* Where a scatter adds each contribution: to the field, to float64 accumulators, or to the words of
 * reproducible_sum.h in one of its two kinds of pass. */
typedef enum { FF_PASS_FIELD, FF_PASS_ACCUMULATOR, FF_PASS_EXPONENT, FF_PASS_DIGIT } ff_pass_kind;

/* The bits that a reproducible sum has for its magnitude. */
enum { FF_SUM_BITS = 51 };

typedef struct {
    ff_pass_kind kind;
    int digit, digit_bits;
} ff_scatter_pass;

/* The fast kernels keep indices in an int. Sizes, and the coordinates that they split without
 * float64, are below this. */
#define FF_MAX_FAST_INDEX (1 << 28)

/* The voxels at each face that are not counted as interior. A point there may have its taps in the
 * field and yet be out of view, at order 0 or by the rounding of an affine. */
FF_INLINE int ff_interior_spare(ff_source source, int order) {
    return order == 0 || source != FF_SOURCE_DENSE;
}

/* n / d is n * multiplier >> shift, for any n below 2^31. */
typedef struct {
    uint32_t multiplier, shift;
} ff_reciprocal;

/* What the fast kernels need besides the job. A step is from one of a thread's points to the
 * next. */
typedef struct {
    int64_t coords_step, values_step, d_coords_step;
    /* The offset of axis 0's component, and then those of the others from it. */
    int64_t coords_offset[FF_MAX_DIM], d_coords_offset[FF_MAX_DIM];
    int step;                      /* on point axis 0 */
    int index_step[FF_MAX_DIM];    /* of the point's own index, on each axis of the field */
    unsigned interior[FF_MAX_DIM]; /* how many first taps, after the spare, keep all in the field */
    int field_bytes, value_bytes, coordinate_bytes; /* of one element; 0 if there is none */
    int normalises;
    ff_reciprocal per_tiles[2]; /* of the numbers of tiles on axes 1 and 2 */
    struct {
        float scale, shift;
    } units[FF_MAX_DIM];
    /* A point nearer to `centre` than `kept` is in the field of view, and one farther than
     * `dropped` is outside it. Float64 decides the rest. */
    struct {
        float centre, kept, dropped;
    } view[FF_MAX_DIM];
    float fill;
    bool has_values;
    bool sets_floats; /* a gather's values are float32, and are not added to */
} ff_fast_plan;

/* Column x of the grid takes tiles x, x + gridDim.x and so on, and row y takes batch item y. */
typedef struct {
    ff_pushpull_job job; /* with its point axes in the tiling's order */
    ff_tiling tiling;
    ff_fast_plan fast;
    ff_scatter_pass pass;
    ff_operand target; /* what a scatter adds to, in place of job.field */
    ff_matrix *parts;  /* for d_affine: each block's sum, by row and then column */
} ff_pushpull_args;

/* A general kernel's shared memory. It ends after the affine unless d_affine is wanted. */
typedef struct {
    ff_matrix affine;
    struct {
        ff_matrix sum;
        double padding; /* puts neighbouring threads on different banks */
    } thread[FF_BLOCK_THREADS];
} ff_general_shared;

/* A row of the affine for the fast kernels. Fixed-point numbers have 32 fractional bits, and an
 * entry is whole + fraction / 2^32. */
typedef struct __attribute__((aligned(16))) {
    int whole[FF_MAX_DIM], fraction[FF_MAX_DIM];
    int64_t step; /* from one of a thread's points to the next */
    float entry[FF_MAX_DIM];
    float error;       /* bounds that of a coordinate; 0 if there is none, and infinite if large */
    float input_error; /* what a grid or displacement adds to that, unless it is 0 */
} ff_affine_row;

/* The start of every fast kernel's shared memory. */
typedef struct {
    ff_matrix affine;
    ff_affine_row row[FF_MAX_DIM];
    ff_matrix d_affine[FF_BLOCK_WARPS];
} ff_affine_shared;

/* The most points that a thread has in a tile that is scattered. */
enum { FF_BOX_STEPS = 4 };

/* The general kernels of a leaf, by kind. They take any job. */
typedef struct {
    ff_kernel kernel[FF_GENERAL_KINDS];
} ff_pushpull_leaf;

/* A fast kernel, and the jobs that it takes. One with a static boundary takes no normalised grid. A
 * list has the most specialised first, and ends with a NULL kernel. */
typedef struct {
    ff_kernel kernel;
    ff_kind kind;
    ff_source source;
    ff_leaf leaf;
} ff_fast_kernel;

FF_BEGIN_C

FF_PUSHPULL_VARIANTS(FF_DECLARE_TABLE, ff_pushpull_leaf, ff_general_leaves)
FF_PUSHPULL_VARIANTS(FF_DECLARE_TABLE, ff_fast_kernel, ff_fast_gathers)
FF_PUSHPULL_VARIANTS(FF_DECLARE_TABLE, ff_fast_kernel, ff_fast_scatters)

/* Adds each item's `count` parts to d_affine, in a fixed order. */
ff_status ff_cuda_add_parts(const ff_context *ctx, const ff_pushpull_args *args, int count);

/* Puts what a pass has left in args->target in the same voxels of `out`. Accumulators go to
 * float32, by the job's sets_field. A digit of reproducible sums is added to floats of this many
 * bits. */
ff_status ff_cuda_finish_pass(const ff_context *ctx, const ff_pushpull_args *args,
                              const ff_operand *out, int bits);

FF_END_C

#endif
