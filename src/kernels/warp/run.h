/* A run is the points that are computed together: one, or a SIMD vector of them along the last
 * loop. This loads and stores their components, in float64. */
#ifndef FF_KERNELS_WARP_RUN_H
#define FF_KERNELS_WARP_RUN_H

#include "kernels/dispatch/warp_dispatch.h"

#ifdef FF_SIMD
enum { FF_RUN_LANES = FF_LANES };
#define FF_LANE(lanes, i) (lanes)[i]
typedef float ff_float_lanes __attribute__((vector_size(FF_LANES * sizeof(float))));
#else
enum { FF_RUN_LANES = 1 };
#define FF_LANE(lanes, i) (&(lanes))[i]
#endif

/* For a long function that is called from several places. The CPU keeps one copy of it, whereas a
 * GPU would pass its arrays through local memory. */
#ifdef FF_DEVICE_CODE
#define FF_OUTLINED FF_INLINE
#else
#define FF_OUTLINED FF_RARE
#endif

/* Lanes past `count` repeat the last point. */
typedef struct {
    int64_t at[3];
    int count;
} ff_point_run;

FF_INLINE int64_t ff_run_offset(const ff_operand *operand, ff_point_run run) {
    return run.at[0] * operand->stride[0] + run.at[1] * operand->stride[1] +
           run.at[2] * operand->stride[2];
}

/* A whole vector of adjacent elements. */
FF_INLINE ff_lanes ff_load_adjacent(const void *data, int bits, int64_t offset) {
#ifdef FF_SIMD
    if (bits == 64) return ff_load((const double *)data + offset);
    ff_float_lanes narrow;
    memcpy(&narrow, (const float *)data + offset, sizeof narrow);
    return __builtin_convertvector(narrow, ff_lanes);
#else
    return ff_load_float(data, bits, offset);
#endif
}

FF_INLINE void ff_store_adjacent(void *data, int bits, int64_t offset, ff_lanes lanes) {
#ifdef FF_SIMD
    const ff_float_lanes narrow = __builtin_convertvector(lanes, ff_float_lanes);
    if (bits == 64) ff_store((double *)data + offset, lanes);
    if (bits == 32) memcpy((float *)data + offset, &narrow, sizeof narrow);
#else
    ff_store_float(data, bits, offset, lanes, false);
#endif
}

FF_RARE ff_lanes ff_load_strided(const void *data, int bits, int64_t offset, int64_t stride,
                                 int count) {
    ff_lanes lanes = ff_lanes_of(0);
    for (int i = 0; i < FF_RUN_LANES; i++)
        FF_LANE(lanes, i) = ff_load_float(data, bits, offset + ff_min(i, count - 1) * stride);
    return lanes;
}

FF_INLINE ff_lanes ff_run_load(const ff_operand *from, int bits, ff_point_run run, int channel) {
    const int64_t offset = ff_run_offset(from, run) + channel * from->channel_stride;
    if (FF_RUN_LANES == 1 || (run.count == FF_RUN_LANES && from->stride[2] == 1))
        return ff_load_adjacent(from->data, bits, offset);
    return ff_load_strided(from->data, bits, offset, from->stride[2], run.count);
}

FF_INLINE void ff_run_store(const ff_operand *to, int bits, ff_point_run run, int channel,
                            ff_lanes lanes) {
    const int64_t offset = ff_run_offset(to, run) + channel * to->channel_stride;
    if (run.count == FF_RUN_LANES && to->stride[2] == 1) {
        ff_store_adjacent(to->data, bits, offset, lanes);
        return;
    }
    for (int i = 0; i < run.count; i++)
        ff_store_float(to->data, bits, offset + i * to->stride[2], FF_LANE(lanes, i), false);
}

FF_INLINE void ff_run_load_point(const ff_operand *from, int bits, ff_point_run run, int ndim,
                                 ff_lanes point[3]) {
    FF_UNROLL
    for (int c = 0; c < 3; c++)
        point[c] = c < ndim ? ff_run_load(from, bits, run, c) : ff_lanes_of(0);
}

FF_INLINE void ff_run_store_point(const ff_operand *to, int bits, ff_point_run run, int ndim,
                                  const ff_lanes point[3]) {
    FF_UNROLL
    for (int c = 0; c < 3; c++)
        if (c < ndim) ff_run_store(to, bits, run, c, point[c]);
}

FF_INLINE bool ff_any_lane_exceeds(ff_lanes x, double limit) {
#ifdef FF_SIMD
    return ff_bits(x > limit);
#else
    return x > limit;
#endif
}

/* sum + the dot product of a matrix's row, without its translation, and x. */
FF_INLINE ff_lanes ff_add_row_product(ff_lanes sum, const double *row, const ff_lanes x[3]) {
    FF_UNROLL
    for (int e = 0; e < 3; e++) sum = ff_lanes_madd(ff_lanes_of(row[e]), x[e], sum);
    return sum;
}

FF_INLINE ff_lanes ff_affine_row(const double *row, const ff_lanes x[3]) {
    return ff_add_row_product(ff_lanes_of(row[3]), row, x);
}

/* 1 where the point is outside -1/2 <= index < size - 1/2 along some axis, and otherwise 0. A NaN
 * is not outside. */
FF_INLINE ff_lanes ff_is_outside(const int64_t size[3], const ff_lanes point[3]) {
    const ff_lanes one = ff_lanes_of(1);
    ff_lanes outside = ff_lanes_of(0);
    FF_UNROLL
    for (int d = 0; d < 3; d++) {
        const ff_lanes beyond = point[d] - ((double)size[d] - 0.5);
        outside = ff_lanes_choose(ff_lanes_of(-0.5), point[d], one, outside);
        outside = ff_lanes_choose(beyond, ff_lanes_of(-DBL_MIN), one, outside);
    }
    return outside;
}

#endif
