/* Regularisers: copies a brick of x, and of the weights, to shared memory and back. The voxels of
 * one colour are scattered, but consecutive threads copy consecutive voxels. */
#ifndef FF_CUDA_REG_BRICK_STAGING_H
#define FF_CUDA_REG_BRICK_STAGING_H

#include "brick.h"

enum { FF_CELLS_AT_ONCE = 6 }; /* that a thread has loads in flight for */

/* The constants that a kernel is built for. */
typedef struct {
    int kind, ndim, bound, radius;
    bool has_weights;
} ff_staging;

FF_DEVICE int ff_staged_channels(ff_staging spec) {
    return ff_brick_channels(spec.kind, spec.ndim);
}

FF_DEVICE int ff_staged_arrays(ff_staging spec) {
    return ff_staged_channels(spec) + spec.has_weights;
}

/* The cells of one channel. The weights come after the last channel. */
FF_DEVICE ff_real *ff_staged_array(ff_staging spec, int array) {
    return (ff_real *)ff_shared_memory() +
           array * ff_brick_capacity(ff_staged_arrays(spec), FF_REAL_BITS);
}

FF_DEVICE int ff_staged_halo(ff_staging spec, int d) {
    return ff_reg_has_axis(spec.ndim, d) ? spec.radius : 0;
}

/* A position on one axis of a staged brick. */
typedef struct {
    ff_index index; /* in the grid */
    int outside;    /* 1 in the halo, and above any `halo_axes` for padding or a ghost voxel */
} ff_cell_position;

/* `i` counts from the start of the halo. */
FF_DEVICE ff_cell_position ff_cell_locate(ff_staging spec, const ff_reg_args *args,
                                          const ff_brick *brick, int d, int i) {
    const ff_index n = (ff_index)args->plan.job.axis[d].size;
    ff_cell_position p = {brick->origin[d] - spec.radius + i,
                          (unsigned)(i - spec.radius) >= (unsigned)brick->extent[d]};
    if (args->plan.bricks.axis[d].wraps) p.index += p.index < 0 ? n : p.index >= n ? -n : 0;
    if (i >= brick->extent[d] + 2 * spec.radius || (ff_unsigned)p.index >= (ff_unsigned)n)
        p.outside = FF_MAX_DIM;
    return p;
}

/* The cells that have one place in every plane. */
typedef struct {
    int place, outside;              /* the latter summed over axes 1 and 2 */
    ff_real *source[FF_MAX_DIM + 1]; /* of each array, in plane 0 of the grid */
} ff_cell_column;

/* Returns false if the column is outside the brick on more than `halo_axes` axes. */
FF_DEVICE bool ff_cell_column_open(ff_cell_column *column, ff_staging spec, const ff_reg_args *args,
                                   const ff_brick *brick, int place, int halo_axes) {
    const ff_reg_job *job = &args->plan.job;
    const int pitch = args->plan.bricks.pitch[1], row = spec.ndim == 3 ? place / pitch : 0;
    const ff_cell_position across = ff_cell_locate(spec, args, brick, 2, place - row * pitch);
    ff_cell_position down = {0, 0};
    if (spec.ndim == 3) down = ff_cell_locate(spec, args, brick, 1, row);
    column->place = place;
    column->outside = down.outside + across.outside;
    if (column->outside > halo_axes) return false;
    const ff_index at[3] = {0, down.index, across.index};
    const int n = ff_staged_channels(spec);
    FF_UNROLL
    for (int a = 0; a < ff_staged_arrays(spec); a++) {
        const ff_operand *operand = a < n ? &job->x : &job->weight;
        column->source[a] = ff_operand_at(operand, brick->item, at) +
                            (n > 1 && a < n ? args->offsets.x[a]
                                            : brick->group * (ff_index)operand->channel_stride);
        FF_HIDE_GLOBAL(column->source[a]);
    }
    return true;
}

FF_DEVICE ff_real *ff_cell_source(const ff_cell_column *column, ff_staging spec,
                                  const ff_reg_job *job, int array, ff_index plane) {
    const ff_operand *operand = array < ff_staged_channels(spec) ? &job->x : &job->weight;
    ff_index offset = plane * (ff_index)operand->stride[0];
    FF_HIDE_INDEX(offset);
    return column->source[array] + offset;
}

/* It loads no voxel beyond the reach of the stencils, because another block may be writing it. */
FF_DEVICE void ff_cell_column_load(const ff_cell_column *column, ff_staging spec,
                                   const ff_reg_args *args, const ff_brick *brick, int first) {
    const ff_brick_plan *plan = &args->plan.bricks;
    const int step = plan->planes_at_once;
    FF_NO_UNROLL
    for (; first < brick->extent[0] + 2 * spec.radius; first += FF_CELLS_AT_ONCE * step) {
        ff_real value[FF_CELLS_AT_ONCE][FF_MAX_DIM + 1] = {{0}};
        bool is_needed[FF_CELLS_AT_ONCE];
        FF_UNROLL_FULLY
        for (int k = 0; k < FF_CELLS_AT_ONCE; k++) {
            const ff_cell_position plane = ff_cell_locate(spec, args, brick, 0, first + k * step);
            is_needed[k] = plane.outside + column->outside <= plan->halo_axes;
            FF_UNROLL
            for (int a = 0; a < ff_staged_arrays(spec); a++) {
                const ff_real *source = ff_cell_source(column, spec, &args->plan.job, a,
                                                       is_needed[k] ? plane.index : 0);
                if (is_needed[k]) value[k][a] = *source;
            }
        }
        FF_UNROLL_FULLY
        for (int k = 0; k < FF_CELLS_AT_ONCE; k++) {
            const int cell = (first + k * step) * plan->pitch[0] + column->place;
            FF_UNROLL
            for (int a = 0; a < ff_staged_arrays(spec); a++)
                if (is_needed[k]) ff_staged_array(spec, a)[cell] = value[k][a];
        }
    }
}

FF_DEVICE void ff_cell_column_store(const ff_cell_column *column, ff_staging spec,
                                    const ff_reg_args *args, const ff_brick *brick, int first) {
    const ff_brick_plan *plan = &args->plan.bricks;
    FF_NO_UNROLL
    for (int i = first; i < brick->extent[0]; i += plan->planes_at_once) {
        const int cell = (spec.radius + i) * plan->pitch[0] + column->place;
        FF_UNROLL
        for (int c = 0; c < ff_staged_channels(spec); c++)
            *ff_cell_source(column, spec, &args->plan.job, c, brick->origin[0] + i) =
                ff_staged_array(spec, c)[cell];
    }
}

/* Loads the brick with its halo, or stores it without. */
FF_DEVICE void ff_brick_copy(ff_staging spec, const ff_reg_args *args, const ff_brick *brick,
                             bool loads) {
    const ff_brick_plan *plan = &args->plan.bricks;
    ff_unsigned first = threadIdx.x;
    int place = (int)ff_take_digit(&first, plan->pitch[0]);
    if ((int)first >= plan->planes_at_once) return;
    FF_NO_UNROLL
    for (; place < plan->pitch[0]; place += FF_BLOCK_THREADS) {
        ff_cell_column column;
        if (!ff_cell_column_open(&column, spec, args, brick, place, loads ? plan->halo_axes : 0))
            continue;
        if (loads) ff_cell_column_load(&column, spec, args, brick, (int)first);
        if (!loads) ff_cell_column_store(&column, spec, args, brick, (int)first);
    }
}

#endif
