/* Regularisers: the row cursor, which moves through a tile, and the stages that work on its row.
 *
 * A ring buffer holds the last few planes of the tile and their halo, with one contiguous row for
 * each channel. Ghost voxels are filled in as a row is loaded, so the stencils test no boundary. */
#ifndef FF_CPU_REG_CURSOR_H
#define FF_CPU_REG_CURSOR_H

#include "kernels/reg/stencils.h"
#include "lib-cpu/simd/planar.h"
#include "plan.h"

enum {
    FF_RING_PAD = FF_CACHE_LINE / sizeof(ff_real),
    FF_RING_PITCH = FF_REG_PITCH_BYTES / sizeof(ff_real)
};

/* The boundary factors of one position on an axis; see kernels/reg/boundary.h. FF_CROSS and
 * FF_ZERO_GHOST have one for each side. FF_IMPULSE has the value of a unit impulse at each of its
 * neighbours, from which the stencil gives diag L. FF_OWN_IMPULSE is the same by `own_bound`. */
enum {
    FF_FRACTION,
    FF_CROSS,
    FF_ZERO_GHOST = FF_CROSS + 2,
    FF_IMPULSE = FF_ZERO_GHOST + 2,
    FF_OWN_IMPULSE = FF_IMPULSE + FF_REG_NEIGHBOURS,
    FF_FACTORS = FF_OWN_IMPULSE + FF_REG_NEIGHBOURS,
    FF_COLOURS = FF_FACTORS /* one more row: each voxel's colour in a relaxation */
};

_Static_assert((int)FF_COLOURS < (int)FF_REG_FACTOR_ROWS, "the plan has a row for every factor");

static const ff_real ff_interior_factors[FF_FACTORS] = {1, 1, 1};

typedef struct {
    const ff_operand *operand; /* NULL if the job has no such ring */
    ff_real *memory;
    ff_index first_channel, channels;
    ff_index channel_pitch; /* 0 if one channel serves all */
    bool is_weight;
} ff_ring;

/* One group of channels in one tile, and the current row. */
typedef struct {
    const ff_reg_leaf *leaf;
    const ff_reg_job *job;
    const ff_reg_tile_plan *plan;
    const ff_reg_tile *tile;
    ff_index first_channel, channels, length;
    int halo[3];
    ff_reg_terms terms[FF_REG_MAX_GROUP];
    ff_ring x, other, weight;
    ff_planar factor_rows; /* the factors along axis 2 */
    /* For the voxels beyond the two ends of a row. Indices count from the row's first voxel. */
    ff_folded halo_source[FF_REG_NEIGHBOURS];

    ff_index at[3];
    ff_index centre, plane[FF_REG_WIDTH]; /* the row's offset in a ring; from there to each plane */
    const ff_real *factors[2];            /* along axes 0 and 1 */
    ff_real face_factors[2][FF_FACTORS];
    ff_index begin, end; /* the vectors of the row that a stencil computes */
} ff_cursor;

struct ff_reg_leaf {
    /* Built for each bound, from loader.h. */
    void (*load_row)(const ff_cursor *cur, const ff_ring *ring, ff_index plane, ff_index row);
    void (*refresh_halo)(const ff_cursor *cur);
    void (*find_factors)(const ff_cursor *cur, int d, ff_index i, ff_planar out);

    /* Built for each kind and ndim, from row_stencils.h. They fill a row for each channel. */
    void (*product)(const ff_cursor *cur, ff_planar out);
    void (*diagonal)(const ff_cursor *cur, ff_planar out);
    void (*density)(const ff_cursor *cur, ff_planar out);
};

/* The offset in any ring of the row at these positions on axes 0 and 1, which may be in the halo.
 */
FF_INLINE ff_index ff_ring_offset(const ff_cursor *cur, ff_index plane, ff_index row) {
    const ff_reg_tile_plan *plan = cur->plan;
    const unsigned slot =
        (unsigned)(plane - cur->tile->begin[0] + cur->halo[0]) % (unsigned)plan->ring_planes;
    return (ff_index)((slot * plan->ring_rows + row - cur->tile->begin[1] + cur->halo[1]) *
                      plan->pitch);
}

/* The current row of each channel in a ring. */
FF_INLINE ff_planar ff_ring_rows(const ff_cursor *cur, const ff_ring *ring) {
    return (ff_planar){ring->memory + cur->centre, ring->channel_pitch};
}

/* One row of the tile in an array, from `at`. It is number `row` of the `rows` that are read in
 * each plane, which tells what to prefetch. */
FF_INLINE ff_run ff_cursor_run(const ff_cursor *cur, const ff_operand *operand,
                               const ff_index at[3], ff_index first_channel, ff_index channels,
                               ff_index row, ff_index rows) {
    enum { ROWS_AHEAD = 2 };
    ptrdiff_t ahead = ROWS_AHEAD * operand->stride[1]; /* may pass the array, and 32 bits */
    if (row + ROWS_AHEAD >= rows) ahead += operand->stride[0] - rows * operand->stride[1];
    if (cur->job->ndim == 1) ahead = cur->length * operand->stride[2];
    return (ff_run){ff_operand_at(operand, (ff_index)cur->tile->item, at) +
                        first_channel * (ff_index)operand->channel_stride,
                    cur->length,
                    operand->stride[2],
                    channels,
                    operand->channel_stride,
                    ahead * (ptrdiff_t)sizeof(ff_real)};
}

/* Moves to position i on axis 0 or 1. If both change, axis 0 must move first. */
static void ff_cursor_move(ff_cursor *cur, int d, ff_index i) {
    cur->at[d] = i;
    cur->factors[d] = ff_interior_factors;
    if (ff_reg_has_axis(cur->job->ndim, d) && !ff_reg_is_interior(&cur->job->axis[d], i)) {
        cur->leaf->find_factors(cur, d, i, (ff_planar){cur->face_factors[d], 1});
        cur->factors[d] = cur->face_factors[d];
    }
    cur->centre = ff_ring_offset(cur, cur->at[0], cur->at[1]);
    for (int k = -cur->halo[0]; d == 0 && k <= cur->halo[0]; k++)
        cur->plane[FF_REG_MAX_RADIUS + k] = ff_ring_offset(cur, i + k, cur->at[1]) - cur->centre;
}

#endif
