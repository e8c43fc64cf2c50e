/* The similarity metric at one pyramid level: local normalised cross-correlation (LNCC), and its
 * Gauss-Newton approximation in a small update to the displacement.
 *
 * Both images are normalised by their mean and standard deviation in a window around each voxel, so
 * the metric is insensitive to intensity scale and to a smooth bias field. The residual is their
 * difference, weighted towards the windows where they correlate well. */
#ifndef COMMAND_LNCC_H
#define COMMAND_LNCC_H

#include "pyramid.h"

struct lncc {
    const struct backend *backend;
    struct image fixed, moving;

    /* The control grid, at half the images' resolution. Displacements are in its voxels. */
    struct grid controls;
    struct array hessian, gradient; /* the Gauss-Newton step d solves hessian d = gradient */
    double correlation;             /* the mean LNCC, weighted by the fixed image's variance */

    struct array products;     /* per voxel: both images, their squares and their product */
    struct array moments;      /* per window: the means of those */
    struct array windows;      /* per window: the two means, the gain and the weight */
    struct array coefficients; /* the same, interpolated to each voxel */
    struct array terms;        /* per voxel: its contribution to `hessian` and `gradient` */
};

struct lncc lncc_open(const struct backend *backend, const struct image *fixed,
                      const struct image *moving, double millimetres);
void lncc_close(struct lncc *lncc);

/* Fills the device buffers of `hessian` and `gradient`, for the moving image sampled at
 * affine (x + u(x)). The affine is world to world. u may be NULL, and is overwritten. */
void lncc_linearise(struct lncc *lncc, const matrix *affine, struct array *u);

/* The order of the B-spline that interpolates a displacement from the control grid. */
enum { CONTROL_ORDER = 2 };

/* Converts a displacement's units, from voxels of its own grid to those of a grid with this shape
 * and the same field of view. */
void rescale_displacement(struct array *displacement, const int64_t *shape);

#endif
