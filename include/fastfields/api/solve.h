/* solve: solvers for the linear system (H + L) x = g, where L is a regulariser (reg.h).
 *
 *   ff_solver solver = ff_solver_make(1e-3);
 *   ff_solve_report report;
 *   if (ff_solve(ctx, &x, &g, &hessian, NULL, &reg, &solver, &report) != FF_OK) ...
 *   if (report.outcome != FF_CONVERGED) ...
 *
 * docs/solvers.md describes the methods.
 */
#ifndef FF_API_SOLVE_H
#define FF_API_SOLVE_H

#include "reg.h"

FF_BEGIN_C

typedef enum ff_method {
    FF_METHOD_AUTO = 0,
    FF_METHOD_RELAX = 1,     /* Gauss-Seidel sweeps */
    FF_METHOD_CG = 2,        /* conjugate gradients, with the solver's preconditioner */
    FF_METHOD_MULTIGRID = 3, /* V-cycles, after full multigrid unless warm_start is set */
    FF_METHOD_SPECTRAL = 4   /* the FFT-based inverse if exact, else CG preconditioned by it */
} ff_method;

typedef enum ff_preconditioner {
    FF_PRECONDITIONER_JACOBI = 0,    /* ff_reg_precond */
    FF_PRECONDITIONER_MULTIGRID = 1, /* one V-cycle */
    FF_PRECONDITIONER_SPECTRAL = 2   /* with the means of the weight and of H's diagonal */
} ff_preconditioner;

/* Called on the caller's thread before each iteration, with the number of iterations done and an
 * estimate of the largest relative residual. A large batch, or independent channels, are solved in
 * parts, and each part counts from 0. Returning nonzero cancels the solve. The callback must not
 * use the solve's context. */
typedef int ff_progress(void *user, int iterations, double residual);

typedef struct ff_solver {
    uint64_t size;
    int32_t method;         /* an ff_method */
    int32_t preconditioner; /* an ff_preconditioner, for FF_METHOD_CG */
    int32_t max_iterations; /* 0 or more */
    int32_t warm_start;     /* nonzero: x holds an initial guess */
    double tolerance;       /* see FF_CONVERGED; finite, and 0 or more */
    ff_progress *progress;  /* or NULL */
    void *user;
} ff_solver;

static inline ff_solver ff_solver_make(double tolerance) {
    ff_solver solver = {sizeof(ff_solver),
                        FF_METHOD_AUTO,
                        FF_PRECONDITIONER_JACOBI,
                        1000,
                        0,
                        tolerance,
                        NULL,
                        NULL};
    return solver;
}

/* FF_CONVERGED means that both of these hold, for each channel of a field unless H couples them:
 *
 * - The estimated error of every element is at most the tolerance times the range of x, or at most
 *   min(tolerance, 100 epsilon) times the largest magnitude of x.
 * - |g - (H + L) x| / |g| is at most the tolerance, apart from what rounding x contributes. */
typedef enum ff_outcome {
    FF_CONVERGED = 0,
    FF_STALLED = 1,    /* the tolerance is below the rounding errors, or there is no solution */
    FF_BROKE_DOWN = 2, /* a value was not finite, or H + L is indefinite; x is NaN */
    FF_OUT_OF_ITERATIONS = 3,
    FF_CANCELLED = 4
} ff_outcome;

typedef struct ff_solve_report {
    int32_t outcome; /* an ff_outcome */
    int32_t iterations;
    double residual; /* the true relative residual of the returned x */
} ff_solve_report;

/* The arrays are as in ff_reg_relax. Each batch item is solved independently, and one whose g is 0
 * gets x = 0. `reports` is NULL, or host memory with one entry per batch item of x, in C order. The
 * status is FF_OK whatever the outcomes. An item that broke down is all NaN, and any other holds
 * its last iterate.
 *
 * Results are bitwise identical at any thread count. A CUDA call synchronises, and fails during
 * graph capture. If one of FFTW's own allocations fails, FFTW aborts the process. */
FF_API ff_status ff_solve(ff_context *ctx, const DLTensor *x, const DLTensor *g,
                          const DLTensor *hessian, const DLTensor *weight,
                          const ff_regulariser *reg, const ff_solver *solver,
                          ff_solve_report *reports);

FF_END_C

#endif
