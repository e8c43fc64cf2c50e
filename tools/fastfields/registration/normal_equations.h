/* Least squares for an affine change of position, from a matrix and a vector at each voxel. */
#ifndef COMMAND_NORMAL_EQUATIONS_H
#define COMMAND_NORMAL_EQUATIONS_H

#include "array.h"
#include "matrix.h"

/* The map p -> p + d(p) whose affine d has the least sum of d' H d / 2 - g' d. It reads the host
 * sides. H is packed, or NULL for the identity. Directions that H hardly determines hardly move. */
matrix least_squares_affine(const struct array *hessian, const struct array *gradient);

#endif
