/* reg_field and reg_flow: the job that src/lib hands to a back end, and the leaves that both back
 * ends build. */
#ifndef FF_KERNELS_REG_DISPATCH_H
#define FF_KERNELS_REG_DISPATCH_H

#include <fastfields/api/reg.h>

#include "driver.h"
#include "kernels/common/operand.h"
#include "leaves.h"

/* X(..., real, index): one table of leaves each, from one compilation of a template. */
#define FF_REG_VARIANTS(X, ...) FF_EACH_REAL(FF_EACH_INDEX, X, __VA_ARGS__)

/* X(kind, ndim, bound): the leaves of one table, in table order. A leaf with a static bound takes
 * the jobs in which every channel has that bound on every axis. Replicate arrives as dct2, so
 * it takes dct2's leaf. */
#define FF_EACH_REG_KIND(X, ...) X(__VA_ARGS__, field) X(__VA_ARGS__, flow)
#define FF_REG_LEAVES(X) FF_EACH_REG_KIND(FF_EACH_NDIM, FF_EACH_BOUND, X)

enum { FF_REG_KIND_field = FF_REG_FIELD, FF_REG_KIND_flow = FF_REG_FLOW };

/* The radius and the width of the widest stencil, which is bending's. */
enum { FF_REG_MAX_RADIUS = 2, FF_REG_WIDTH = 2 * FF_REG_MAX_RADIUS + 1 };

typedef enum {
    FF_REG_MATVEC,  /* out = (hessian + L) x; with `other`, the residual other - that */
    FF_REG_DIAG,    /* out = diag L */
    FF_REG_DENSITY, /* out = the density of x and `other`, or of x alone */
    FF_REG_ENERGY,  /* out = the weighted sum of x's density, for each batch item */
    FF_REG_PRECOND, /* out = (hessian + diag L)^-1 other */
    FF_REG_RELAX    /* one Gauss-Seidel sweep on x, for the right-hand side `other` */
} ff_reg_operation;

/* One spatial axis. Equivalent boundaries are resolved: no bound is replicate or sliding, and a
 * dct1 axis has 3 voxels or more. The two bounds differ only where a flow slides. */
typedef struct {
    int64_t size;
    int bound;     /* of a field's channels, and of the components of a flow across the axis */
    int own_bound; /* of the component along it */
    int component; /* which channel that is */
    double voxel_size;
} ff_reg_axis;

/* Axis 2 has the smallest stride, and axis 0 the largest. A job of two dimensions has axes 0 and 2,
 * and one of one dimension axis 2; any other has size 1. No count is 0. The hessian is packed if it
 * has more channels than the job, and otherwise reads as a diagonal. A flow has ndim channels. A
 * residual takes FF_MODE_SET. */
typedef struct {
    int operation, mode, kind, ndim;
    int real_bits, energy_bits;
    bool fits_32_bits;
    int radius; /* the largest stencil radius of any channel: 0, 1 or 2 */
    int64_t items, channels;
    ff_reg_axis axis[3];
    ff_operand out, x, other, hessian, weight;
    ff_penalties penalties;          /* a flow's membrane includes its shears */
    const ff_penalties *per_channel; /* or NULL; in host memory */
    double elastic;                  /* shears + div */
} ff_reg_job;

FF_INLINE bool ff_reg_has_axis(int ndim, int d) {
    return d == 2 || d < ndim - 1;
}

/* The radius of the stencil that these penalties give. */
FF_INLINE int ff_reg_radius(const ff_reg_job *job, ff_penalties p) {
    return p.bending > 0 ? 2 : p.membrane > 0 || job->elastic > 0;
}

/* Whether L has cross terms, which couple the components of a flow. */
FF_INLINE bool ff_reg_has_cross(const ff_reg_job *job) {
    return job->ndim > 1 && job->elastic > 0;
}

FF_INLINE bool ff_reg_is_packed(const ff_reg_job *job) {
    return job->hessian.channels > job->channels;
}

/* How many channels must be computed together. */
FF_INLINE int64_t ff_reg_coupled_channels(const ff_reg_job *job) {
    return ff_reg_is_packed(job) || ff_reg_has_cross(job) ? job->channels : 1;
}

/* How many sets of stencil coefficients the job has: one for each channel, or one for all. */
FF_INLINE int64_t ff_reg_distinct_channels(const ff_reg_job *job) {
    return job->per_channel || job->kind == FF_REG_FLOW ? job->channels : 1;
}

/* Whether the operation solves a small system at each voxel. */
FF_INLINE bool ff_reg_solves(const ff_reg_job *job) {
    return job->operation == FF_REG_PRECOND || job->operation == FF_REG_RELAX;
}

/* The position of the job's leaf in FF_REG_LEAVES. */
static inline int ff_reg_slot(const ff_reg_job *job) {
    int bound[2 * FF_MAX_DIM], count = 0;
    for (int d = 0; d < 3; d++) {
        if (!ff_reg_has_axis(job->ndim, d)) continue;
        bound[count++] = job->axis[d].bound;
        bound[count++] = job->axis[d].own_bound;
    }
    return ff_bound_slot(job->kind * FF_MAX_DIM + job->ndim - 1, bound, count);
}

/* For ff_reg_kernel: a few values, to add to distinct elements. */
enum { FF_MAX_SPARSE = 32 };

typedef struct {
    void *data;
    int real_bits, count;
    int64_t offset[FF_MAX_SPARSE];
    double value[FF_MAX_SPARSE];
} ff_sparse_job;

typedef struct {
    ff_status (*reserve)(ff_context *ctx, const ff_reg_job *job);
    ff_status (*run)(ff_context *ctx, const ff_reg_job *job);
    ff_status (*add_sparse)(ff_context *ctx, const ff_sparse_job *job);
} ff_reg_driver;

FF_DECLARE_DRIVERS(reg)

#endif
