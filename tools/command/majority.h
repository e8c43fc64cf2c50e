/* Shrinks labels. ff_pull_labels would hear only the eight voxels at the middle of a new one. */
#ifndef COMMAND_MAJORITY_H
#define COMMAND_MAJORITY_H

#include "array.h"
#include "matrix.h"

/* Gives each voxel the id that fills most of it, and the smallest on ties. Along an axis that does
 * not shrink, it counts as one voxel of `in` wide, which gives the linear weights. Both arrays are
 * 3-D, of one integer type, and on the host. `map` is from `out` to `in`, and keeps axes apart. */
void majority_shrink(struct array *out, const struct array *in, const matrix *map);

#endif
