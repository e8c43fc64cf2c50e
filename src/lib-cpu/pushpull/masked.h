/* pushpull: exact handling of taps whose weight is 0.
 *
 * Such a tap must contribute nothing, but the fast stages multiply by its weight, and 0 times NaN
 * or infinity is NaN. So they check only their results or input values, and pass the affected lanes
 * to the masked loops here. Points that are exactly on a voxel are also handled here, as copies. */
#ifndef FF_CPU_PUSHPULL_MASKED_H
#define FF_CPU_PUSHPULL_MASKED_H

#include "compact_read.h"

/* The windows of some vectors of points, the first of which has these offsets and weights. */
typedef struct {
    const ff_pushpull_job *job;
    ptrdiff_t vectors;
    const ff_index *offset;
    const ff_vec *weight[FF_MAX_DIM];
    ptrdiff_t tap_pitch;                  /* between the weights of two taps */
    ptrdiff_t offset_pitch, weight_pitch; /* between two vectors */
} ff_windows;

FF_INLINE ff_windows ff_windows_of_term(const ff_tile *tile, const ff_term *term) {
    ff_windows at = {tile->job, tile->vectors, tile->offset, {0}, FF_BLOCK_VECTORS, FF_LANES, 1};
    for (int d = 0; d < tile->job->ndim; d++) at.weight[d] = term->weight[d]->vec;
    return at;
}

/* The same, as planes, lines and taps along a row. Axes that the field lacks come first, with one
 * tap of weight 1. */
typedef struct {
    int taps[FF_MAX_DIM];
    ptrdiff_t step[FF_MAX_DIM];
    ptrdiff_t voxel_bytes;
} ff_window_shape;

FF_INLINE ff_window_shape ff_window_shape_of(ff_leaf leaf, const ff_pushpull_job *job) {
    ff_window_shape shape = {{1, 1, 1}, {0}, ff_type_bytes(job->field_type)};
    FF_UNROLL
    for (int a = 0; a < FF_MAX_DIM; a++) {
        const int d = a - (FF_MAX_DIM - leaf.ndim);
        if (d < 0) continue;
        shape.taps[a] = leaf.order == FF_ORDER_ANY ? ff_window_taps(&job->axis[d]) : leaf.order + 1;
        shape.step[a] = job->field.stride[d];
    }
    return shape;
}

/* The weight of tap k along axis a of that shape, for vector v. */
FF_INLINE ff_vec ff_window_weight(ff_leaf leaf, const ff_windows *at, ptrdiff_t v, int a,
                                  ptrdiff_t k) {
    const int d = a - (FF_MAX_DIM - leaf.ndim);
    return d < 0 ? ff_splat(1) : at->weight[d][v * at->weight_pitch + k * at->tap_pitch];
}

/* On an axis that is shorter than the window, the spare taps have a weight of 0 too. */
FF_INLINE ff_mask ff_has_zero_weight(ff_leaf leaf, const ff_windows *at, ptrdiff_t v) {
    ff_mask has = {0};
    FF_UNROLL
    for (int d = 0; d < leaf.ndim; d++)
        for (int k = 0; k <= ff_leaf_order(leaf, at->job->axis[d].order); k++)
            has |= at->weight[d][v * at->weight_pitch + k * at->tap_pitch] == 0;
    return has;
}

/* Calls `function` with a leaf before its arguments, which is static for the commonest windows. */
#define FF_WITH_WINDOW_LEAF(job, function, ...)                     \
    switch (FF_IS_TUNED ? ff_window_kind(job) : 0) {                \
    case 21: function(FF_LEAF(2, 1, ANY), __VA_ARGS__); break;      \
    case 31: function(FF_LEAF(3, 1, ANY), __VA_ARGS__); break;      \
    case 33: function(FF_LEAF(3, 3, ANY), __VA_ARGS__); break;      \
    default: function(FF_LEAF((job)->ndim, ANY, ANY), __VA_ARGS__); \
    }

/* 10 ndim + order, if every axis has that order and is as long as a window; else 0. */
FF_INLINE int ff_window_kind(const ff_pushpull_job *job) {
    const int order = job->axis[0].order;
    for (int d = 0; d < job->ndim; d++)
        if (job->axis[d].order != order || job->axis[d].size <= order) return 0;
    return 10 * job->ndim + order;
}

/* Lane i is the voxel at offset[i], in a field of 16-bit floats or of ff_real. */
FF_INLINE ff_vec ff_load_voxels(ff_type type, const char *field, const ff_index *offset) {
#if FF_REAL_BITS == 32
    if (type != FF_REAL) {
        const ff_words words = ff_gather_words(field, offset, 2, 2);
        return type == FF_FLOAT16 ? ff_decode_words(FF_FLOAT16, words, 0)
                                  : ff_decode_words(FF_BFLOAT16, words, 0);
    }
#endif
    (void)type;
    ff_vec x[FF_LANES_128];
    ff_load_across((const ff_real *)field, offset, 1, x);
    return x[0];
}

FF_INLINE ff_vec ff_add_masked(ff_vec weight, ff_vec x, ff_vec sum) {
    return ff_madd(weight, ff_where(weight != 0, x), sum);
}

FF_INLINE ff_vec ff_read_masked_row(ff_leaf leaf, const ff_windows *at, ptrdiff_t v,
                                    const ff_window_shape *shape, const char *row) {
    const ff_type type = at->job->field_type;
    const ff_index *offset = at->offset + v * at->offset_pitch;
    const int width = leaf.order == 1 ? 2 : FF_LANES_128, taps = shape->taps[2];
    ff_vec sum = {0}, x[FF_LANES_128];
    int k = 0;
    for (; type == FF_REAL && shape->step[2] == 1 && k + width <= taps; k += width) {
        ff_load_across((const ff_real *)row + k, offset, width, x);
        FF_UNROLL
        for (int e = 0; e < width; e++)
            sum = ff_add_masked(ff_window_weight(leaf, at, v, 2, k + e), x[e], sum);
    }
    FF_KEEP_ROLLED
    for (; k < taps; k++) {
        const char *tap = row + k * shape->step[2] * shape->voxel_bytes;
        sum = ff_add_masked(ff_window_weight(leaf, at, v, 2, k), ff_load_voxels(type, tap, offset),
                            sum);
    }
    return sum;
}

/* Gathers with masks. It stops once the wanted lanes are all NaN, which takes one row inside a
 * region of NaN. */
FF_INLINE ff_vec ff_read_masked(ff_leaf leaf, const ff_windows *at, ptrdiff_t v,
                                const ff_window_shape *shape, const char *field, ff_mask wanted) {

    ff_vec sum = {0};
    FF_KEEP_ROLLED
    for (int a = 0; a < shape->taps[0]; a++) {
        FF_KEEP_ROLLED
        for (int b = 0; b < shape->taps[1]; b++) {
            const ff_vec weight =
                ff_window_weight(leaf, at, v, 0, a) * ff_window_weight(leaf, at, v, 1, b);
            if (!ff_bits(weight != 0)) continue;
            const char *row =
                field + (a * shape->step[0] + b * shape->step[1]) * shape->voxel_bytes;
            sum = ff_add_masked(weight, ff_read_masked_row(leaf, at, v, shape, row), sum);
            if (leaf.order != 1 && !ff_bits(wanted & ~ff_is_nan(sum))) return sum;
        }
    }
    return sum;
}

FF_INLINE void ff_reread_vectors(ff_leaf leaf, ff_windows at, const char *field, ff_real *read) {
    const ff_window_shape shape = ff_window_shape_of(leaf, at.job);
    for (ptrdiff_t v = 0; v < at.vectors; v++, read += FF_LANES) {
        const ff_vec fast = ff_load(read);
        if (!ff_bits(ff_is_nan(fast))) continue;
        const ff_mask wanted = ff_is_nan(fast) & ff_has_zero_weight(leaf, &at, v);
        if (ff_bits(wanted))
            ff_store(read,
                     ff_select(wanted, ff_read_masked(leaf, &at, v, &shape, field, wanted), fast));
    }
}

/* Recomputes, with masks, the results of one channel that are NaN and have a weight of 0. */
FF_RARE void ff_reread_masked(const ff_windows *at, const char *field, ff_real *read) {
    FF_WITH_WINDOW_LEAF(at->job, ff_reread_vectors, *at, field, read);
}

/* The SIMD form of ff_fix_gradient_at_knots, on one axis. A point at a knot has whole weights,
 * folded or not. So does one whose two taps cancel on a voxel, and it is treated the same. */
FF_INLINE ff_vec ff_fix_derivative_at_knots(ff_vec first, ff_vec second, ff_vec derivative) {
    return ff_where(ff_is_finite(derivative) | (ff_floor(first) != first) |
                        (ff_floor(second) != second),
                    derivative);
}

/* Whether the field holds floats, and a pull of order 0 or 1 only copies a voxel to each point.
 * Just outside a zero boundary one weight is 0 too, but the other is a fraction. */
FF_INLINE bool ff_are_on_voxels(const ff_windows *at) {
    for (int d = 0; d < at->job->ndim; d++) {
        for (ptrdiff_t v = 0; at->job->axis[d].order > 0 && v < at->vectors; v++) {
            const ff_vec *weight = at->weight[d] + v * at->weight_pitch;
            const ff_vec first = weight[0], second = weight[at->tap_pitch], sum = first + second;
            if (!ff_all(((first == 0) | (second == 0)) & (ff_floor(sum) == sum))) return false;
        }
    }
    return !ff_is_integer(at->job->field_type);
}

/* In that case, reading the voxel alone keeps every bit, including the sign of a zero. This moves
 * the offsets to it along one axis, whose taps have these two weights. */
FF_INLINE void ff_move_to_voxel(ff_vec first, ff_vec second, int64_t stride, ff_offsets *offsets,
                                ff_vec *weight) {
    *offsets += __builtin_convertvector(second != 0, ff_offsets) & (ff_index)stride;
    *weight *= first + second;
}

FF_RARE void ff_read_on_voxels(const ff_tile *tile, const ff_term *term) {
    const ff_pushpull_job *job = tile->job;
    const ff_type type = job->field_type;
    const ptrdiff_t bytes = ff_type_bytes(type);
    for (ptrdiff_t v = 0; v < tile->vectors; v++) {
        ff_prefetch_ahead(tile, tile->block->ahead, term->field, (int)bytes, v);
        ff_offsets offsets;
        ff_vec weight = ff_splat(1);
        memcpy(&offsets, &tile->offset[v * FF_LANES], sizeof offsets);
        for (int d = 0; d < job->ndim; d++)
            ff_move_to_voxel(term->weight[d][0].vec[v],
                             job->axis[d].order ? term->weight[d][1].vec[v] : ff_splat(0),
                             job->field.stride[d], &offsets, &weight);
        ff_index offset[FF_LANES];
        memcpy(offset, &offsets, sizeof offset);
        for (int c = 0; c < term->channels; c++) {
            const char *field = (const char *)term->field + c * job->field.channel_stride * bytes;
            term->values[c].vec[v] =
                ff_where(weight != 0, weight * ff_load_voxels(type, field, offset));
        }
    }
}

/* Adds one lane's value to the taps of nonzero weight in the planes [begin, end) of its window. */
FF_INLINE void ff_write_masked_lane(ff_leaf leaf, const ff_windows *at, ptrdiff_t v, int lane,
                                    const ff_window_shape *shape, ff_real *window, ff_real value,
                                    ff_slab planes) {
    int64_t begin[FF_MAX_DIM] = {0},
            end[FF_MAX_DIM] = {shape->taps[0], shape->taps[1], shape->taps[2]};
    begin[FF_MAX_DIM - leaf.ndim] = ff_max(planes.begin, 0);
    end[FF_MAX_DIM - leaf.ndim] = ff_min(planes.end, end[FF_MAX_DIM - leaf.ndim]);
    ff_real weight[FF_MAX_DIM][FF_MAX_TAPS] = {{1}, {1}}, contribution[FF_MAX_TAPS] = {0};
    FF_UNROLL
    for (int d = 0; d < leaf.ndim; d++) {
        const int a = d + FF_MAX_DIM - leaf.ndim;
        for (int k = 0; k < shape->taps[a]; k++)
            weight[a][k] = at->weight[d][v * at->weight_pitch + k * at->tap_pitch][lane];
    }
    for (int k = 0; k < shape->taps[2]; k++)
        contribution[k] = weight[2][k] == 0 ? 0 : weight[2][k] * value;
    for (int64_t a = begin[0]; a < end[0]; a++) {
        for (int64_t b = begin[1]; weight[0][a] != 0 && b < end[1]; b++) {
            if (weight[1][b] == 0) continue;
            const ff_real sign = weight[0][a] * weight[1][b] < 0 ? -1 : 1;
            ff_real *row = window + a * shape->step[0] + b * shape->step[1];
            int64_t k = begin[2];
            for (; shape->step[2] == 1 && k + FF_LANES_128 <= end[2]; k += FF_LANES_128)
                ff_store_vec128(row + k, FF_LANES_128,
                                ff_vec128_madd(ff_load_vec128(contribution + k, FF_LANES_128), sign,
                                               ff_load_vec128(row + k, FF_LANES_128)));
            for (; k < end[2]; k++) row[k * shape->step[2]] += sign * contribution[k];
        }
    }
}

FF_INLINE void ff_write_masked_vectors(ff_leaf leaf, ff_windows at, ff_real *field,
                                       const int32_t *plane, ff_vec *values, ff_slab slab) {
    const ff_window_shape shape = ff_window_shape_of(leaf, at.job);
    for (ptrdiff_t v = 0; v < at.vectors; v++, plane += FF_LANES) {
        const ff_mask wanted = ~ff_is_finite(values[v]) & ff_has_zero_weight(leaf, &at, v);
        for (unsigned lanes = ff_bits(wanted); lanes; lanes &= lanes - 1) {
            const int lane = __builtin_ctz(lanes);
            ff_write_masked_lane(leaf, &at, v, lane, &shape,
                                 field + at.offset[v * at.offset_pitch + lane], values[v][lane],
                                 (ff_slab){slab.begin - plane[lane], slab.end - plane[lane]});
        }
        values[v] = ff_where(~wanted, values[v]);
    }
}

/* Scatters to one channel the values that are not finite and have a tap of weight 0, and zeroes
 * them in `values`, so that a fast stage can do the rest. `plane` lists the windows' first indices
 * along axis 0. */
FF_RARE void ff_write_masked(const ff_windows *at, ff_real *field, const int32_t *plane,
                             ff_vec *values, ff_slab slab) {
    FF_WITH_WINDOW_LEAF(at->job, ff_write_masked_vectors, *at, field, plane, values, slab);
}

#endif
