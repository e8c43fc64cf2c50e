/* warp: 3-D affine matrices on the host. They are long double, so that the rounding of a product is
 * far below the tolerance for snapping, even far from the origin. A 2-D one leaves the last axis
 * unchanged. */
#ifndef FF_LIB_WARP_MATRIX_H
#define FF_LIB_WARP_MATRIX_H

#include <fastfields/api/warp.h>

#include "lib/core/fail.h"

typedef struct {
    long double m[3][4];
} ff_map;

#define FF_MAP_IDENTITY ((ff_map){{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}})

ff_map ff_map_of(const ff_affine *affine, int ndim);

/* The same, for a caller's matrix, which must be finite. */
ff_status ff_map_read(ff_map *map, const ff_affine *affine, int ndim, const char *name);

/* The same, for a voxel-to-world matrix, which must be invertible too. */
ff_status ff_map_read_grid(ff_map *map, const ff_affine *affine, int ndim, const char *name);

/* Rounds to float64, and snaps entries as api/warp.h describes. */
ff_affine ff_map_snap(ff_map map);

/* b acts first. */
ff_map ff_map_product(ff_map a, ff_map b);
ff_map ff_map_sum(ff_map a, ff_map b, int factor);
ff_map ff_map_without_translation(ff_map map);
ff_map ff_map_inverse(ff_map map);
long double ff_map_determinant(ff_map map);

/* Whether its columns are dependent, to within the rounding of a float32 header. */
bool ff_map_is_singular(ff_map map);

#endif
