/* The multigrid hierarchy: the same system on coarser and coarser grids, down to one voxel, and the
 * transfers between them. */
#ifndef FF_LIB_SOLVE_LEVELS_H
#define FF_LIB_SOLVE_LEVELS_H

#include "lib/resize/fields.h"
#include "system.h"

typedef struct {
    ff_system system;
    ff_field x, g;       /* on the finest level, each cycle supplies these */
    ff_field residual;   /* all levels share its memory */
    ff_field correction; /* likewise; only the Jacobi smoother has it */

    /* The transfers to and from the next level, which the coarsest level lacks. */
    ff_resizing resizing;                        /* from that level to this one */
    ff_field_resize *restriction, *prolongation; /* one each, or one a component if any slides */
    ff_field_resize *hessian_average, *weight_average;
} ff_level;

/* It starts as all zeros. */
typedef struct {
    ff_context *ctx;
    int count, resize_count;
    ff_level *level; /* finest first */
    ff_field_resize *resizes;
} ff_levels;

/* Takes the levels' fields from the arena, for a system on planar fields like x. It can be called
 * again for other penalties or another number of items, and then allocates nothing. */
ff_status ff_levels_lay_out(ff_levels *levels, ff_arena *arena, const ff_system *system,
                            const ff_field *x, bool has_corrections);

/* Checks the coarse systems and plans the transfers, once the arena has memory. */
ff_status ff_levels_reserve(ff_levels *levels);
void ff_levels_release(ff_levels *levels);

/* Averages the system's hessian and weight onto each coarse grid. */
ff_status ff_levels_set_up(ff_levels *levels, const ff_system *system);

/* From a field on this level to the next level's g. */
ff_status ff_level_restrict(const ff_level *fine, const ff_field *field);

/* From the next level's x, which is overwritten, to a field on this level. */
ff_status ff_level_prolong(const ff_level *fine, const ff_field *field);

#endif
