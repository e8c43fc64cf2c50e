/* FSL's coordinates, in which FLIRT's matrices and FNIRT's fields are given. They are scaled
 * voxels, so a transform has no meaning in the world without its source and reference images. */
#ifndef COMMAND_FSL_H
#define COMMAND_FSL_H

#include "io/grid.h"

/* Index times pixdim, with the first index reversed if the voxel axes are right-handed. */
matrix fsl_from_voxels(const struct grid *grid);

matrix fsl_to_world(const struct grid *grid);

/* From the FSL coordinates of a transform's images to the world. */
struct fsl_frames {
    matrix source, reference;
};

/* A FLIRT matrix goes from the source to the reference, and the result the other way. */
matrix fsl_matrix_to_world(matrix flirt, struct fsl_frames frames);

#endif
