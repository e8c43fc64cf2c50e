/* Operations on displacement fields: the job that src/lib hands to a back end, and the leaves that
 * both back ends build. */
#ifndef FF_KERNELS_DEFORM_DISPATCH_H
#define FF_KERNELS_DEFORM_DISPATCH_H

#include <fastfields/api/deform.h>

#include "driver.h"
#include "kernels/common/operand.h"
#include "leaves.h"

/* X(..., real, index): one table of leaves each, from one compilation of a template. */
#define FF_DEFORM_VARIANTS(X, ...) FF_EACH_REAL(FF_EACH_INDEX, X, __VA_ARGS__)

/* X(operation, ndim): the leaves of one table. The boundary condition is read at run time, since
 * only points near the edge of the grid need it. */
#define FF_DEFORM_LEAVES(X)   \
    FF_EACH_NDIM(X, COMPOSE)  \
    FF_EACH_NDIM(X, JACOBIAN) \
    FF_EACH_NDIM(X, INVERT) FF_EACH_NDIM(X, COMPOSE_BACKWARD) FF_EACH_NDIM(X, JACOBIAN_BACKWARD)

typedef enum {
    FF_DEFORM_COMPOSE, /* composes scale * u with scale * v; without u, out = scale * v */
    FF_DEFORM_JACOBIAN,
    FF_DEFORM_INVERT,
    FF_DEFORM_COMPOSE_BACKWARD, /* out is d_v. It or d_u may be absent, or they may be one field */
    FF_DEFORM_JACOBIAN_BACKWARD /* out is d_u */
} ff_deform_operation;

typedef struct {
    int64_t size;
    int bound, own_bound; /* for the components across this axis, and for the one along it */
    int component;        /* the channel of the component along this axis */
} ff_deform_axis;

/* A job uses the last ndim of its three axes, and the others have size 1. Axis 2 has the smallest
 * stride. */
typedef struct {
    int operation, ndim, real_bits, max_iterations;
    bool fits_32_bits;
    int64_t items;
    ff_deform_axis axis[3];
    ff_operand out, u, v, d_out, d_u;
    double scale, tolerance;
    /* For d_u: room for ff_deform_sum_width doubles a voxel, all 0 before and after a job. */
    void *sums;
    int sum_bits; /* 64, unless the driver finds that real_bits will do */
} ff_deform_job;

static inline int ff_deform_slot(const ff_deform_job *job) {
    return job->operation * FF_MAX_DIM + job->ndim - 1;
}

/* The sums of one voxel. They are padded for the CPU, which adds to them in vectors. */
FF_INLINE int ff_deform_sum_width(int ndim) {
    return ndim == 3 ? 4 : 2;
}

/* Whether d_u is added to d_v, as when a field is composed with itself. */
FF_INLINE bool ff_deform_adds_gradients(const ff_deform_job *job) {
    return job->d_u.data == job->out.data;
}

FF_INLINE void ff_merge_reports(ff_invert_report *total, const ff_invert_report *part) {
    if (part->residual > total->residual) total->residual = part->residual;
    total->iterations = ff_max(total->iterations, part->iterations);
    total->unconverged += part->unconverged;
    total->folded += part->folded;
}

typedef struct {
    /* `report` is NULL or in host memory. If it is given, this waits for the device and accumulates
     * into it, with the residual still squared. */
    ff_status (*run)(ff_context *ctx, const ff_deform_job *job, ff_invert_report *report);
} ff_deform_driver;

FF_DECLARE_DRIVERS(deform)

#endif
