#include "matrix.h"

#include <float.h>
#include <math.h>

ff_map ff_map_of(const ff_affine *affine, int ndim) {
    ff_map map = FF_MAP_IDENTITY;
    for (int row = 0; row < ndim; row++)
        for (int column = 0; column < 4; column++)
            if (column < ndim || column == 3) map.m[row][column] = affine->m[row][column];
    return map;
}

ff_status ff_map_read(ff_map *map, const ff_affine *affine, int ndim, const char *name) {
    if (!affine) return FF_FAIL(FF_ERROR_ARGUMENT, "%s is NULL", name);
    *map = ff_map_of(affine, ndim);
    for (int k = 0; k < 12; k++)
        if (!isfinite(map->m[k / 4][k % 4]))
            return FF_FAIL(FF_ERROR_ARGUMENT, "%s is not finite", name);
    return FF_OK;
}

ff_status ff_map_read_grid(ff_map *map, const ff_affine *affine, int ndim, const char *name) {
    FF_TRY(ff_map_read(map, affine, ndim, name));
    return ff_map_is_singular(*map) ? FF_FAIL(FF_ERROR_ARGUMENT, "%s is singular", name) : FF_OK;
}

ff_affine ff_map_snap(ff_map map) {
    ff_affine affine = ff_affine_identity();
    for (int k = 0; k < 12; k++) {
        const double entry = (double)map.m[k / 4][k % 4], simple = rint(entry * 64) / 64;
        affine.m[k / 4][k % 4] = fabs(entry - simple) < 1e-10 ? simple : entry;
    }
    return affine;
}

ff_map ff_map_product(ff_map a, ff_map b) {
    ff_map product;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            product.m[row][column] = a.m[row][0] * b.m[0][column] + a.m[row][1] * b.m[1][column] +
                                     a.m[row][2] * b.m[2][column] + (column == 3 ? a.m[row][3] : 0);
    return product;
}

ff_map ff_map_sum(ff_map a, ff_map b, int factor) {
    for (int k = 0; k < 12; k++) a.m[k / 4][k % 4] += factor * b.m[k / 4][k % 4];
    return a;
}

ff_map ff_map_without_translation(ff_map map) {
    for (int row = 0; row < 3; row++) map.m[row][3] = 0;
    return map;
}

static long double cofactor(const ff_map *map, int row, int column) {
    const long double *a = map->m[(row + 1) % 3], *b = map->m[(row + 2) % 3];
    const int next = (column + 1) % 3, last = (column + 2) % 3;
    return a[next] * b[last] - a[last] * b[next];
}

long double ff_map_determinant(ff_map map) {
    long double sum = 0;
    for (int column = 0; column < 3; column++) sum += map.m[0][column] * cofactor(&map, 0, column);
    return sum;
}

ff_map ff_map_inverse(ff_map map) {
    const long double determinant = ff_map_determinant(map);
    ff_map inverse = {0};
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++) {
            inverse.m[row][column] = cofactor(&map, column, row) / determinant;
            inverse.m[row][3] -= inverse.m[row][column] * map.m[column][3];
        }
    }
    return inverse;
}

bool ff_map_is_singular(ff_map map) {
    long double volume = 1;
    for (int d = 0; d < 3; d++)
        volume *= sqrtl(map.m[0][d] * map.m[0][d] + map.m[1][d] * map.m[1][d] +
                        map.m[2][d] * map.m[2][d]);
    return !(fabsl(ff_map_determinant(map)) > FLT_EPSILON * volume);
}
