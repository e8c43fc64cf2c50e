/* Finds and loads the corners of one cell of u, with the boundary conditions applied. */
#ifndef FF_KERNELS_DEFORM_CORNERS_H
#define FF_KERNELS_DEFORM_CORNERS_H

#include "jacobian.h"
#include "kernels/common/bound.h"

/* A displacement this large is not converted to an integer. */
#define FF_MAX_INTEGER_SHIFT 0x1p22F

FF_INLINE ff_real ff_real_floor(ff_real x) {
    return FF_REAL_BITS == 32 ? floorf((float)x) : (ff_real)floor((double)x);
}

/* Splits a displacement into whole voxels and a fraction. It is never added to an index in floating
 * point, so no precision is lost on a large grid. If it is not finite, the fraction is NaN. */
FF_INLINE void ff_split_shift(const ff_real v[3], ff_real whole[3], ff_real fraction[3]) {
    FF_UNROLL
    for (int d = 0; d < 3; d++) {
        whole[d] = ff_real_floor(v[d]);
        fraction[d] = v[d] - whole[d];
    }
}

FF_INLINE bool ff_is_small_shift(ff_real whole) {
    return whole > -FF_MAX_INTEGER_SHIFT && whole < FF_MAX_INTEGER_SHIFT;
}

/* A whole number as an index, or else one that leads outside any grid. NaN may give either. */
FF_INLINE ff_index ff_saturated_index(ff_real whole) {
#if defined(__CUDA_ARCH__) && FF_REAL_BITS == 32 && FF_INDEX_BITS == 32
    return __float2int_rd(whole);
#else
    return ff_is_small_shift(whole) ? (ff_index)whole : (ff_index)((ff_unsigned)-1 / 2);
#endif
}

/* One batch item of u: where each component of the batch starts, and the item's offset. */
typedef struct {
    const ff_real *of[3];
    ff_index origin;
} ff_components;

FF_INLINE ff_components ff_components_of(const ff_deform_job *job, ff_index item) {
    ff_components u = {{NULL, NULL, NULL}, item * (ff_index)job->u.item_stride};
    for (int c = 0; c < 3 && job->u.data; c++)
        u.of[c] = (const ff_real *)job->u.data + ff_component_offset(job, &job->u, c);
    return u;
}

/* The two voxels of a cell along one axis. */
typedef struct {
    ff_folded end[2];
} ff_edge;

FF_INLINE ff_edge ff_edge_at_phase(int bound, ff_index phase, ff_index n) {
    const ff_edge edge = {{ff_fold_phase(bound, phase, n),
                           ff_fold_phase(bound, ff_bound_next_phase(bound, phase, n), n)}};
    return edge;
}

#define FF_STATIC_EDGE(unused, name) \
    if (bound == FF_BOUND_##name)    \
        return ff_edge_at_phase(FF_BOUND_##name, ff_bound_phase(FF_BOUND_##name, first, n), n);

/* The edge that starts `whole` voxels from `at`. Each static boundary has a branch. */
FF_RARE ff_edge ff_fold_edge(int bound, ff_index n, ff_index at, ff_real whole) {
    const ff_index first = ff_is_small_shift(whole)
                               ? at + (ff_index)whole
                               : ff_bound_reduce(bound, at, isfinite(whole) ? whole : 0, n);
    FF_STATIC_BOUNDS(FF_STATIC_EDGE, ~)
    return ff_edge_at_phase(bound, ff_bound_phase(bound, first, n), n);
}

/* In the masks, bit 8 c + k stands for component c at corner k of an ff_cell. */
typedef struct {
    ff_index offset[3][2]; /* of the two ends along each axis; axis 0's include the item's */
    uint32_t zeros, negated;
} ff_corners;

/* With a sliding boundary, only the component along the axis takes the edge's signs. */
FF_INLINE void ff_set_edge(ff_corners *corners, const ff_deform_job *job, int d, ff_index origin,
                           ff_index stride, ff_edge edge) {
    const uint32_t low_end = d == 0 ? 0x0f : d == 1 ? 0x33 : 0x55;
    const uint32_t components =
        job->axis[d].bound == job->axis[d].own_bound ? 0x010101 : 1 << 8 * d;
    FF_UNROLL
    for (int side = 0; side < 2; side++) {
        const uint32_t mask = (side ? low_end ^ 0xff : low_end) * components;
        corners->offset[d][side] = origin + edge.end[side].index * stride;
        if (edge.end[side].sign == 0) corners->zeros |= mask;
        if (edge.end[side].sign < 0) corners->negated ^= mask;
    }
}

/* The cell that starts `whole` voxels from `at`, in an item of this offset and strides. Its offsets
 * are first found as if it were inside the grid, in unsigned arithmetic since they may overflow if
 * it is not. */
FF_INLINE ff_corners ff_find_corners(int ndim, const ff_deform_job *job, ff_index item_offset,
                                     const int64_t strides[3], const ff_index at[3],
                                     const ff_real whole[3]) {
    const ff_index origin[3] = {item_offset, 0, 0};
    ff_corners corners = {{{origin[0], origin[0]}}, 0, 0};
    bool is_inside[3] = {true, true, true};
    FF_UNROLL
    for (int d = 3 - ndim; d < 3; d++) {
        const ff_unsigned stride = (ff_unsigned)strides[d];
        const ff_unsigned first = (ff_unsigned)at[d] + (ff_unsigned)ff_saturated_index(whole[d]);
        is_inside[d] = first < (ff_unsigned)job->axis[d].size - 1;
        const ff_unsigned offset = (ff_unsigned)origin[d] + first * stride;
        corners.offset[d][0] = (ff_index)offset;
        corners.offset[d][1] = (ff_index)(offset + stride);
    }
    if (is_inside[0] & is_inside[1] & is_inside[2]) return corners;
    FF_UNROLL
    for (int d = 3 - ndim; d < 3; d++) {
        const ff_deform_axis *axis = &job->axis[d];
        if (!is_inside[d])
            ff_set_edge(&corners, job, d, origin[d], (ff_index)strides[d],
                        ff_fold_edge(axis->own_bound, (ff_index)axis->size, at[d], whole[d]));
    }
    return corners;
}

FF_INLINE ff_index ff_offset_of_corner(const ff_corners *corners, int k) {
    return corners->offset[0][k >> 2] + corners->offset[1][k >> 1 & 1] + corners->offset[2][k & 1];
}

FF_INLINE void ff_load_corners(int ndim, const ff_components *u, const ff_corners *corners,
                               ff_real value[3][8]) {
    const int count = 1 << ndim;
    FF_UNROLL_FULLY
    for (int k = 0; k < count; k++) {
        FF_UNROLL
        for (int c = 3 - ndim; c < 3; c++) value[c][k] = u->of[c][ff_offset_of_corner(corners, k)];
    }
}

FF_INLINE void ff_apply_signs(int ndim, const ff_corners *corners, ff_real value[3][8]) {
    const int count = 1 << ndim;
    if (!(corners->zeros | corners->negated)) return;
    FF_UNROLL
    for (int c = 3 - ndim; c < 3; c++) {
        FF_UNROLL_FULLY
        for (int k = 0; k < count; k++) {
            if (corners->negated >> (8 * c + k) & 1) value[c][k] = -value[c][k];
            if (corners->zeros >> (8 * c + k) & 1) value[c][k] = 0;
        }
    }
}

FF_INLINE ff_real ff_corner_weight(int ndim, const ff_real fraction[3], int k) {
    ff_real weight = 1;
    FF_UNROLL
    for (int d = 3 - ndim; d < 3; d++) weight *= k & 4 >> d ? fraction[d] : 1 - fraction[d];
    return weight;
}

/* What g, of component c, adds to corner k. It is 0 if the weight is, or if that is NaN. */
FF_INLINE ff_real ff_corner_contribution(const ff_corners *corners, int c, int k, ff_real weight,
                                         ff_real g) {
    if (!(weight > 0) || corners->zeros >> (8 * c + k) & 1) return 0;
    return corners->negated >> (8 * c + k) & 1 ? -weight * g : weight * g;
}

#endif
