#include "multigrid.h"

/* Coarse sweeps are cheap, and make up for the coarse matrix being rediscretised, not the Galerkin
 * product. */
enum { FINE_SWEEPS = 1, COARSE_SWEEPS = 2, JACOBI_SWEEPS = 2 };

ff_status ff_multigrid_reserve(const ff_levels *levels, ff_smoother smoother) {
    const ff_reg_operation sweep = smoother == FF_JACOBI_SMOOTHER ? FF_REG_PRECOND : FF_REG_RELAX;
    for (const ff_level *level = levels->level; level < levels->level + levels->count; level++) {
        FF_TRY(ff_system_reserve(&level->system, FF_REG_MATVEC, &level->x, &level->g));
        FF_TRY(ff_system_reserve(&level->system, sweep, &level->x, &level->g));
    }
    return FF_OK;
}

/* The eigenvalues of the Jacobi-preconditioned matrix are at most the number of voxels in one of
 * L's squared differences. The smoother converges if that times the damping is below 2. */
static double jacobi_damping(const ff_regulariser *reg) {
    const bool is_elastic = reg->kind == FF_REG_FLOW && (reg->shears > 0 || reg->div > 0);
    return 1.5 / (is_elastic ? 6 : reg->bending > 0 || reg->per_channel ? 4 : 2);
}

static ff_status smooth_by_jacobi(const ff_level *level) {
    const ff_system *system = &level->system;
    ff_axpby_job add = ff_axpby_make(&level->x, &level->x, &level->correction);
    for (int64_t i = 0; i < add.items; i++) add.b[i] = jacobi_damping(&system->reg);
    for (int sweep = 0; sweep < JACOBI_SWEEPS; sweep++) {
        FF_TRY(ff_system_residual(system, &level->residual, &level->x, &level->g));
        FF_TRY(ff_system_jacobi(system, &level->correction, &level->residual));
        FF_TRY(ff_axpby_run(system->call, &add, NULL));
    }
    return FF_OK;
}

static ff_status smooth(const ff_levels *levels, ff_smoother smoother, const ff_level *level) {
    if (smoother == FF_JACOBI_SMOOTHER) return smooth_by_jacobi(level);
    return ff_system_gauss_seidel(&level->system, &level->x, &level->g,
                                  level == levels->level ? FINE_SWEEPS : COARSE_SWEEPS);
}

/* Improves the x of level `top`. */
static ff_status v_cycle(const ff_levels *levels, ff_smoother smoother, const ff_level *top) {
    const ff_call *call = top->system.call;
    const ff_level *level = top;
    for (; level + 1 < levels->level + levels->count; level++) {
        FF_TRY(smooth(levels, smoother, level));
        FF_TRY(ff_system_residual(&level->system, &level->residual, &level->x, &level->g));
        FF_TRY(ff_level_restrict(level, &level->residual));
        FF_TRY(ff_field_scale(call, &level[1].x, 0));
    }
    FF_TRY(smooth(levels, smoother, level));
    while (level > top) {
        level--;
        FF_TRY(ff_level_prolong(level, &level->residual));
        const ff_axpby_job add = ff_axpby_make(&level->x, &level->x, &level->residual);
        FF_TRY(ff_axpby_run(call, &add, NULL));
        FF_TRY(smooth(levels, smoother, level));
    }
    return FF_OK;
}

ff_status ff_multigrid_v_cycle(ff_levels *levels, ff_smoother smoother, const ff_field *x,
                               const ff_field *g) {
    ff_level *finest = levels->level;
    finest->x = *x;
    finest->g = *g;
    FF_TRY(ff_field_scale(finest->system.call, x, 0));
    return v_cycle(levels, smoother, finest);
}

ff_status ff_multigrid_full(ff_levels *levels, const ff_field *x, const ff_field *g) {
    ff_level *level = levels->level;
    level->x = *x;
    level->g = *g;
    for (; level + 1 < levels->level + levels->count; level++)
        FF_TRY(ff_level_restrict(level, &level->g));
    FF_TRY(ff_field_scale(level->system.call, &level->x, 0));
    FF_TRY(v_cycle(levels, FF_GAUSS_SEIDEL_SMOOTHER, level));
    while (level > levels->level) {
        level--;
        FF_TRY(ff_level_prolong(level, &level->x));
        FF_TRY(v_cycle(levels, FF_GAUSS_SEIDEL_SMOOTHER, level));
    }
    return FF_OK;
}
