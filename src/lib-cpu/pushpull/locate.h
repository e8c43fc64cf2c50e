/* pushpull: from a block's coordinates to first taps and fractions. This is the SIMD form of
 * kernels/pushpull/coords.h. "Narrow" code computes in ff_real, and "wide" code in float64. */
#ifndef FF_CPU_PUSHPULL_LOCATE_H
#define FF_CPU_PUSHPULL_LOCATE_H

#include "tile.h"

/* The components of an operand of coordinates, from the lowest address up. */
FF_INLINE ff_selection ff_components(const ff_operand *operand, int ndim) {
    const ff_index stride = (ff_index)operand->channel_stride;
    return stride < 0 ? (ff_selection){operand, (ndim - 1) * stride, -stride, ndim}
                      : (ff_selection){operand, 0, stride, ndim};
}

/* Which of those buffers belongs to axis d. */
FF_INLINE int ff_component_buffer(const ff_pushpull_job *job, const ff_operand *operand, int d) {
    return operand->channel_stride < 0 ? job->ndim - 1 - job->axis[d].component
                                       : job->axis[d].component;
}

/* With no affine and no extrapolation limits, ff_real coordinates can be split exactly in their own
 * precision. */
FF_INLINE bool ff_coords_stay_narrow(const ff_pushpull_job *job) {
    if (job->coords_bits != FF_REAL_BITS || job->affine.data || job->drops) return false;
    const ff_field_axis *axis = job->axis;
    return axis[0].point_axis < 0 || (job->points[0] | job->points[1] | job->points[2]) +
                                             (axis[0].origin | axis[1].origin | axis[2].origin) <
                                         FF_VECTOR_INDEX_LIMIT;
}

/* The index that a block's points have along one axis of the field: 0 with a grid. */
typedef struct {
    ff_index start;
    int down, along; /* what a row, and a point in a row, add to it: 0 or 1 */
} ff_origins;

FF_INLINE ff_origins ff_origins_of(const ff_tile *tile, int d) {
    const ff_field_axis *axis = &tile->job->axis[d];
    return (ff_origins){ff_point_origin(axis, ff_block_point(tile->block, 0, 0)),
                        axis->point_axis == 1, axis->point_axis == 2};
}

FF_INLINE void ff_split_narrow(ff_tile *tile, int d, const ff_soa *x, bool even, bool indexed) {
    const ff_origins origins = indexed ? ff_origins_of(tile, d) : (ff_origins){0};
    const ptrdiff_t vectors = tile->vectors,
                    row_vectors = indexed ? ff_row_slots(tile->block) / FF_LANES : vectors;
    const ff_index start = origins.start - tile->job->axis[d].order / 2;
    const ff_real along = (ff_real)origins.along, down = (ff_real)origins.down;
    ff_soa *first = &tile->first[d], *fraction = &tile->u[d];
    ff_vec row_origin = (ff_real)start + along * ff_iota();
    for (ptrdiff_t row = 0; row < vectors; row += row_vectors, row_origin += down) {
        ff_vec origin = row_origin;
        for (ptrdiff_t v = row; v < row + row_vectors; v++) {
            ff_vec cell = ff_floor(x->vec[v]), u = x->vec[v] - cell;
            if (even) {
                const ff_vec upper = ff_where(u >= 0.5F, ff_splat(1));
                cell += upper;
                u += 0.5F - upper;
            }
            first->vec[v] = cell + origin;
            fraction->vec[v] = u;
            if (indexed) origin += along * FF_LANES;
        }
    }
}

/* Loads coordinates of type ff_real, in voxels. */
static void ff_load_narrow_coords(const ff_tile *tile, ff_soa *x) {
    const ff_pushpull_job *job = tile->job;
    ff_load_soa(tile->block, ff_components(&job->coords, job->ndim), x);
    for (int d = 0; job->normalised && d < job->ndim; d++) {
        ff_vec *g = x[ff_component_buffer(job, &job->coords, d)].vec;
        const ff_real scale = (ff_real)job->axis[d].scale, shift = (ff_real)job->axis[d].shift;
        for (int v = 0, vectors = tile->vectors; v < vectors; v++)
            g[v] = (g[v] + 1) * scale + shift;
    }
}

static void ff_locate_narrow(ff_tile *tile, int axes) {
    const ff_pushpull_job *job = tile->job;
    ff_soa x[FF_MAX_DIM];
    ff_load_narrow_coords(tile, x);
    for (int d = 0; d < axes; d++) {
        const ff_soa *buffer = &x[ff_component_buffer(job, &job->coords, d)];
        const bool even = job->axis[d].order % 2 == 0, indexed = job->axis[d].point_axis >= 0;
        if (even && indexed) ff_split_narrow(tile, d, buffer, true, true);
        if (even && !indexed) ff_split_narrow(tile, d, buffer, true, false);
        if (!even && indexed) ff_split_narrow(tile, d, buffer, false, true);
        if (!even && !indexed) ff_split_narrow(tile, d, buffer, false, false);
    }
}

static void ff_load_wide_coords(const ff_tile *tile, ff_wide_soa *x) {
    const ff_pushpull_job *job = tile->job;
    ff_soa narrow[FF_MAX_DIM];
    if (job->coords_bits == FF_REAL_BITS) ff_load_narrow_coords(tile, narrow);
    for (int d = 0; d < job->ndim; d++) {
        if (job->coords_bits != FF_REAL_BITS) {
            ff_load_other_real(tile->block, &job->coords,
                               job->axis[d].component * (ff_index)job->coords.channel_stride,
                               &x[d]);
            for (int i = 0; job->normalised && i < tile->vectors * FF_LANES; i++)
                /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): every slot was loaded */
                x[d].at[i] = ff_in_voxels(&job->axis[d], 8 * sizeof(ff_other_real), x[d].at[i]);
            continue;
        }
        const ff_soa *buffer = &narrow[ff_component_buffer(job, &job->coords, d)];
        for (int w = 0; w < ff_wide_count(tile); w++) x[d].vec[w] = ff_widen(buffer, w);
    }
}

/* The index of each point along one axis, plus x if there is one. */
static void ff_add_origins(const ff_tile *tile, int d, const ff_wide_soa *x, ff_wide_soa *sum) {
    const ff_origins origins = ff_origins_of(tile, d);
    const ptrdiff_t count = ff_wide_count(tile),
                    row_count = ff_row_slots(tile->block) / FF_WIDE_LANES;
    const double along = origins.along, down = origins.down;
    ff_wide row_origin = (double)origins.start + along * ff_wide_iota();
    for (ptrdiff_t row = 0; row < count; row += row_count, row_origin += down) {
        ff_wide origin = row_origin;
        for (ptrdiff_t w = row; w < row + row_count; w++, origin += along * FF_WIDE_LANES)
            sum->vec[w] = x ? origin + x->vec[w] : origin;
    }
}

/* The parameters of ff_split_wide for one axis. The commonest case has an odd order and drops
 * nothing. */
typedef struct {
    ff_soa *first, *u;
    double radius, low, high;
    bool even, drops;
} ff_splitter;

/* Splits origin + x for wide vector w. `origin` may be NULL. */
FF_INLINE void ff_split_wide(ff_tile *tile, ff_splitter axis, ptrdiff_t w, const ff_wide *origin,
                             ff_wide x) {
    ff_wide cell = ff_wide_floor(x), u = x - cell;
    if (origin) {
        cell += *origin;
        x += *origin;
    }
    const unsigned out = axis.drops ? ff_wide_bits((x < axis.low) | (x > axis.high)) : 0;
    if (out) tile->dropped |= (ff_slots)out << w * FF_WIDE_LANES;
    if (axis.even) {
        const ff_wide upper = ff_wide_where(u >= 0.5, ff_wide_splat(1));
        cell += upper;
        u += 0.5 - upper;
    }
    axis.first->narrowed[w] = __builtin_convertvector(cell - axis.radius, ff_narrowed);
    axis.u->narrowed[w] = __builtin_convertvector(u, ff_narrowed);
}

/* These two sum in the order of ff_affine_finish. With an affine alone, only one index changes
 * along a row of points. */
FF_INLINE void ff_split_affine_alone(ff_tile *tile, ff_splitter axis, const double *matrix) {
    const ff_pushpull_job *job = tile->job;
    const ptrdiff_t count = ff_wide_count(tile),
                    row_count = ff_row_slots(tile->block) / FF_WIDE_LANES;
    for (ptrdiff_t w = 0, row = 0; w < count; row++) {
        double affine_input[FF_MAX_DIM] = {0};
        int moving = 0;
        for (int e = 0; e < job->ndim; e++) {
            const int a = job->axis[e].point_axis;
            affine_input[e] =
                (double)(job->axis[e].origin + tile->block->at[a] + (a == 1 ? row : 0));
            if (a == 2) moving = e;
        }
        const ff_affine_partial partial =
            ff_affine_partial_sum(job, job->ndim, matrix, affine_input, moving);
        const double entry = matrix[moving];
        ff_wide index = affine_input[moving] + ff_wide_iota();
        for (const ptrdiff_t end = w + row_count; w < end; w++, index += FF_WIDE_LANES)
            ff_split_wide(tile, axis, w, NULL,
                          ((partial.before + entry * index) + partial.after[0]) + partial.after[1]);
    }
}

FF_INLINE void ff_split_affine(ff_tile *tile, ff_splitter axis, const double *matrix, int ndim) {
    const ff_wide_soa *x[FF_MAX_DIM] = {tile->affine_input, tile->affine_input, tile->affine_input};
    double entry[FF_MAX_DIM] = {0};
    const double translation = matrix[ndim];
    for (int e = 0; e < ndim; e++) {
        x[tile->job->axis[e].component] = &tile->affine_input[e];
        entry[tile->job->axis[e].component] = matrix[e];
    }
    for (ptrdiff_t w = 0, count = ff_wide_count(tile); w < count; w++) {
        ff_wide sum = translation + entry[0] * x[0]->vec[w];
        if (ndim > 1) sum += entry[1] * x[1]->vec[w];
        if (ndim > 2) sum += entry[2] * x[2]->vec[w];
        ff_split_wide(tile, axis, w, NULL, sum);
    }
}

FF_INLINE void ff_split_axis(ff_tile *tile, ff_splitter axis, int d) {
    const ff_pushpull_job *job = tile->job;
    const double *matrix = tile->affine.at[d];
    if (!job->coords.data) {
        ff_split_affine_alone(tile, axis, matrix);
    } else if (job->affine.data) {
        if (job->ndim == 3) ff_split_affine(tile, axis, matrix, 3);
        if (job->ndim == 2) ff_split_affine(tile, axis, matrix, 2);
        if (job->ndim == 1) ff_split_affine(tile, axis, matrix, 1);
    } else if (job->axis[d].point_axis < 0) {
        for (ptrdiff_t w = 0, count = ff_wide_count(tile); w < count; w++)
            ff_split_wide(tile, axis, w, NULL, tile->affine_input[d].vec[w]);
    } else {
        ff_wide_soa origin;
        ff_add_origins(tile, d, NULL, &origin);
        for (ptrdiff_t w = 0, count = ff_wide_count(tile); w < count; w++)
            ff_split_wide(tile, axis, w, &origin.vec[w], tile->affine_input[d].vec[w]);
    }
}

static void ff_locate_wide(ff_tile *tile, int axes) {
    const ff_pushpull_job *job = tile->job;
    ff_wide_soa *affine_input = tile->affine_input;
    if (job->coords.data) ff_load_wide_coords(tile, affine_input);
    const bool needs_affine_input = job->coords.data ? job->affine.data : job->d_affine.data;
    for (int d = 0; needs_affine_input && d < job->ndim && job->axis[d].point_axis >= 0; d++)
        ff_add_origins(tile, d, job->coords.data ? &affine_input[d] : NULL, &affine_input[d]);
    for (int d = 0; d < axes; d++) {
        const int order = job->axis[d].order, radius = order / 2;
        ff_splitter axis = {&tile->first[d],   &tile->u[d], radius, job->axis[d].low,
                            job->axis[d].high, false,       false};
        if (order % 2 == 1 && !job->drops) {
            ff_split_axis(tile, axis, d);
        } else {
            axis.even = order % 2 == 0;
            axis.drops = job->drops;
            ff_split_axis(tile, axis, d);
        }
    }
}

/* Applies the job's rule to ties, which have been rounded up to `first`. It returns the lanes that
 * it cannot decide, because one of their two voxels is outside the field. */
FF_INLINE unsigned ff_break_ties(const ff_pushpull_job *job, int d, ff_mask tied, ff_vec *first) {
    const ff_vec upper = *first;
    const ff_real last = (ff_real)(ff_min(job->axis[d].size, FF_VECTOR_INDEX_LIMIT) - 1);
    if (job->ties == FF_TIES_EVEN) *first -= ff_where(tied, upper - 2 * ff_floor(upper / 2));
    return ff_bits(tied & ((upper < 1) | (upper > last)));
}

/* Locates again, with scalar code, the points that wrap and the ties at or past the field's
 * edge. */
static void ff_locate_special_points(ff_tile *tile, int axes) {
    const ff_pushpull_job *job = tile->job;
    ff_slots slots = job->wraps ? tile->dropped : 0;
    tile->dropped &= ~slots;
    for (int d = 0; job->ties != FF_TIES_UP && d < axes; d++) {
        for (int v = 0; job->axis[d].order == 0 && v < tile->vectors; v++) {
            const unsigned others =
                ff_break_ties(job, d, tile->u[d].vec[v] == 0, &tile->first[d].vec[v]);
            if (others) slots |= (ff_slots)others << v * FF_LANES;
        }
    }
    for (slots &= ~tile->padding; slots;) {
        const int slot = ff_take_slot(&slots);
        ff_position pos;
        FF_LOCATE_POINT(job, &tile->affine, ff_slot_point(tile, slot), &pos);
        for (int d = 0; pos.status == FF_POINT_KEPT && d < axes; d++) {
            tile->first[d].at[slot] = (ff_real)pos.first[d];
            tile->u[d].at[slot] = pos.u[d];
        }
    }
}

/* The address of a block's first point, for prefetching. An absent array gives one that is already
 * in cache. */
FF_INLINE const char *ff_first_point(const ff_operand *operand, int bits, const ff_block *block) {
    if (!operand->data) return (const char *)block;
    return (const char *)operand->data + (ptrdiff_t)ff_row_offset(operand, block, 0) * (bits / 8);
}

FF_INLINE void ff_start_tile(ff_tile *tile, const ff_pushpull_job *job, const ff_block *block) {
    const int slots = ff_row_slots(block);
    tile->job = job;
    tile->block = block;
    tile->vectors = block->rows * slots / FF_LANES;
    tile->padding = tile->dropped = tile->not_finite = tile->fallback = 0;
    for (int row = 0; slots > block->length && row < block->rows; row++)
        tile->padding |= (ff_slots)((1U << (slots - block->length)) - 1)
                         << (row * slots + block->length);
    tile->field = ff_voxels(job, job->field_type, (ff_index)block->batch, 0);
    tile->coords = ff_first_point(&job->coords, job->coords_bits, block);
    tile->d_coords =
        job->d_coords.data ? ff_first_point(&job->d_coords, job->coords_bits, block) : tile->coords;
    tile->values = ff_first_point(&job->values, 8 * ff_type_bytes(job->values_type), block);
}

/* Sets `first` and `u` on the leading axes of the field. */
static void ff_locate_block(ff_tile *tile, int axes) {
    const ff_pushpull_job *job = tile->job;
    ff_load_affine(job, job->ndim, (ff_index)tile->block->batch, &tile->affine);
    if (ff_coords_stay_narrow(job)) {
        ff_locate_narrow(tile, axes);
    } else {
        ff_locate_wide(tile, axes);
    }
    if (job->wraps || job->ties != FF_TIES_UP) ff_locate_special_points(tile, axes);
}

#endif
