/* Regularisers: the rows around the one in hand.
 *
 * A ring holds the last few planes of a tile, with a margin, one plain row for each channel. The
 * boundaries are applied as it is loaded, so the stencils see no face, but for a few factors. */
#ifndef FF_CPU_REG_RING_H
#define FF_CPU_REG_RING_H

#include "lib-cpu/simd/planar.h"

#include "kernels/reg/stencils.h"
#include "plan.h"

enum {
    FF_RING_PAD = FF_CACHE_LINE / sizeof(ff_real),
    FF_RING_PITCH = FF_REG_PITCH_BYTES / sizeof(ff_real),
    FF_HALO_VOXELS = 2 * FF_REG_MAX_RADIUS /* the voxels beyond a row's two ends */
};

/* The functions of reg_faces.h: on both sides, or at all four ends. The component of a flow along
 * the axis has echoes of its own. */
enum {
    FF_FRACTION,
    FF_CROSS,
    FF_ZERO_GHOST = FF_CROSS + 2,
    FF_IMPULSE = FF_ZERO_GHOST + 2,
    FF_OWN_IMPULSE = FF_IMPULSE + FF_HALO_VOXELS,
    FF_FACTORS = FF_OWN_IMPULSE + FF_HALO_VOXELS,
    FF_COLOURS = FF_FACTORS /* one more table, for a relaxation */
};

_Static_assert((int)FF_COLOURS < (int)FF_REG_FACTOR_ROWS, "the route leaves room for every table");

static const ff_real ff_interior_factors[FF_FACTORS] = {1, 1, 1};

/* -2, -1, 1, 2 */
FF_INLINE int ff_halo_offset(int end) {
    return end < FF_REG_MAX_RADIUS ? end - FF_REG_MAX_RADIUS : end - FF_REG_MAX_RADIUS + 1;
}

static bool ff_is_interior(const ff_reg_axis *axis, ff_index i) {
    return i >= FF_REG_MAX_RADIUS && i < axis->size - FF_REG_MAX_RADIUS;
}

static void ff_find_factors(const ff_reg_axis *axis, ff_index i, int count, ff_real *factor,
                            ptrdiff_t pitch) {
    const ff_index n = axis->size;
    factor[FF_FRACTION] = ff_reg_inside_fraction(axis->bound, n, i);
    for (int s = 0; s < 2 && count > FF_CROSS; s++)
        factor[(FF_CROSS + s) * pitch] =
            ff_reg_cross_factor(axis->bound, axis->own_bound, n, i, 2 * s - 1);
    for (int s = 0; s < 2 && count > FF_ZERO_GHOST; s++)
        factor[(FF_ZERO_GHOST + s) * pitch] = ff_reg_zero_ghost(axis->bound, n, i, 2 * s - 1);
    for (int e = 0; e < 2 * FF_HALO_VOXELS && count > FF_IMPULSE; e++)
        factor[(FF_IMPULSE + e) * pitch] =
            ff_reg_folded_impulse(e < FF_HALO_VOXELS ? axis->bound : axis->own_bound, n, i,
                                  ff_halo_offset(e % FF_HALO_VOXELS));
}

typedef struct {
    const ff_operand *operand; /* NULL if the job has no such ring */
    ff_real *memory;
    ff_index first_channel, channels;
    ptrdiff_t channel_pitch;       /* 0 if one channel serves all */
    int bound[3];                  /* that find a voxel's index; a component's own has the same */
    int flipped[3];                /* the channel whose sign changes across a face alone, or -1 */
    ff_folded end[FF_HALO_VOXELS]; /* with indices from the tile's first */
} ff_ring;

/* One group of channels in one tile, and the row in hand. */
typedef struct {
    const ff_reg_job *job;
    const ff_reg_tile_plan *plan;
    const ff_reg_tile *tile;
    ff_index first_channel, channels, length;
    int halo[3];
    ff_reg_terms terms[FF_REG_MAX_GROUP];
    ff_ring x, other, weight;
    ff_planar factor_rows; /* the factors along axis 2 */

    ff_index at[3];
    ptrdiff_t centre, plane[FF_REG_WIDTH]; /* its place in a ring, and from there to each plane */
    const ff_real *factors[2];             /* along axes 0 and 1 */
    ff_real face_factors[2][FF_FACTORS];
    ff_index begin, end; /* the vectors that a stage computes */
} ff_cursor;

static void ff_ring_open(ff_ring *ring, const ff_cursor *s, const ff_operand *operand,
                         ff_real *memory) {
    const bool is_weight = operand == &s->job->weight, is_shared = operand->channels == 1;
    const ff_reg_tile_plan *plan = s->plan;
    *ring = (ff_ring){.operand = operand,
                      .memory = memory,
                      .first_channel = is_shared ? 0 : s->first_channel,
                      .channels = is_shared ? 1 : s->channels,
                      .channel_pitch =
                          is_shared ? 0 : plan->ring_planes * plan->ring_rows * plan->pitch};
    for (int d = 0; d < 3; d++) {
        const ff_reg_axis *axis = &s->job->axis[d];
        ring->bound[d] = is_weight ? ff_reg_weight_bound(axis->bound) : axis->bound;
        ring->flipped[d] = !is_weight && axis->own_bound != axis->bound ? axis->component : -1;
    }
    for (int e = 0; e < FF_HALO_VOXELS; e++) {
        const int k = ff_halo_offset(e);
        const ff_index i = k < 0 ? s->tile->begin[2] + k : s->tile->end[2] - 1 + k;
        ring->end[e] = ff_fold(ring->bound[2], i, s->job->axis[2].size);
        ring->end[e].index -= s->tile->begin[2];
    }
}

/* Where the row at these positions on axes 0 and 1 is, in any ring. They may be in the margin. */
static ptrdiff_t ff_ring_offset(const ff_cursor *s, ff_index plane, ff_index row) {
    const ff_reg_tile_plan *plan = s->plan;
    const unsigned slot =
        (unsigned)(plane - s->tile->begin[0] + s->halo[0]) % (unsigned)plan->ring_planes;
    return (slot * plan->ring_rows + row - s->tile->begin[1] + s->halo[1]) * plan->pitch;
}

/* A run of the tile's length at `at`. It prefetches the one that comes a little later in a sweep of
 * `rows` rows a plane, of which this is number `row`. */
static ff_run ff_cursor_run(const ff_cursor *s, const ff_operand *operand, const ff_index at[3],
                            ff_index first_channel, ff_index channels, ff_index row,
                            ff_index rows) {
    enum { ROWS_AHEAD = 2 };
    ptrdiff_t ahead = ROWS_AHEAD * operand->stride[1];
    if (row + ROWS_AHEAD >= rows) ahead += operand->stride[0] - rows * operand->stride[1];
    if (s->job->ndim == 1) ahead = s->length * operand->stride[2];
    return (ff_run){ff_operand_at(operand, s->tile->item, at) +
                        first_channel * operand->channel_stride,
                    s->length,
                    operand->stride[2],
                    channels,
                    operand->channel_stride,
                    ahead * (ptrdiff_t)sizeof(ff_real)};
}

/* Sets the voxels beyond a row's ends. Those that stand for its own voxels are read from the ring,
 * and the others from `run`, if there is one. */
static void ff_ring_fill_halo(const ff_ring *ring, const ff_cursor *s, ff_real *row,
                              const ff_run *run) {
    const int radius = s->halo[2];
    const ff_index length = s->length, first = s->tile->begin[2], size = s->job->axis[2].size;
    for (int e = FF_REG_MAX_RADIUS - radius; e < FF_REG_MAX_RADIUS + radius; e++) {
        const ff_folded from = ring->end[e];
        const ff_index to = ff_halo_offset(e) + (e < FF_REG_MAX_RADIUS ? 0 : length - 1);
        const bool is_own = from.index >= 0 && from.index < length;
        if (!is_own && !run) continue;
        const ff_real *source = is_own ? row + from.index : run->first + from.index * run->step;
        const ptrdiff_t stride = is_own ? ring->channel_pitch : run->channel_stride;
        for (ff_index c = 0; c < ring->channels; c++) {
            const bool flips = ring->flipped[2] == ring->first_channel + c &&
                               ff_fold(FF_BOUND_DST2, first + to, size).sign < 0;
            const ff_real value = from.sign ? source[c * stride] : 0;
            row[c * ring->channel_pitch + to] = (from.sign < 0) != flips ? -value : value;
        }
    }
}

static void ff_ring_load(const ff_ring *ring, const ff_cursor *s, ff_index plane, ff_index row) {
    if (!ring->operand) return;
    const ff_index position[2] = {plane, row};
    ff_index at[3] = {plane, row, s->tile->begin[2]};
    int sign = 1, flipped[2] = {-1, -1};
    for (int d = 0; d < 2; d++) {
        const ff_index size = s->job->axis[d].size;
        if (position[d] >= 0 && position[d] < size) continue;
        const ff_folded folded = ff_fold(ring->bound[d], position[d], size);
        at[d] = folded.index;
        sign *= folded.sign;
        if (ff_fold(FF_BOUND_DST2, position[d], size).sign < 0) flipped[d] = ring->flipped[d];
    }
    const ff_index first_row = s->tile->begin[1] - s->halo[1];
    const ff_run run = ff_cursor_run(s, ring->operand, at, ring->first_channel, ring->channels,
                                     row - first_row, s->tile->end[1] + s->halo[1] - first_row);
    const ff_planar rows = {ring->memory + ff_ring_offset(s, plane, row), ring->channel_pitch};
    ff_load_run(&run, rows);
    ff_ring_fill_halo(ring, s, rows.at, &run);
    if (sign == 1 && flipped[0] < 0 && flipped[1] < 0) return;
    for (ff_index c = 0; c < ring->channels; c++) {
        const ff_index channel = ring->first_channel + c;
        const bool negates = (sign < 0) != (channel == flipped[0] || channel == flipped[1]);
        ff_vec *vec = ff_planar_row(rows, c);
        for (ptrdiff_t v = -1; (negates || sign == 0) && v <= ff_vectors_in(s->length); v++)
            vec[v] = sign == 0 ? ff_splat(0) : -vec[v];
    }
}

/* The factors that the job's operation reads, which are the first few. */
static int ff_factor_count(const ff_reg_job *job) {
    if (job->operation == FF_REG_MATVEC) return ff_reg_has_cross(job) ? FF_ZERO_GHOST : FF_CROSS;
    return job->operation == FF_REG_DIAG || ff_reg_solves(job) ? FF_FACTORS : FF_IMPULSE;
}

static void ff_fill_factor_rows(const ff_cursor *s) {
    const int count = ff_factor_count(s->job);
    for (int f = 0; f < count; f++)
        for (ptrdiff_t v = 0; v < ff_vectors_in(s->length); v++)
            ff_planar_row(s->factor_rows, f)[v] = ff_splat(ff_interior_factors[f]);
    for (ff_index i = 0; i < s->length; i++) {
        if (i == FF_REG_MAX_RADIUS) i = ff_max(i, s->length - FF_REG_MAX_RADIUS);
        if (!ff_is_interior(&s->job->axis[2], s->tile->begin[2] + i))
            ff_find_factors(&s->job->axis[2], s->tile->begin[2] + i, count, s->factor_rows.at + i,
                            s->factor_rows.pitch);
    }
}

/* Takes the row at this position on one axis in hand: axis 0 first, if both change. */
static void ff_cursor_move(ff_cursor *s, int d, ff_index i) {
    s->at[d] = i;
    s->factors[d] = ff_interior_factors;
    if (ff_reg_has_axis(s->job->ndim, d) && !ff_is_interior(&s->job->axis[d], i)) {
        ff_find_factors(&s->job->axis[d], i, ff_factor_count(s->job), s->face_factors[d], 1);
        s->factors[d] = s->face_factors[d];
    }
    s->centre = ff_ring_offset(s, s->at[0], s->at[1]);
    for (int k = -s->halo[0]; d == 0 && k <= s->halo[0]; k++)
        s->plane[FF_REG_MAX_RADIUS + k] = ff_ring_offset(s, i + k, s->at[1]) - s->centre;
}

/* The row in hand. */
FF_INLINE ff_planar ff_ring_rows(const ff_ring *ring, const ff_cursor *s) {
    return (ff_planar){ring->memory + s->centre, ring->channel_pitch};
}

#endif
