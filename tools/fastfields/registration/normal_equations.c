#include "normal_equations.h"

#include "report.h"

enum { UNKNOWNS = 12 };

/* Unknown 4 c + k is the coefficient of term k in component c. Terms 0 to 2 are the coordinates,
 * scaled to [-1, 1], and term 3 is the constant 1. */
struct equations {
    double matrix[UNKNOWNS][UNKNOWNS], vector[UNKNOWNS];
};

static double half_length(const struct array *array, int d) {
    return d < array->format.ndim ? (double)array->shape[d] / 2 : 0.5;
}

static void add_voxel(struct equations *sums, const struct array *hessian,
                      const struct array *gradient, int64_t i) {
    const int ndim = gradient->format.ndim;
    const int64_t plane = gradient->strides[ndim];
    double term[4] = {0, 0, 0, 1};
    for (int d = 0; d < ndim; d++)
        term[d] = ((double)(i / gradient->strides[d] % gradient->shape[d]) + 0.5) /
                      half_length(gradient, d) -
                  1;
    for (int c = 0, above = ndim; c < ndim; c++) {
        for (int k = 0; k < 4; k++)
            sums->vector[4 * c + k] += array_get(gradient, i + c * plane) * term[k];
        for (int e = c; e < ndim; e++) {
            const double h = array_get(hessian, i + (e == c ? c : above++) * plane);
            for (int k = 0; h != 0 && k < 16; k++)
                sums->matrix[4 * c + k / 4][4 * e + k % 4] += h * term[k / 4] * term[k % 4];
        }
    }
}

static void solve(struct equations *sums, double damping) {
    double packed[UNKNOWNS * (UNKNOWNS + 1) / 2], trace = 0;
    int64_t entries = UNKNOWNS, unknowns = UNKNOWNS;
    for (int i = 0; i < UNKNOWNS; i++) trace += sums->matrix[i][i];
    for (int i = 0; i < UNKNOWNS; i++) {
        packed[i] = trace > 0 ? sums->matrix[i][i] + damping * trace : 1;
        for (int j = i + 1; j < UNKNOWNS; j++) packed[entries++] = sums->matrix[i][j];
    }
    DLTensor h = ff_tensor_make(packed, ff_float64(), 1, &entries),
             x = ff_tensor_make(sums->vector, ff_float64(), 1, &unknowns);
    require(ff_sym_solve(NULL, &x, &h, &x, NULL));
}

matrix least_squares_affine(const struct array *hessian, const struct array *gradient) {
    const int ndim = gradient->format.ndim;
    struct equations sums = {0};
    for (int64_t i = 0; i < gradient->strides[ndim]; i++) add_voxel(&sums, hessian, gradient, i);
    solve(&sums, 1e-5);
    matrix map = matrix_identity();
    for (int c = 0; c < ndim; c++) {
        map.m[c][3] = sums.vector[4 * c + 3];
        for (int d = 0; d < ndim; d++) {
            const double slope = sums.vector[4 * c + d] / half_length(gradient, d);
            map.m[c][d] += slope;
            map.m[c][3] -= slope * (half_length(gradient, d) - 0.5);
        }
    }
    return map;
}
