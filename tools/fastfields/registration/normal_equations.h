/* Projects per-voxel Hessians and gradients onto the 12 parameters of an affine, and solves for
 * them. */
#ifndef COMMAND_NORMAL_EQUATIONS_H
#define COMMAND_NORMAL_EQUATIONS_H

#include "array.h"
#include "matrix.h"

/* The map p -> p + d(p) whose affine d minimises the sum of d' H d / 2 - g' d over the voxels. It
 * reads the host buffers. H is packed. Tikhonov damping keeps poorly
 * determined parameters near 0. */
matrix least_squares_affine(const struct array *hessian, const struct array *gradient);

#endif
