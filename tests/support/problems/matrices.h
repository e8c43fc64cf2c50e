/* Fields of symmetric matrices, in the forms of posdef.h. */
#ifndef TESTS_PROBLEMS_MATRICES_H
#define TESTS_PROBLEMS_MATRICES_H

#include "support/estimate.h"

typedef enum { NO_MATRIX, SCALAR, DIAGONAL, PACKED } matrix_form;

int entries_of(matrix_form form, int channels);

/* Positive definite, with eigenvalues between 0.1 and 3. NULL for NO_MATRIX. */
array *random_matrices(shape leading, matrix_form form, int channels, int bits, layout how);

/* Entry (i, j) of a matrix with this many entries. */
double matrix_entry(const double *matrix, int64_t entries, int channels, int i, int j);

/* Adds each voxel's matrix times its vector, for vectors of this shape. `matrices` may be NULL. */
void add_matrix_products(estimate *sum, const array *matrices, const double *vectors, shape s);

/* A random shape that broadcasts to s: some axes have size 1, and leading ones may be left out. */
shape shrink_for_broadcast(shape s);

/* Turns estimates of a result into those of an output that held `old`. */
void apply_mode(estimate *result, const array *old, ff_mode mode);

#endif
