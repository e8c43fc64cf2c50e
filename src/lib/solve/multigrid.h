/* Multigrid: the same system on coarser and coarser grids, down to one voxel. */
#ifndef FF_LIB_SOLVE_MULTIGRID_H
#define FF_LIB_SOLVE_MULTIGRID_H

#include "system.h"

/* Each level halves an axis, which rounding up can make last one level longer. */
enum { FF_MAX_LEVELS = 48 + FF_MAX_DIM + 1 };

typedef struct {
    ff_system system;
    ff_field x, g;
    ff_field spare;       /* all levels share its memory */
    ff_field change;      /* another such, for a symmetric cycle */
    ff_resizing transfer; /* from the next level to this one */
} ff_level;

typedef struct {
    int count;
    bool is_symmetric; /* smooths by damped Jacobi, which is slower, and not by Gauss-Seidel */
    ff_level level[FF_MAX_LEVELS];
} ff_multigrid;

/* For fields like `model`, which is from ff_field_make. */
void ff_multigrid_lay_out(ff_multigrid *m, ff_arena *arena, const ff_system *system,
                          const ff_field *model);

/* Adds the memory that `is_symmetric` needs. */
void ff_multigrid_lay_out_symmetric(ff_multigrid *m, ff_arena *arena);

/* Fills the coarse hessians and weights. */
ff_status ff_multigrid_prepare(const ff_multigrid *m);

/* Approximate solutions for g: one V-cycle from 0, or full multigrid. */
ff_status ff_multigrid_cycle(ff_multigrid *m, const ff_field *x, const ff_field *g, bool is_full);

#endif
