/* Applying the preconditioners of a method, and the state that they keep. */
#ifndef FF_LIB_SOLVE_PRECONDITIONERS_H
#define FF_LIB_SOLVE_PRECONDITIONERS_H

#include "levels.h"
#include "method.h"
#include "spectral.h"

/* `levels` and `spectral` start as all zeros, and are used only if the method needs them. */
typedef struct {
    const ff_system *system;
    ff_solve_method method;
    ff_levels levels;
    ff_spectral spectral;
} ff_preconditioners;

/* Takes their fields from the arena, for planar fields like x. */
ff_status ff_preconditioners_lay_out(ff_preconditioners *p, ff_arena *arena, const ff_field *x);

/* Reserves all their other memory, once the arena has its own. */
ff_status ff_preconditioners_reserve(ff_preconditioners *p, const ff_field *x);
void ff_preconditioners_release(ff_preconditioners *p);

/* Reads the values of the system's maps. It overwrites `scratch`, which is a field like x. */
ff_status ff_preconditioners_set_up(ff_preconditioners *p, const ff_field *scratch);

/* Sets z to an approximate solution for r. */
ff_status ff_precondition(ff_preconditioners *p, ff_pc pc, const ff_field *z, const ff_field *r);

#endif
