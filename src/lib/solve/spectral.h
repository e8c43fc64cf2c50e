/* The inverse of a system whose weight and hessian are taken as constant, by Fourier transforms. */
#ifndef FF_LIB_SOLVE_SPECTRAL_H
#define FF_LIB_SOLVE_SPECTRAL_H

#include "kernels/dispatch/spectral_dispatch.h"
#include "system.h"

/* Declare it as `FF_SCOPED(ff_spectral_release) ff_spectral spectral = {0}`. */
typedef struct {
    const ff_system *system;
    struct ff_means {
        double weight, hessian;
    } (*means)[FF_MAX_ITEMS]; /* by channel, then item */
} ff_spectral;

/* Whether it is the system's own inverse, for fields like this one. */
bool ff_spectral_is_exact(const ff_system *system, const ff_field *model);

/* Overwrites `spare`, which is a field like those to be solved for. */
ff_status ff_spectral_prepare(ff_spectral *spectral, const ff_system *system,
                              const ff_field *spare);
void ff_spectral_release(ff_spectral *spectral);

/* A lower bound on the eigenvalues that it divides an item by. */
double ff_spectral_least_eigenvalue(const ff_spectral *spectral, const ff_field *x, int64_t item);

/* In place, on a field from ff_field_make. What the system does not determine becomes 0. */
ff_status ff_spectral_solve(const ff_spectral *spectral, const ff_field *x);

#endif
