#include "fsl.h"

matrix fsl_from_voxels(const struct grid *grid) {
    matrix map = matrix_diagonal(grid->pixdim[0], grid->pixdim[1], grid->pixdim[2]);
    /* FSL takes an image with no sform or qform to be left-handed. */
    if (grid->space != NIFTI_XFORM_UNKNOWN && matrix_determinant(grid->to_world) > 0) {
        map.m[0][0] = -grid->pixdim[0];
        map.m[0][3] = grid->pixdim[0] * (double)(grid->shape[0] - 1);
    }
    return map;
}

matrix fsl_to_world(const struct grid *grid) {
    return matrix_product(grid->to_world, matrix_inverse(fsl_from_voxels(grid)));
}

matrix fsl_matrix_to_world(matrix flirt, struct fsl_frames frames) {
    return matrix_product(frames.source, matrix_inverse(matrix_product(frames.reference, flirt)));
}
