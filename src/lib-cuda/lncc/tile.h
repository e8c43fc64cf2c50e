/* What the forward and backward kernels share: a block's tile and scratch, and the coefficients. */
#ifndef FF_CUDA_LNCC_TILE_H
#define FF_CUDA_LNCC_TILE_H

#include "kernels/lncc/box.h"
#include "kernels/lncc/transpose.h"
#include "scans.h"

FF_DEVICE ff_index size_of(const ff_lncc_job *job, int d) {
    return (ff_index)job->pair.size[d];
}

FF_DEVICE ff_index least(ff_index a, ff_index b) {
    return a < b ? a : b;
}

typedef struct {
    ff_index first[3], end[3];
} tile;

FF_DEVICE tile tile_of(const ff_lncc_args *args, ff_index number) {
    tile t;
    FF_UNROLL
    for (int d = 2; d >= 0; d--) {
        const ff_index rest = d > 0 ? number / (ff_index)args->tiling.tiles[d] : 0;
        t.first[d] = (number - rest * (ff_index)args->tiling.tiles[d]) * args->tiling.extent[d];
        t.end[d] = least(t.first[d] + args->tiling.extent[d], size_of(&args->job, d));
        number = rest;
    }
    return t;
}

/* A thread's place as the block steps through rows of some width, in order. */
typedef struct {
    int row, column, width, row_step, column_step;
} cursor;

FF_DEVICE cursor cursor_of(int width) {
    const unsigned n = (unsigned)width;
    const cursor c = {(int)(threadIdx.x / n), (int)(threadIdx.x % n), width,
                      (int)(FF_BLOCK_THREADS / n), (int)(FF_BLOCK_THREADS % n)};
    return c;
}

FF_DEVICE void advance(cursor *c) {
    c->row += c->row_step;
    c->column += c->column_step;
    if (c->column >= c->width) c->column -= c->width, c->row++;
}

/* The tile with its halo, and then its sums along axis 2. A cell's fields are adjacent. A row's
 * last group may read past the row, for windows that are not used. */
typedef struct {
    ff_real *staged, *summed;
    int summed_width;
    cursor in_staged, in_row_groups, in_column_groups;
} scratch;

FF_DEVICE scratch scratch_of(bool is_shared, int fields, const ff_lncc_args *args) {
    const ff_lncc_tiling *t = &args->tiling;
    const int64_t block = (int64_t)blockIdx.y * gridDim.x + blockIdx.x;
    ff_real *memory = is_shared || !t->global_scratch
                          ? (ff_real *)ff_shared_memory()
                          : (ff_real *)t->global_scratch + block * t->block_reals;
    const scratch s = {memory,
                       memory + (t->width * t->height + FF_LNCC_GROUP) * fields,
                       t->groups[2] * ff_lncc_group(args->job.radius[2]),
                       cursor_of(t->width),
                       cursor_of(t->groups[2]),
                       cursor_of(t->extent[2])};
    return s;
}

/* A thread sums this many cells along axis 0 together, so that they share the work for each tap. */
enum { CELLS = 5 };

/* A staged cell's position in plane 0. */
FF_DEVICE void locate_cell(const ff_lncc_job *job, const tile *t, const cursor *i, ff_index at[3]) {
    at[0] = 0;
    at[1] = t->first[1] - job->radius[1] + i->row;
    at[2] = t->first[2] - job->radius[2] + i->column;
}

FF_DEVICE bool is_inside(const ff_lncc_job *job, const ff_index at[3]) {
    return (ff_unsigned)at[1] < (ff_unsigned)size_of(job, 1) &&
           (ff_unsigned)at[2] < (ff_unsigned)size_of(job, 2);
}

FF_DEVICE ff_real multiplicity_of(const ff_lncc_args *args, const ff_index at[3]) {
    if (!args->has_multiplicities) return 1;
    const ff_lncc_job *job = &args->job;
    int times = 1;
    FF_UNROLL
    for (int d = 0; d < 3; d++) times *= ff_box_multiplicity(job->bound[d], at[d], size_of(job, d));
    return (ff_real)times;
}

FF_DEVICE ff_real *own_coefficients(const ff_lncc_args *args) {
    ff_real *first =
        (ff_real *)args->coefficients + blockIdx.y * args->job.pair.size[0] * args->plane_reals;
    FF_HIDE_GLOBAL(first);
    return first;
}

/* Where a box's alpha is in its plane. */
FF_DEVICE ff_index coefficient_offset(const ff_lncc_job *job, ff_index y, ff_index x) {
    const ff_index box = y * size_of(job, 2) + x;
    return box + 2 * (box & -(ff_index)FF_WARP_THREADS);
}

FF_DEVICE ff_coefficients load_coefficients(const ff_real *from, int step) {
    const ff_coefficients c = {from[0], from[step], from[2 * step]};
    return c;
}

FF_DEVICE void store_coefficients(ff_real *to, int step, ff_coefficients c) {
    to[0] = c.alpha, to[step] = c.beta, to[2 * step] = c.gamma;
}

#endif
