/* The spectral inverse of H + L: a transform to the eigenmodes of L, a division by the eigenvalues,
 * and the transform back. The weight and the diagonal of H are replaced by their means. */
#ifndef FF_LIB_SOLVE_SPECTRAL_H
#define FF_LIB_SOLVE_SPECTRAL_H

#include "kernels/dispatch/spectral_dispatch.h"
#include "system.h"

typedef struct {
    double weight, hessian;
} ff_means;

/* It starts as all zeros. */
typedef struct {
    const ff_system *system;
    ff_means (*means)[FF_MAX_ITEMS]; /* by channel, then item */
} ff_spectral;

static inline bool ff_spectral_is_built(const ff_call *call) {
    return FF_DRIVER(call, spectral)->transform;
}

/* Whether it is the true inverse of this system. */
bool ff_spectral_is_exact(const ff_system *system);

/* Reserves its memory and FFT plans, for planar fields like x. It can be called again for the same
 * number of channels. */
ff_status ff_spectral_reserve(ff_spectral *spectral, const ff_system *system, const ff_field *x);
void ff_spectral_release(ff_spectral *spectral);

/* Finds the means of the system's maps. It overwrites `scratch`, which is a field like x. */
ff_status ff_spectral_set_up(ff_spectral *spectral, const ff_field *scratch);

/* A lower bound on the eigenvalues that it divides an item by. */
double ff_spectral_min_eigenvalue(const ff_spectral *spectral, int64_t item);

/* In place. Eigenmodes in the null space are set to 0. */
ff_status ff_spectral_solve(const ff_spectral *spectral, const ff_field *x);

#endif
