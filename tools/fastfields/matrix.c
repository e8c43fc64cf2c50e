#include "matrix.h"

matrix matrix_diagonal(double x, double y, double z) {
    return (matrix){{{x, 0, 0, 0}, {0, y, 0, 0}, {0, 0, z, 0}, {0, 0, 0, 1}}};
}

matrix matrix_identity(void) {
    return matrix_diagonal(1, 1, 1);
}

matrix matrix_product(matrix second, matrix first) {
    return nifti_dmat44_mul(second, first);
}

matrix matrix_inverse(matrix map) {
    return nifti_dmat44_inverse(map);
}

double matrix_column_length(matrix map, int column) {
    return hypot(hypot(map.m[0][column], map.m[1][column]), map.m[2][column]);
}

double matrix_determinant(matrix map) {
    nifti_dmat33 linear;
    for (int k = 0; k < 9; k++) linear.m[k / 3][k % 3] = map.m[k / 3][k % 3];
    return nifti_dmat33_determ(linear);
}

bool matrix_is_invertible(matrix map) {
    matrix directions = map;
    for (int row = 0; row < 3; row++) {
        if (!isfinite(map.m[row][3])) return false;
        for (int column = 0; column < 3; column++)
            directions.m[row][column] /= matrix_column_length(map, column);
    }
    return fabs(matrix_determinant(directions)) > 1e-6;
}

matrix matrix_swap_ras_lps(matrix map) {
    matrix flip = matrix_diagonal(-1, -1, 1);
    return matrix_product(flip, matrix_product(map, flip));
}

ff_affine matrix_to_affine(matrix map) {
    ff_affine affine;
    memcpy(affine.m, map.m, sizeof affine.m);
    return affine;
}

matrix matrix_from_affine(ff_affine affine) {
    matrix map;
    memcpy(map.m, affine.m, sizeof map.m);
    return map;
}
