#include "plan.h"

static ff_status lay_out(ff_solve_plan *plan, ff_arena *arena, const ff_field *x) {
    ff_cg *cg = &plan->cg;
    ff_field *const vectors[] = {&cg->x, &cg->r, &cg->z, &cg->p, &cg->q};
    for (int i = 0; i < 5; i++)
        *vectors[i] = ff_field_make(arena, x, x->shape + 1, ff_field_channels(x));
    return ff_preconditioners_lay_out(&plan->preconditioners, arena, &cg->x);
}

ff_status ff_solve_prepare(ff_solve_plan *plan, const ff_problem *problem) {
    const ff_field *field = problem->field, *x = &field[FF_SOLVE_X];
    ff_system *system = &plan->system;
    ff_cg *cg = &plan->cg;
    ff_system_plan(system, plan->call, &problem->reg, x);
    ff_system_set_maps(system, &field[FF_SOLVE_HESSIAN], &field[FF_SOLVE_WEIGHT]);
    plan->preconditioners.system = cg->system = system;
    cg->preconditioners = &plan->preconditioners;
    FF_TRY(ff_choose_method(&plan->preconditioners.method, system, cg->solver));

    ff_arena arena = {0};
    FF_TRY(lay_out(plan, &arena, x));
    FF_TRY(ff_arena_reserve(&arena, plan->call));
    FF_TRY(lay_out(plan, &arena, x));

    FF_TRY(ff_system_reserve(system, FF_REG_MATVEC, &cg->x, &field[FF_SOLVE_G]));
    FF_TRY(ff_system_reserve(system, FF_REG_MATVEC, &cg->x, NULL));
    FF_TRY(ff_preconditioners_reserve(&plan->preconditioners, &cg->x));
    return ff_field_reserve_dots(plan->call, &cg->x);
}

void ff_solve_plan_release(ff_solve_plan *plan) {
    ff_preconditioners_release(&plan->preconditioners);
}

ff_status ff_solve_run(ff_solve_plan *plan, const ff_problem *problem, ff_cg_result *results) {
    const ff_field *field = problem->field, *x = &field[FF_SOLVE_X];
    ff_system *system = &plan->system;
    ff_cg *cg = &plan->cg;
    if (x->shape[0] != system->job.items || problem->reg.per_channel != system->reg.per_channel)
        FF_TRY(ff_solve_prepare(plan, problem));
    ff_system_set_maps(system, &field[FF_SOLVE_HESSIAN], &field[FF_SOLVE_WEIGHT]);
    FF_TRY(ff_preconditioners_set_up(&plan->preconditioners, &cg->z));
    if (cg->solver->warm_start) FF_TRY(ff_field_load(plan->call, &cg->x, x));
    FF_TRY(ff_cg_solve(cg, &field[FF_SOLVE_G], results));
    return ff_field_store(plan->call, x, &cg->x);
}
