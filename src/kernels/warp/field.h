/* Interpolates a field at a run of points, with its gradient. */
#ifndef FF_KERNELS_WARP_FIELD_H
#define FF_KERNELS_WARP_FIELD_H

#include "kernels/deform/interpolate.h"
#include "run.h"

/* A GPU reads each cell again, since it has too few registers to keep one. */
#ifdef FF_DEVICE_CODE
enum { FF_KEEPS_CELLS = false };
#else
enum { FF_KEEPS_CELLS = true };
#endif

/* The cell that each lane last read. Nearby points often share it. */
typedef struct {
    ff_cell cell;
    ff_lanes low[3]; /* the index of its first corner */
} ff_cell_cache;

FF_INLINE void ff_cell_cache_clear(ff_cell_cache *cache) {
    memset(cache, 0, sizeof *cache);
    cache->low[0] = ff_lanes_of(-1);
}

/* NaN gives `low`. */
FF_INLINE ff_lanes ff_lanes_clamp(ff_lanes x, double low, double high) {
    x = ff_lanes_choose(x, ff_lanes_of(low), x, ff_lanes_of(low));
    return ff_lanes_choose(x, ff_lanes_of(high), ff_lanes_of(high), x);
}

FF_INLINE ff_lanes ff_lanes_floor(ff_lanes x) {
#ifdef FF_SIMD
    return ff_floor(x);
#else
    return floor(x);
#endif
}

FF_INLINE void ff_read_corners(const ff_field_map *field, int bits, int ndim, ff_cell_cache *cache,
                               int lane) {
    const ff_operand *values = &field->values;
    int64_t first = 0;
    FF_UNROLL
    for (int d = 0; d < 3; d++) first += (int64_t)FF_LANE(cache->low[d], lane) * values->stride[d];
    FF_UNROLL
    for (int c = 0; c < 3; c++, first += values->channel_stride) {
        if (c == 2 && ndim < 3) break;
        FF_UNROLL_FULLY
        for (int k = 0; k < 8; k++)
            FF_LANE(cache->cell.corner[c][k], lane) =
                ff_load_float(values->data, bits,
                              first + (k >> 2) * values->stride[0] +
                                  (k >> 1 & 1) * values->stride[1] + (k & 1) * values->stride[2]);
    }
}

FF_OUTLINED void ff_replace_nonfinite_corners(const ff_affine *trend, ff_cell_cache *cache) {
    FF_UNROLL
    for (int k = 0; k < 8; k++) {
        const ff_lanes at[3] = {cache->low[0] + (double)(k >> 2),
                                cache->low[1] + (double)(k >> 1 & 1),
                                cache->low[2] + (double)(k & 1)};
        FF_UNROLL
        for (int c = 0; c < 3; c++) {
            ff_lanes *corner = &cache->cell.corner[c][k];
            *corner = ff_if_finite(*corner, *corner, ff_affine_row(trend->m[c], at));
        }
    }
}

/* Sets the value at points that lie between the centres of the end voxels, and returns I plus the
 * gradient. If there is a trend, it replaces the voxels that are not finite. */
FF_INLINE ff_jacobian ff_field_interpolate(const ff_field_map *field, int ndim,
                                           const ff_affine *trend, ff_cell_cache *cache,
                                           const ff_lanes point[3], ff_lanes value[3]) {
    if (!FF_KEEPS_CELLS) ff_cell_cache_clear(cache);
    ff_lanes fraction[3], moved = ff_lanes_of(0);
    FF_UNROLL
    for (int d = 0; d < 3; d++) {
        const ff_lanes below = ff_lanes_floor(point[d]),
                       highest = ff_lanes_of((double)ff_max(field->size[d] - 2, 0));
        const ff_lanes low = ff_lanes_choose(below, highest, highest, below);
        moved += (low - cache->low[d]) * (low - cache->low[d]);
        cache->low[d] = low;
        fraction[d] = point[d] - low;
    }
    for (int lane = 0; lane < FF_RUN_LANES; lane++) {
        if (FF_KEEPS_CELLS && FF_LANE(moved, lane) == 0) continue;
        if (field->bits == 32) {
            ff_read_corners(field, 32, ndim, cache, lane);
        } else {
            ff_read_corners(field, 64, ndim, cache, lane);
        }
    }
    for (;; trend = NULL) {
        const ff_jacobian jacobian = ff_interpolate_cell(3, false, &cache->cell, fraction, value);
        const ff_lanes sum = ff_component_sum(3, value);
        if (!trend || !ff_any_lane_exceeds(ff_if_finite(sum, ff_lanes_of(0), ff_lanes_of(1)), 0))
            return jacobian;
        ff_replace_nonfinite_corners(trend, cache);
    }
}

#endif
