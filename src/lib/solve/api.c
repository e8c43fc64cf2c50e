/* solve: the public function. */
#include "batch.h"

ff_status ff_solve(ff_context *ctx, const DLTensor *x, const DLTensor *g, const DLTensor *hessian,
                   const DLTensor *weight, const ff_regulariser *reg, const ff_solver *solver,
                   ff_solve_report *reports) {
    ff_solve_arguments arguments;
    FF_TRY(ff_solve_check(&arguments, x, g, hessian, weight, reg, solver));

    FF_SCOPED(ff_call_end) ff_call call = {0};
    FF_TRY(ff_call_begin(&call, ctx, arguments.device));
    FF_TRY(ff_call_will_wait(&call, "ff_solve"));
    if (arguments.solver.progress) ff_call_pin_threads(&call);
    return ff_solve_batch(&call, &arguments, reports);
}
