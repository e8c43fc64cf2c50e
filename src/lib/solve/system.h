/* The matrix H + L for a few batch items, and what the solvers do with it. */
#ifndef FF_LIB_SOLVE_SYSTEM_H
#define FF_LIB_SOLVE_SYSTEM_H

#include "blas1.h"
#include "lib/reg/plan.h"

typedef struct {
    const ff_call *call;
    ff_regulariser reg; /* whose mode is set */
    ff_field hessian, weight;
} ff_system;

static inline ff_status ff_system_multiply(const ff_system *s, const ff_field *out,
                                           const ff_field *x) {
    return ff_reg_matvec(s->call->ctx, FF_TENSOR(out), FF_TENSOR(x), FF_TENSOR(&s->hessian),
                         FF_TENSOR(&s->weight), &s->reg);
}

static inline ff_status ff_system_residual(const ff_system *s, const ff_field *out,
                                           const ff_field *x, const ff_field *g) {
    return ff_reg_residual(s->call->ctx, FF_TENSOR(out), FF_TENSOR(x), FF_TENSOR(g),
                           FF_TENSOR(&s->hessian), FF_TENSOR(&s->weight), &s->reg);
}

static inline ff_status ff_system_precond(const ff_system *s, const ff_field *out,
                                          const ff_field *g) {
    return ff_reg_precond(s->call->ctx, FF_TENSOR(out), FF_TENSOR(g), FF_TENSOR(&s->hessian),
                          FF_TENSOR(&s->weight), &s->reg);
}

static inline ff_status ff_system_relax(const ff_system *s, const ff_field *x, const ff_field *g,
                                        int sweeps) {
    return ff_reg_relax(s->call->ctx, FF_TENSOR(x), FF_TENSOR(g), FF_TENSOR(&s->hessian),
                        FF_TENSOR(&s->weight), &s->reg, sweeps);
}

#endif
