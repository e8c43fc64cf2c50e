/* Affine maps of 3-D space, as 4x4 matrices that act on column vectors. */
#ifndef COMMAND_MATRIX_H
#define COMMAND_MATRIX_H

#include <fastfields/api/warp.h>
#include <nifti2_io.h>
#include <stdbool.h>

typedef nifti_dmat44 matrix;

matrix matrix_diagonal(double x, double y, double z);
matrix matrix_identity(void);

/* The map that applies `first`, then `second`. */
matrix matrix_product(matrix second, matrix first);
matrix matrix_inverse(matrix map);

double matrix_determinant(matrix map);

/* False also if an entry is not finite. */
bool matrix_is_invertible(matrix map);

double matrix_column_length(matrix map, int column);

/* The same map in the other world convention: NIfTI's is RAS and ITK's is LPS. */
matrix matrix_swap_ras_lps(matrix map);

/* The same map in the library's type. */
ff_affine matrix_to_affine(matrix map);
matrix matrix_from_affine(ff_affine affine);

/* Component d of the mapped vector, without the translation. */
static inline double matrix_map_vector(const matrix *map, const double vector[3], int d) {
    return map->m[d][0] * vector[0] + map->m[d][1] * vector[1] + map->m[d][2] * vector[2];
}

static inline double matrix_map_point(const matrix *map, const double point[3], int d) {
    return matrix_map_vector(map, point, d) + map->m[d][3];
}

#endif
