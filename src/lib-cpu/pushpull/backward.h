/* pushpull: the vector form of ff_return_gradient. */
#ifndef FF_CPU_PUSHPULL_BACKWARD_H
#define FF_CPU_PUSHPULL_BACKWARD_H

#include "locate.h"

static void ff_sum_d_affine(const ff_tile *tile, const ff_column *dx, ff_matrix *sum) {
    const int ndim = tile->job->ndim, count = ff_wide_count(tile);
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
    for (int w = 0; w < ff_wide_count(tile); w++) {
        ff_wide sum = job->affine.data ? (ff_wide){0} : ff_widen(&dx[e], w);
        for (int d = 0; job->affine.data && d < job->ndim; d++)
            sum += tile->affine.at[d][e] * ff_widen(&dx[d], w);
        slope->vec[w] = sum;
    }
}

/* It may overwrite dx. */
static void ff_write_d_coords(const ff_tile *tile, ff_column *dx) {
    const ff_pushpull_job *job = tile->job;
    const ff_operand *operand = &job->d_coords;
    bool as_they_are = !job->affine.data && job->coords_bits == FF_REAL_BITS;
    for (int e = 0; e < job->ndim; e++) as_they_are &= ff_component_column(job, operand, e) == e;
    for (int e = 0; job->normalised && e < job->ndim; e++)
        for (int v = 0; v < tile->vectors; v++) dx[e].vec[v] *= (ff_real)job->axis[e].scale;
    ff_column columns[FF_MAX_DIM];
    for (int e = 0; !as_they_are && e < job->ndim; e++) {
        ff_column *column = &columns[ff_component_column(job, operand, e)];
        if (!job->affine.data && job->coords_bits == FF_REAL_BITS) {
            for (int v = 0; v < tile->vectors; v++) column->vec[v] = dx[e].vec[v];
            continue;
        }
        ff_wide_column slope = {0};
        ff_slope_before_affine(tile, dx, e, &slope);
        if (job->coords_bits != FF_REAL_BITS) {
            ff_write_other_column(tile->block, operand,
                                  job->axis[e].component * (ff_index)operand->channel_stride,
                                  &slope, job->accumulate);
            continue;
        }
        for (int w = 0; w < ff_wide_count(tile); w++)
            column->narrowed[w] = __builtin_convertvector(slope.vec[w], ff_narrowed);
    }
    if (job->coords_bits == FF_REAL_BITS)
        ff_write_columns(tile->block, ff_components(operand, job->ndim), as_they_are ? dx : columns,
                         job->accumulate);
}

#endif
