/* Multigrid cycles, which give approximate solutions for g. x and g are planar. */
#ifndef FF_LIB_SOLVE_MULTIGRID_H
#define FF_LIB_SOLVE_MULTIGRID_H

#include "levels.h"

/* Damped Jacobi converges more slowly, but makes the cycle symmetric. It needs the levels to have
 * corrections. */
typedef enum { FF_GAUSS_SEIDEL_SMOOTHER, FF_JACOBI_SMOOTHER } ff_smoother;

/* Reserves the workspace for cycles with this smoother. */
ff_status ff_multigrid_reserve(const ff_levels *levels, ff_smoother smoother);

/* One V-cycle from x = 0. */
ff_status ff_multigrid_v_cycle(ff_levels *levels, ff_smoother smoother, const ff_field *x,
                               const ff_field *g);

/* Full multigrid: one V-cycle on each level in turn, from the coarsest, with Gauss-Seidel. */
ff_status ff_multigrid_full(ff_levels *levels, const ff_field *x, const ff_field *g);

#endif
