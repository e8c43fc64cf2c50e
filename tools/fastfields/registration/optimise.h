/* Fits the map x -> affine (x + u(x)) from a fixed scan to a moving one, coarse to fine, by
 * Gauss-Newton steps. u is the exponential of a velocity, so it does not fold. */
#ifndef COMMAND_OPTIMISE_H
#define COMMAND_OPTIMISE_H

#include "pyramid.h"

struct fit {
    matrix affine;             /* in the world */
    struct array displacement; /* on the fixed grid and in its voxels, on the host and the device */
    double correlation;        /* as in matching.h, at the last step */
};

/* `stiffness` scales the penalties on the velocity. */
struct fit fit_scans(const struct engine *engine, const struct scan *fixed,
                     const struct scan *moving, double stiffness);

#endif
