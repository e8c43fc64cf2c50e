/* pushpull: the job that src/lib hands to a back end, and the leaves that both back ends build.
 *
 * A job samples a spline field at points (a gather), or adds values at points into the field (a
 * scatter). A tap is one voxel of a point's spline support, with its weight. */
#ifndef FF_KERNELS_PUSHPULL_DISPATCH_H
#define FF_KERNELS_PUSHPULL_DISPATCH_H

#include <fastfields/api/pushpull.h>

#include "driver.h"
#include "kernels/common/operand.h"
#include "leaves.h"

/* X(..., real, index): one table of leaves each, from one compilation of a template. */
#define FF_PUSHPULL_VARIANTS(X, ...) FF_EACH_REAL(FF_EACH_INDEX, X, __VA_ARGS__)

/* X(ndim, order, bound): the leaves of one table, in table order. */
#define FF_PUSHPULL_LEAVES(X) FF_EACH_NDIM(FF_EACH_ORDER, FF_EACH_BOUND, X)

typedef enum {
    /* Write `values`. */
    FF_OP_PULL,
    FF_OP_LABELS,
    FF_OP_GRAD,
    FF_OP_HESS,
    /* Read `values` as the gradient of pull or grad; write d_coords and add to d_affine. */
    FF_OP_PULL_TO_COORDS,
    FF_OP_GRAD_TO_COORDS,
    /* Add `values` to the field: the transposes of pull and grad. */
    FF_OP_PUSH,
    FF_OP_GRAD_TO_FIELD
} ff_pushpull_op;

/* One axis of the field. */
typedef struct {
    int64_t size;
    double low, high;    /* points outside are dropped, or wrapped */
    double scale, shift; /* of a normalised coordinate g, which lies at (g + 1) scale + shift */
    int64_t origin;      /* the index of the first point, unless there is a grid */
    int order, bound;
    int component;  /* the caller's number for this axis, in coordinates and results */
    int point_axis; /* the point axis whose index is added to that component, or -1 */
} ff_field_axis;

/* A float32 sum of up to this many points is accurate to 10^-5 of the sum of their magnitudes, in
 * any order. A scatter of more points needs float64 accumulators. */
#define FF_SAFE_SUM_POINTS 128

/* Scratch for the float64 accumulators of a float32 scatter, which keep the sum accurate in voxels
 * that receive many points. Several jobs may add to the same fields, and the accumulators persist
 * from the first of those jobs to the last. */
typedef struct {
    void *memory;      /* NULL if none is needed */
    int64_t points;    /* the number that add to one field, over all those jobs */
    int64_t job, jobs; /* this job's index among them, and their number */
} ff_accumulator_buffer;

/* No count is 0. Field axes and point axes are each sorted by stride, the smallest last; unused
 * point axes come first, with size 1. An output with a batch stride of 0 is summed over the batch,
 * if the back end can.
 *
 * An operand's `stride` is along the field's axes, or along the point axes. Its channels are also
 * the components of a coordinate, or the rows of an affine. */
typedef struct {
    ff_pushpull_op op;
    int ndim;
    ff_field_axis axis[FF_MAX_DIM];
    int64_t batch, points[3];
    ff_operand field;
    ff_operand values; /* absent: all ones */
    ff_operand coords; /* the grid or the displacement */
    ff_operand affine;
    ff_operand d_coords, d_affine;
    ff_accumulator_buffer accumulators;
    ff_type field_type, values_type; /* that of real_bits, except in pull and labels */
    int real_bits, coords_bits, affine_bits;
    bool fits_32_bits;   /* every offset does, and every size has two bits to spare */
    bool drops;          /* some axis has a finite low or high */
    bool wraps;          /* points outside [low, high] are wrapped rather than dropped */
    bool normalised;     /* the grid is not in voxels */
    bool absolute;       /* use the magnitude of each tap's weight */
    bool adds;           /* a gather adds to `values` or d_coords, rather than setting it */
    bool negate;         /* a scatter subtracts */
    bool sets_field;     /* its accumulators replace the field, which has not been cleared */
    int ties;            /* FF_TIES_UP, unless some axis has order 0 */
    double fill;         /* the result of a gather at a dropped point */
    uint64_t fill_label; /* the same, as the bits of a label */
} ff_pushpull_job;

/* An affine in the order of the job's axes. Column ndim is the translation. */
typedef struct {
    double at[FF_MAX_DIM][FF_MAX_DIM + 1];
} ff_matrix;

FF_INLINE bool ff_op_scatters(ff_pushpull_op op) {
    return op == FF_OP_PUSH || op == FF_OP_GRAD_TO_FIELD;
}

/* Whether this is a backward pass to the coordinates or the affine. */
FF_INLINE bool ff_op_is_to_coords(ff_pushpull_op op) {
    return op == FF_OP_PULL_TO_COORDS || op == FF_OP_GRAD_TO_COORDS;
}

/* The order of the spline's derivative that the operation evaluates. */
FF_INLINE int ff_op_derivative(ff_pushpull_op op) {
    if (op == FF_OP_PULL || op == FF_OP_LABELS || op == FF_OP_PUSH) return 0;
    return op == FF_OP_HESS || op == FF_OP_GRAD_TO_COORDS ? 2 : 1;
}

/* The order of the derivative that `values` holds. */
FF_INLINE int ff_op_values_derivative(ff_pushpull_op op) {
    return ff_op_derivative(op) - (ff_op_is_to_coords(op) ? 1 : 0);
}

/* In a label vote, sums of weights this close are tied, so that rounding cannot break a tie. */
#define FF_VOTE_TOLERANCE 0x1p-20F

/* In a vote, a fraction between FF_NEAR_HALF and 0.5 is replaced by FF_PAST_HALF, the next float
 * above 0.5. The upper tap then has the larger weight, which identifies it even after a boundary
 * has mirrored the pair. */
#define FF_NEAR_HALF (0.5F - FF_VOTE_TOLERANCE)
#define FF_PAST_HALF 0x1.000002p-1F

enum { FF_MAX_VOTERS = 1 << FF_MAX_DIM };

#define FF_MAX_TERMS 6

/* A term is one component of a derivative: the value, a component of the gradient, or an entry of
 * the packed Hessian (the diagonal, then the upper triangle). */
FF_INLINE int ff_term_count(int ndim, int derivative) {
    return derivative == 0 ? 1 : derivative == 1 ? ndim : ndim * (ndim + 1) / 2;
}

FF_INLINE int ff_hessian_term(int ndim, int d, int e) {
    return d == e ? d : ndim + d + e - 1;
}

/* The order of a term's partial derivative along axis d. */
FF_INLINE int ff_term_derivative(int ndim, int derivative, int term, int d) {
    if (term < ndim) return term == d ? derivative : 0;
    return d != ndim + 2 - term; /* the mixed terms leave out axis 2, 1, 0 in turn */
}

/* A term's index in the caller's array, whose axes are in another order than the job's. */
FF_INLINE int ff_caller_term(const ff_pushpull_job *job, int ndim, int derivative, int term) {
    if (derivative == 0) return 0;
    if (term < ndim) return job->axis[term].component;
    return ff_hessian_term(ndim, job->axis[term == ndim + 2 ? 1 : 0].component,
                           job->axis[term == ndim ? 1 : 2].component);
}

static inline int ff_pushpull_slot(const ff_pushpull_job *job) {
    int order[FF_MAX_DIM] = {0}, bound[FF_MAX_DIM] = {0};
    for (int d = 0; d < job->ndim; d++) {
        order[d] = job->axis[d].order;
        bound[d] = job->axis[d].bound;
    }
    return ff_leaf_slot(job->ndim, order, bound, job->ndim);
}

typedef struct {
    ff_status (*reserve)(ff_context *ctx, const ff_pushpull_job *job);
    ff_status (*run)(ff_context *ctx, const ff_pushpull_job *job);

    /* Runs the two jobs of a backward pass, in one kernel if it can. May be NULL. */
    ff_status (*run_pair)(ff_context *ctx, const ff_pushpull_job *first,
                          const ff_pushpull_job *second);

    /* The size of job->accumulators.memory for a float32 scatter, or 0 if it needs none. */
    size_t (*accumulator_bytes)(const ff_context *ctx, const ff_pushpull_job *job);

    bool accumulates_all; /* accumulators hold every voxel, so a job may have sets_field */
    bool sums_batch;      /* a job may have outputs with a batch stride of 0 */
} ff_pushpull_driver;

FF_DECLARE_DRIVERS(pushpull)

#endif
