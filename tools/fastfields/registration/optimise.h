/* Registration: estimates the map x -> affine (x + u(x)) from a fixed image to a moving one, by
 * Gauss-Newton on the LNCC metric, coarse to fine over an image pyramid. u is the exponential of a
 * stationary velocity field, computed by scaling and squaring, so it does not fold. */
#ifndef COMMAND_OPTIMISE_H
#define COMMAND_OPTIMISE_H

#include "pyramid.h"

struct registration {
    matrix affine;             /* world to world */
    struct array displacement; /* on the fixed grid and in its voxels, on the host and the device */
    double correlation;        /* the mean LNCC at the last step */
};

/* `stiffness` scales the regularisation of the velocity field. */
struct registration optimise_registration(const struct backend *backend, const struct image *fixed,
                                          const struct image *moving, double stiffness);

#endif
