/* Builds calls of ff_solve, and checks their reports against the reference. */
#ifndef TESTS_PROBLEMS_SOLVE_H
#define TESTS_PROBLEMS_SOLVE_H

#include "reg.h"

/* Each method, and CG with each preconditioner. Those from SPECTRAL_METHOD on need an FFT. */
enum {
    AUTO_METHOD,
    RELAX_METHOD,
    JACOBI_CG,
    MULTIGRID_METHOD,
    MULTIGRID_CG,
    SPECTRAL_METHOD,
    SPECTRAL_CG,
    ALL_METHODS
};

/* How many of them the target has. */
int method_count(void);

ff_solver solver_of(int method, double tolerance);

enum { MAX_REPORTS = 160 };

/* The parameters are those of a RELAX operation. */
typedef struct {
    reg_params params;
    ff_solver solver;
    ff_solve_report reports[MAX_REPORTS];
} solving;

/* A small 2-D flow with every penalty. */
solving plain_solve(int method, int bits);

/* The subject points to the problem, and its calls fill the reports. */
subject solve_subject(solving *problem);

/* The call succeeds, writes only x, and reports the residual that the reference finds. Each item
 * has this outcome. */
void expect_solved(const subject *s, ff_outcome expected);

#endif
