/* Calls of ff_solve, and what every one must report truly. */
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

enum { MOST_REPORTS = 160 };

/* The recipe is a relaxation's. */
typedef struct {
    reg_params params;
    ff_solver solver;
    ff_solve_report reports[MOST_REPORTS];
} solving;

/* A small 2-D flow with every penalty. */
solving plain_solve(int method, int bits);

/* It borrows the problem, and its calls fill the reports. */
subject solve_subject(solving *problem);

/* The call succeeds, writes only x, and reports the residual that the reference finds. Each item
 * has this outcome. */
void expect_solved(const subject *s, ff_outcome expected);

#endif
