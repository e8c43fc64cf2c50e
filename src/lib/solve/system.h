/* The matrix H + L for a few batch items, planned once as a regulariser job.
 *
 * The fields that it runs on have the shape and axis order that it was planned for. Their strides
 * may differ, and nothing is checked. */
#ifndef FF_LIB_SOLVE_SYSTEM_H
#define FF_LIB_SOLVE_SYSTEM_H

#include "blas1.h"
#include "kernels/dispatch/reg_dispatch.h"

typedef struct {
    const ff_call *call;
    ff_regulariser reg;       /* whose mode is FF_MODE_SET */
    ff_field hessian, weight; /* either may be absent */
    ff_reg_job job;           /* with every operand but out, x and other */
    int order[3];             /* the spatial axis of each axis of the job, or -1 */
} ff_system;

/* Plans for fields like x. It reads no array, and leaves the maps absent. */
void ff_system_plan(ff_system *system, const ff_call *call, const ff_regulariser *reg,
                    const ff_field *x);
void ff_system_set_maps(ff_system *system, const ff_field *hessian, const ff_field *weight);

/* The two parts of L's diagonal in one channel, without the weight. The second is an upper bound.
 */
typedef struct {
    double absolute, differences;
} ff_diagonal;

ff_diagonal ff_system_diagonal(const ff_system *system, int64_t channel);

/* Reserves the workspace for an operation on fields like x and g. The residual is FF_REG_MATVEC
 * with a g, and the product is that with NULL. */
ff_status ff_system_reserve(const ff_system *system, ff_reg_operation operation, const ff_field *x,
                            const ff_field *g);

/* out = (H + L) x */
ff_status ff_system_multiply(const ff_system *system, const ff_field *out, const ff_field *x);

/* out = g - (H + L) x */
ff_status ff_system_residual(const ff_system *system, const ff_field *out, const ff_field *x,
                             const ff_field *g);

/* out = (H + diag L)^-1 g */
ff_status ff_system_jacobi(const ff_system *system, const ff_field *out, const ff_field *g);

/* Sweeps over x, in place. */
ff_status ff_system_gauss_seidel(const ff_system *system, const ff_field *x, const ff_field *g,
                                 int sweeps);

#endif
