/* The choice of method. Every method is the iteration of flexible_cg.h with its own
 * preconditioners. */
#ifndef FF_LIB_SOLVE_METHOD_H
#define FF_LIB_SOLVE_METHOD_H

#include <fastfields/api/solve.h>

#include "system.h"

/* The ways to find an approximate solution z for a right-hand side r. */
typedef enum {
    FF_PC_NONE,
    FF_PC_JACOBI,
    FF_PC_GAUSS_SEIDEL,
    FF_PC_V_CYCLE,
    FF_PC_SYMMETRIC_V_CYCLE,
    FF_PC_FULL_MULTIGRID,
    FF_PC_SPECTRAL /* the only one for which z may be r */
} ff_pc;

/* Any but `preconditioner` may be FF_PC_NONE. */
typedef struct {
    ff_pc preconditioner;
    ff_pc initial;            /* gives the first iterate of a cold start */
    ff_pc verifier;           /* confirms convergence, where `preconditioner` can miss an error */
    ff_pc fallback;           /* replaces `preconditioner` if convergence is slow */
    bool is_cg;               /* otherwise it is preconditioned steepest descent */
    bool is_exact;            /* the verifier, or else the preconditioner, is the true inverse */
    int64_t stagnation_limit; /* iterations without progress before a solve has stalled */
} ff_solve_method;

/* It depends on the shapes of the system's maps, and not on their values. */
ff_status ff_choose_method(ff_solve_method *method, const ff_system *system,
                           const ff_solver *solver);

/* The initial and fallback preconditioners are variants of one that this finds. */
static inline bool ff_method_uses(const ff_solve_method *method, ff_pc pc) {
    return method->preconditioner == pc || method->verifier == pc;
}

#endif
