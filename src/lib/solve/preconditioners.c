#include "preconditioners.h"

#include "multigrid.h"

ff_status ff_preconditioners_lay_out(ff_preconditioners *p, ff_arena *arena, const ff_field *x) {
    if (!ff_method_uses(&p->method, FF_PC_V_CYCLE)) return FF_OK;
    return ff_levels_lay_out(&p->levels, arena, p->system, x,
                             p->method.fallback == FF_PC_SYMMETRIC_V_CYCLE);
}

ff_status ff_preconditioners_reserve(ff_preconditioners *p, const ff_field *x) {
    const ff_solve_method *method = &p->method;
    if (ff_method_uses(method, FF_PC_JACOBI))
        FF_TRY(ff_system_reserve(p->system, FF_REG_PRECOND, x, x));
    if (ff_method_uses(method, FF_PC_GAUSS_SEIDEL))
        FF_TRY(ff_system_reserve(p->system, FF_REG_RELAX, x, x));
    if (ff_method_uses(method, FF_PC_V_CYCLE)) {
        FF_TRY(ff_multigrid_reserve(&p->levels, FF_GAUSS_SEIDEL_SMOOTHER));
        FF_TRY(ff_levels_reserve(&p->levels));
    }
    if (method->fallback == FF_PC_SYMMETRIC_V_CYCLE)
        FF_TRY(ff_multigrid_reserve(&p->levels, FF_JACOBI_SMOOTHER));
    if (ff_method_uses(method, FF_PC_SPECTRAL))
        FF_TRY(ff_spectral_reserve(&p->spectral, p->system, x));
    return FF_OK;
}

void ff_preconditioners_release(ff_preconditioners *p) {
    ff_levels_release(&p->levels);
    ff_spectral_release(&p->spectral);
}

ff_status ff_preconditioners_set_up(ff_preconditioners *p, const ff_field *scratch) {
    if (ff_method_uses(&p->method, FF_PC_V_CYCLE)) FF_TRY(ff_levels_set_up(&p->levels, p->system));
    if (ff_method_uses(&p->method, FF_PC_SPECTRAL))
        FF_TRY(ff_spectral_set_up(&p->spectral, scratch));
    return FF_OK;
}

ff_status ff_precondition(ff_preconditioners *p, ff_pc pc, const ff_field *z, const ff_field *r) {
    const ff_call *call = p->system->call;
    switch (pc) {
    case FF_PC_JACOBI: return ff_system_jacobi(p->system, z, r);
    case FF_PC_GAUSS_SEIDEL:
        FF_TRY(ff_field_scale(call, z, 0));
        return ff_system_gauss_seidel(p->system, z, r, 1);
    case FF_PC_V_CYCLE: return ff_multigrid_v_cycle(&p->levels, FF_GAUSS_SEIDEL_SMOOTHER, z, r);
    case FF_PC_SYMMETRIC_V_CYCLE: return ff_multigrid_v_cycle(&p->levels, FF_JACOBI_SMOOTHER, z, r);
    case FF_PC_FULL_MULTIGRID: return ff_multigrid_full(&p->levels, z, r);
    default:
        if (z != r) FF_TRY(ff_field_load(call, z, r));
        return ff_spectral_solve(&p->spectral, z);
    }
}
