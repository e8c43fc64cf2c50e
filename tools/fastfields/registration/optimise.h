/* Fits the map x -> affine (x + u(x)) from a fixed scan to a moving one, coarse to fine, by
 * Gauss-Newton steps. u is the exponential of a velocity, so it does not fold. */
#ifndef COMMAND_OPTIMISE_H
#define COMMAND_OPTIMISE_H

#include "pyramid.h"

struct registration {
    matrix affine;             /* in the world */
    struct array displacement; /* on the fixed grid and in its voxels, on the host and the device */
    double correlation;        /* as in matching.h, at the last step */
};

/* `stiffness` scales the penalties on the velocity. */
struct registration optimise_registration(const struct backend *backend, const struct image *fixed,
                                          const struct image *moving, double stiffness);

#endif
