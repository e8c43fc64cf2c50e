/* pushpull: the vector form of kernels/pushpull_coords.h. It takes a block's coordinates to first
 * taps and fractions, and gradients back the same way. */
#ifndef FF_CPU_PUSHPULL_LOCATE_H
#define FF_CPU_PUSHPULL_LOCATE_H

#include "pushpull_tile.h"

/* The components of a view of coordinates, from the lowest address up. */
FF_INLINE ff_selection ff_components(const ff_view *view, int ndim) {
    const ff_index stride = (ff_index)view->channel;
    return stride < 0 ? (ff_selection){view, (ndim - 1) * stride, -stride, ndim}
                      : (ff_selection){view, 0, stride, ndim};
}

/* Which of those columns belongs to axis d. */
FF_INLINE int ff_component_column(const ff_pushpull_job *job, const ff_view *view, int d) {
    return view->channel < 0 ? job->ndim - 1 - job->axis[d].component : job->axis[d].component;
}

/* With no affine and no field of view, ff_real coordinates need no more than their own precision.
 */
FF_INLINE bool ff_stays_narrow(const ff_pushpull_job *job) {
    return job->coords_bits == FF_REAL_BITS && !job->affine.data && !job->drops &&
           (job->axis[0].point_axis < 0 ||
            (job->points[0] | job->points[1] | job->points[2]) < FF_VECTOR_INDEX_LIMIT);
}

FF_INLINE void ff_split_narrow(ff_tile *tile, int d, const ff_column *x, bool even) {
    const ff_field_axis *axis = &tile->job->axis[d];
    const ff_block *block = tile->block;
    const int row_vectors = ff_row_slots(block) / FF_LANES, rows = block->rows;
    const ff_real along = axis->point_axis == 2 ? 1 : 0, down = axis->point_axis == 1 ? 1 : 0;
    const ff_index start = ff_point_origin(axis, ff_block_point(block, 0, 0)) - axis->order / 2;
    ff_vec row_origin = (ff_real)start + along * ff_iota();
    for (int row = 0, v = 0; row < rows; row++, row_origin += down) {
        ff_vec origin = row_origin;
        for (int i = 0; i < row_vectors; i++, v++, origin += along * FF_LANES) {
            ff_vec cell = ff_floor(x->vec[v]), u = x->vec[v] - cell;
            if (even) {
                const ff_vec upper = ff_where(u >= 0.5F, ff_splat(1));
                cell += upper;
                u += 0.5F - upper;
            }
            tile->first[d].vec[v] = cell + origin;
            tile->u[d].vec[v] = u;
        }
    }
}

static void ff_locate_narrow(ff_tile *tile, int axes) {
    const ff_pushpull_job *job = tile->job;
    ff_column x[FF_MAX_DIM];
    ff_load_columns(tile->block, ff_components(&job->coords, job->ndim), x);
    for (int d = 0; d < axes; d++) {
        const ff_column *column = &x[ff_component_column(job, &job->coords, d)];
        if (job->axis[d].order % 2) {
            ff_split_narrow(tile, d, column, false);
        } else {
            ff_split_narrow(tile, d, column, true);
        }
    }
}

static void ff_load_wide_coords(const ff_tile *tile, ff_wide_column *x) {
    const ff_pushpull_job *job = tile->job;
    ff_column narrow[FF_MAX_DIM];
    if (job->coords_bits == FF_REAL_BITS)
        ff_load_columns(tile->block, ff_components(&job->coords, job->ndim), narrow);
    for (int d = 0; d < job->ndim; d++) {
        if (job->coords_bits != FF_REAL_BITS) {
            ff_load_other_column(tile->block, &job->coords,
                                 job->axis[d].component * (ff_index)job->coords.channel, &x[d]);
            continue;
        }
        const ff_column *column = &narrow[ff_component_column(job, &job->coords, d)];
        for (int w = 0; w < tile->vectors * FF_LANES / FF_WIDE_LANES; w++)
            x[d].vec[w] = __builtin_convertvector(column->narrowed[w], ff_wide);
    }
}

/* The index of each point along one axis, plus x if there is one. */
static void ff_add_origins(const ff_tile *tile, int d, const ff_wide_column *x,
                           ff_wide_column *sum) {
    const ff_field_axis *axis = &tile->job->axis[d];
    const int row_vectors = ff_row_slots(tile->block) / FF_WIDE_LANES, rows = tile->block->rows;
    const double along = axis->point_axis == 2 ? 1 : 0, down = axis->point_axis == 1 ? 1 : 0;
    ff_wide row_origin =
        (double)ff_point_origin(axis, ff_block_point(tile->block, 0, 0)) + along * ff_wide_iota();
    for (int row = 0, w = 0; row < rows; row++, row_origin += down) {
        ff_wide origin = row_origin;
        for (int i = 0; i < row_vectors; i++, w++, origin += along * FF_WIDE_LANES)
            sum->vec[w] = x ? origin + x->vec[w] : origin;
    }
}

/* Products and sums are rounded as in ff_locate, so both agree on which side of a knot x lies. */
FF_INLINE void ff_split_wide(ff_tile *tile, int d, int columns, const ff_wide_column *x,
                             const ff_wide_column *origin) {
    const ff_field_axis axis = tile->job->axis[d];
    const bool drops = tile->job->drops, even = axis.order % 2 == 0;
    const int reach = axis.order / 2;
    double row[FF_MAX_DIM + 1];
    for (int e = 0; columns && e <= columns; e++) row[e] = tile->affine.at[d][e];
    for (int w = 0, count = tile->vectors * FF_LANES / FF_WIDE_LANES; w < count; w++) {
        ff_wide value = columns ? ff_wide_splat(row[columns]) : x->vec[w];
        FF_UNROLL
        for (int e = 0; e < columns; e++) value += row[e] * x[e].vec[w];
        ff_wide cell = ff_wide_floor(value), u = value - cell;
        if (origin) {
            cell += origin->vec[w];
            value += origin->vec[w];
        }
        const unsigned out = drops ? ff_wide_bits((value < axis.low) | (value > axis.high)) : 0;
        if (out) tile->dropped |= (ff_slots)out << w * FF_WIDE_LANES;
        if (even) {
            const ff_wide upper = ff_wide_where(u >= 0.5, ff_wide_splat(1));
            cell += upper;
            u += 0.5 - upper;
        }
        tile->first[d].narrowed[w] = __builtin_convertvector(cell - (double)reach, ff_narrowed);
        tile->u[d].narrowed[w] = __builtin_convertvector(u, ff_narrowed);
    }
}

static void ff_locate_wide(ff_tile *tile, int axes) {
    const ff_pushpull_job *job = tile->job;
    ff_wide_column *source = tile->source;
    if (job->coords.data) ff_load_wide_coords(tile, source);
    if (!job->affine.data) {
        for (int d = 0; d < axes; d++) {
            ff_wide_column origin;
            ff_add_origins(tile, d, NULL, &origin);
            ff_split_wide(tile, d, 0, &source[d], &origin);
        }
        return;
    }
    for (int d = 0; d < job->ndim && job->axis[d].point_axis >= 0; d++)
        ff_add_origins(tile, d, job->coords.data ? &source[d] : NULL, &source[d]);
    for (int d = 0; d < axes; d++) {
        if (job->ndim == 3) ff_split_wide(tile, d, 3, source, NULL);
        if (job->ndim == 2) ff_split_wide(tile, d, 2, source, NULL);
        if (job->ndim == 1) ff_split_wide(tile, d, 1, source, NULL);
    }
}

/* Starts a tile, and sets `first` and `u` on the leading axes of the field. */
static void ff_locate_block(ff_tile *tile, const ff_pushpull_job *job, const ff_block *block,
                            int axes) {
    const int slots = ff_row_slots(block);
    tile->job = job;
    tile->block = block;
    tile->vectors = block->rows * slots / FF_LANES;
    tile->padding = tile->dropped = tile->folded = tile->odd = 0;
    for (int row = 0; slots > block->length && row < block->rows; row++)
        tile->padding |= (ff_slots)((1U << (slots - block->length)) - 1)
                         << (row * slots + block->length);
    ff_load_affine(job, job->ndim, (ff_index)block->batch, &tile->affine);
    if (ff_stays_narrow(job)) {
        ff_locate_narrow(tile, axes);
    } else {
        ff_locate_wide(tile, axes);
    }
}

FF_INLINE ff_wide ff_widen(const ff_column *column, int w) {
    return __builtin_convertvector(column->narrowed[w], ff_wide);
}

static void ff_sum_d_affine(const ff_tile *tile, const ff_column *dx, ff_matrix *sum) {
    const int ndim = tile->job->ndim, count = tile->vectors * FF_LANES / FF_WIDE_LANES;
    for (int d = 0; d < ndim; d++) {
        for (int e = 0; e <= ndim; e++) {
            ff_wide lanes = {0};
            for (int w = 0; w < count; w++)
                lanes +=
                    e < ndim ? ff_widen(&dx[d], w) * tile->source[e].vec[w] : ff_widen(&dx[d], w);
            for (int lane = 0; lane < FF_WIDE_LANES; lane++) sum->at[d][e] += lanes[lane];
        }
    }
}

/* The gradient with respect to component e of the grid or the displacement. */
static void ff_slope_before_affine(const ff_tile *tile, const ff_column *dx, int e,
                                   ff_wide_column *slope) {
    const ff_pushpull_job *job = tile->job;
    for (int w = 0; w < tile->vectors * FF_LANES / FF_WIDE_LANES; w++) {
        ff_wide sum = job->affine.data ? (ff_wide){0} : ff_widen(&dx[e], w);
        for (int d = 0; job->affine.data && d < job->ndim; d++)
            sum += tile->affine.at[d][e] * ff_widen(&dx[d], w);
        slope->vec[w] = sum;
    }
}

static void ff_write_d_coords(const ff_tile *tile, const ff_column *dx) {
    const ff_pushpull_job *job = tile->job;
    const ff_view *view = &job->d_coords;
    ff_column columns[FF_MAX_DIM];
    for (int e = 0; e < job->ndim; e++) {
        ff_column *column = &columns[ff_component_column(job, view, e)];
        if (!job->affine.data && job->coords_bits == FF_REAL_BITS) {
            for (int v = 0; v < tile->vectors; v++) column->vec[v] = dx[e].vec[v];
            continue;
        }
        ff_wide_column slope;
        ff_slope_before_affine(tile, dx, e, &slope);
        if (job->coords_bits != FF_REAL_BITS)
            ff_write_other_column(tile->block, view,
                                  job->axis[e].component * (ff_index)view->channel, &slope,
                                  job->accumulate);
        for (int w = 0; w < tile->vectors * FF_LANES / FF_WIDE_LANES; w++)
            column->narrowed[w] = __builtin_convertvector(slope.vec[w], ff_narrowed);
    }
    if (job->coords_bits == FF_REAL_BITS)
        ff_write_columns(tile->block, ff_components(view, job->ndim), columns, job->accumulate);
}

#endif
