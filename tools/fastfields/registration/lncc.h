/* How well two scans match at one resolution, as a quadratic in a further small displacement.
 *
 * Both are normalised by their mean and spread in a window around each voxel, so neither the scale
 * of their intensities nor a bias matters. Windows where they correlate well count most. */
#ifndef COMMAND_LNCC_H
#define COMMAND_LNCC_H

#include "pyramid.h"

struct lncc {
    const struct backend *backend;
    struct image fixed, moving;

    /* Displacements are on this grid, half as fine as the scans, and in its voxels. */
    struct grid controls;
    struct array hessian, gradient; /* the best displacement d has hessian d = gradient */
    double correlation;             /* the mean over windows, by the fixed scan's variance */

    struct array products, moments, windows, coefficients, terms;
};

struct lncc lncc_open(const struct backend *backend, const struct image *fixed,
                      const struct image *moving, double millimetres);
void lncc_close(struct lncc *lncc);

/* Fills the device sides of `hessian` and `gradient`, for the moving scan at affine (x + u(x)). The
 * affine is in the world. u may be NULL; it is overwritten. */
void lncc_linearise(struct lncc *lncc, const matrix *affine, struct array *u);

/* The order of the spline that carries a displacement from its controls to the voxels. */
enum { CONTROL_ORDER = 2 };

/* From voxels of its own grid to those of one with this shape and the same edges. */
void rescale_displacement(struct array *displacement, const int64_t *shape);

#endif
