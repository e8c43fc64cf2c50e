/* pushpull: a tile is the working state of one block of points, which the SIMD stages share. */
#ifndef FF_CPU_PUSHPULL_TILE_H
#define FF_CPU_PUSHPULL_TILE_H

#include "soa.h"

/* Vectors hold indices as ff_real. Below this, they and a boundary's period are exact. */
#define FF_VECTOR_INDEX_LIMIT (FF_REAL_BITS == 32 ? 1 << 22 : 1 << 29)

/* One bit for each slot of a block. */
typedef unsigned __int128 ff_slots;
_Static_assert(FF_BLOCK_POINTS <= 128, "ff_slots has a bit for every point");

FF_INLINE int ff_take_slot(ff_slots *slots) {
    const uint64_t low = (uint64_t)*slots, high = (uint64_t)(*slots >> 64);
    *slots &= *slots - 1;
    return low ? __builtin_ctzll(low) : 64 + __builtin_ctzll(high);
}

typedef struct {
    ff_soa first[FF_MAX_DIM], u[FF_MAX_DIM];      /* as in ff_position */
    ff_wide_soa affine_input[FF_MAX_DIM];         /* as in ff_position, for d_affine */
    ff_soa weights[3 * FF_MAX_DIM * FF_MAX_TAPS]; /* packed by axis, derivative and tap */

    /* The window of a point is order + 1 voxels on each axis, with its boundary folded in. */
    ff_index offset[FF_BLOCK_POINTS];           /* of its first voxel */
    int32_t start[FF_MAX_DIM][FF_BLOCK_POINTS]; /* that voxel's indices */
    ptrdiff_t step[FF_MAX_DIM][FF_MAX_TAPS];    /* each tap's offset from it */

    ff_slots padding;    /* no point */
    ff_slots dropped;    /* outside the field of view, or not finite */
    ff_slots not_finite; /* in some coordinate */
    ff_slots fallback;   /* no contiguous window: left to the scalar code */

    const ff_pushpull_job *job;
    const ff_block *block;
    const char *field;                      /* channel 0, whose pass prefetches the points */
    const char *coords, *d_coords, *values; /* those of the first point, to prefetch from */
    ff_soa *weight[3][FF_MAX_DIM];          /* by derivative and axis: a buffer for each tap */
    ff_matrix affine;
    int vectors;

    /* The lanes of each vector whose window may hold voxels that the point does not touch. */
    uint16_t folded[FF_BLOCK_VECTORS];
    bool any_folded;
} ff_tile;

/* How many float64 vectors hold the block's points. */
FF_INLINE int ff_wide_count(const ff_tile *tile) {
    return tile->vectors * (FF_LANES / FF_WIDE_LANES);
}

FF_INLINE void ff_prefetch_lines(const char *first_point, const int64_t *lines, ptrdiff_t v) {
    enum { LINES = (FF_MAX_DIM * FF_VECTOR_BYTES + 63) / 64 };
    _Static_assert(LINES * FF_BLOCK_VECTORS <= FF_LOOKAHEAD_LINES, "every vector has its lines");
    FF_UNROLL
    for (int i = 0; i < LINES; i++) ff_prefetch(first_point, lines[v * LINES + i]);
}

/* Issues vector v's prefetches. The busiest loops call it, so that memory traffic and arithmetic
 * overlap; prefetches issued all at once would only queue. */
FF_INLINE void ff_prefetch_ahead(const ff_tile *tile, const ff_lookahead *ahead, const void *field,
                                 int bytes, ptrdiff_t v) {
    if (field == tile->field) {
        ff_prefetch_lines(tile->coords, ahead->coords, v);
        ff_prefetch_lines(tile->values, ahead->values, v);
    }
    FF_UNROLL
    for (int i = 0; i < FF_LANES; i += FF_LANES_128)
        ff_prefetch((const char *)field + (ptrdiff_t)tile->offset[v * FF_LANES + i] * bytes,
                    ahead->field);
}

FF_INLINE ff_point ff_slot_point(const ff_tile *tile, int slot) {
    const int slots = ff_row_slots(tile->block);
    return ff_block_point(tile->block, slot / slots, slot % slots);
}

/* Drops the points of vector v that are not finite, which have a NaN in their fractions `u`, and
 * returns the others. */
FF_INLINE ff_mask ff_drop_not_finite(ff_tile *tile, ptrdiff_t v, ff_vec u) {
    tile->not_finite |= (ff_slots)ff_bits(ff_is_nan(u)) << v * FF_LANES;
    tile->dropped |= tile->not_finite;
    return ~ff_is_nan(u);
}

/* Whether every value of a buffer is finite. It also returns false if their sum overflows, which
 * costs only time. */
FF_INLINE bool ff_all_finite(const ff_vec *buffer, ptrdiff_t vectors) {
    ff_vec sum = {0}, other = buffer[vectors - 1];
    for (ptrdiff_t v = 0; v + 1 < vectors; v += 2) sum += buffer[v], other += buffer[v + 1];
    return ff_all(ff_is_finite(sum + other));
}

/* Absent values are ones, and a job may negate them. */
FF_INLINE void ff_finish_values(const ff_tile *tile, ff_soa *buffers, int count) {
    const ff_pushpull_job *job = tile->job;
    for (int v = 0; !job->values.data && v < tile->vectors; v++) buffers[0].vec[v] = ff_splat(1);
    for (int i = 0; job->negate && i < count; i++)
        for (int v = 0; v < tile->vectors; v++) buffers[i].vec[v] = -buffers[i].vec[v];
}

/* One channel of `values` with no terms. */
static void ff_load_channel(const ff_tile *tile, ptrdiff_t channel, ff_soa *buffer) {
    const ff_operand *operand = &tile->job->values;
    if (operand->data)
        ff_load_soa(tile->block,
                    (ff_selection){operand, (ff_index)(channel * operand->channel_stride), 0, 1},
                    buffer);
    ff_finish_values(tile, buffer, 1);
}

static void ff_fill_slots(ff_soa *buffers, int count, ff_slots slots, ff_real value) {
    for (ptrdiff_t half = 0; half < 2; half++, slots >>= 64) {
        for (uint64_t left = (uint64_t)slots; left;) {
            const int first = __builtin_ctzll(left) & -FF_LANES;
            const ptrdiff_t v = (64 * half + first) / FF_LANES;
            const ff_mask lanes = ff_mask_of((left >> first) & FF_ALL_LANES);
            left &= ~((uint64_t)FF_ALL_LANES << first);
            for (int c = 0; c < count; c++)
                buffers[c].vec[v] = ff_select(lanes, ff_splat(value), buffers[c].vec[v]);
        }
    }
}

/* Sets the results of the dropped points: `fill`, or NaN where a coordinate is not finite. */
FF_INLINE void ff_fill_dropped(const ff_tile *tile, ff_soa *buffers, int count, ff_real fill) {
    if (!tile->dropped) return;
    ff_fill_slots(buffers, count, tile->dropped & ~tile->not_finite, fill);
    ff_fill_slots(buffers, count, tile->not_finite, NAN);
}

#endif
