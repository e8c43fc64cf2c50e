#include "method.h"

#include "spectral.h"

/* docs/performance.md has the measurements behind this. */
#define MAX_JACOBI_STIFFNESS 30.0

enum { STAGNATION_LIMIT = 50, LOCAL_ITERATIONS_PER_VOXEL = 10 };

/* A bound on the ratio of L's diagonal to its smallest eigenvalue, in its stiffest channel. */
static double stiffness(const ff_system *system) {
    double largest = 0;
    for (int64_t c = 0; c < ff_reg_distinct_channels(&system->job); c++) {
        const ff_diagonal diagonal = ff_system_diagonal(system, c);
        if (diagonal.differences > 0)
            largest = fmax(largest, diagonal.differences / diagonal.absolute);
    }
    return largest;
}

static ff_pc choose_preconditioner(const ff_solver *solver, bool is_exact, bool is_stiff) {
    static const ff_pc for_cg[] = {[FF_PRECONDITIONER_JACOBI] = FF_PC_JACOBI,
                                   [FF_PRECONDITIONER_MULTIGRID] = FF_PC_V_CYCLE,
                                   [FF_PRECONDITIONER_SPECTRAL] = FF_PC_SPECTRAL};
    switch (solver->method) {
    case FF_METHOD_RELAX: return FF_PC_GAUSS_SEIDEL;
    case FF_METHOD_CG: return for_cg[solver->preconditioner];
    case FF_METHOD_MULTIGRID: return FF_PC_V_CYCLE;
    case FF_METHOD_SPECTRAL: return FF_PC_SPECTRAL;
    default: return is_exact ? FF_PC_SPECTRAL : is_stiff ? FF_PC_V_CYCLE : FF_PC_JACOBI;
    }
}

ff_status ff_choose_method(ff_solve_method *method, const ff_system *system,
                           const ff_solver *solver) {
    const bool has_fft = ff_spectral_is_built(system->call),
               is_exact = has_fft && ff_spectral_is_exact(system),
               is_stiff = stiffness(system) > MAX_JACOBI_STIFFNESS;
    const ff_pc pc = choose_preconditioner(solver, is_exact, is_stiff);
    if (pc == FF_PC_SPECTRAL && !has_fft)
        return FF_FAIL(FF_ERROR_NO_DEVICE,
                       "this library was built with FFTW=0, and has no spectral solver on the CPU");
    *method = (ff_solve_method){.preconditioner = pc,
                                .is_cg = solver->method != FF_METHOD_RELAX &&
                                         solver->method != FF_METHOD_MULTIGRID,
                                .is_exact = is_exact,
                                .stagnation_limit = STAGNATION_LIMIT};
    if (solver->method == FF_METHOD_MULTIGRID) method->initial = FF_PC_FULL_MULTIGRID;
    if (pc == FF_PC_SPECTRAL && is_exact) {
        method->initial = FF_PC_SPECTRAL;
        method->stagnation_limit = 1;
    }

    /* Coarse grids do not resolve the regions that small weights isolate. CG converges on those by
     * itself, but only with a symmetric preconditioner. */
    if (pc == FF_PC_V_CYCLE && method->is_cg && system->weight.ndim)
        method->fallback = FF_PC_SYMMETRIC_V_CYCLE;

    const bool is_local = pc == FF_PC_JACOBI || pc == FF_PC_GAUSS_SEIDEL;
    const ff_pc verifier = is_exact ? FF_PC_SPECTRAL : FF_PC_V_CYCLE;
    if (verifier != pc && (is_exact || is_stiff || !is_local)) method->verifier = verifier;

    /* A local preconditioner moves information by about a voxel in each iteration, and the residual
     * may not fall until that has crossed the grid many times. */
    for (int d = 0; is_local && d < 3; d++)
        if (ff_reg_has_axis(system->job.ndim, d))
            method->stagnation_limit += LOCAL_ITERATIONS_PER_VOXEL * system->job.axis[d].size;
    return FF_OK;
}
