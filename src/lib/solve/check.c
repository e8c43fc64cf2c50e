#include "check.h"

#include "lib/core/options.h"
#include "lib/reg/plan.h"

static ff_status read_solver(ff_solver *copy, const ff_solver *solver) {
    FF_TRY(FF_COPY_OPTIONS(copy, solver, user));
    FF_TRY(ff_check_range("solver.method", copy->method, FF_METHOD_SPECTRAL));
    FF_TRY(
        ff_check_range("solver.preconditioner", copy->preconditioner, FF_PRECONDITIONER_SPECTRAL));
    FF_TRY(ff_check_range("solver.max_iterations", copy->max_iterations, INT32_MAX));
    return ff_check_tolerance("solver.tolerance", copy->tolerance);
}

/* The arrays follow the rules of ff_reg_relax. */
ff_status ff_solve_check(ff_solve_arguments *checked, const DLTensor *x, const DLTensor *g,
                         const DLTensor *hessian, const DLTensor *weight, const ff_regulariser *reg,
                         const ff_solver *solver) {
    ff_reg_step step = {.operation = FF_REG_RELAX};
    FF_TRY(ff_array_from(&step.array[FF_REG_X], x, "x", FF_OUTPUT));
    FF_TRY(ff_array_from(&step.array[FF_REG_OTHER], g, "g", FF_INPUT));
    FF_TRY(ff_array_from(&step.array[FF_REG_HESSIAN], hessian, "hessian", FF_OPTIONAL));
    FF_TRY(ff_array_from(&step.array[FF_REG_WEIGHT], weight, "weight", FF_OPTIONAL));
    FF_TRY(ff_reg_read(&step.reg, reg));
    FF_TRY(read_solver(&checked->solver, solver));
    FF_TRY(ff_reg_check(&step, &checked->device));
    checked->array[FF_SOLVE_X] = step.array[FF_REG_X];
    checked->array[FF_SOLVE_G] = step.array[FF_REG_OTHER];
    checked->array[FF_SOLVE_HESSIAN] = step.array[FF_REG_HESSIAN];
    checked->array[FF_SOLVE_WEIGHT] = step.array[FF_REG_WEIGHT];
    checked->reg = step.reg;
    checked->reg.mode = FF_MODE_SET;
    return FF_OK;
}
