/* pushpull: bounds on a block's first taps along axis 0. scatter.c uses them to find the blocks
 * that write to each thread's slab. */
#ifndef FF_CPU_PUSHPULL_EXTENT_H
#define FF_CPU_PUSHPULL_EXTENT_H

#include "locate.h"

/* The extent of element `first` and every `step`th after it, in these vectors. */
FF_INLINE ff_extent ff_extent_of_lanes(const ff_vec *low, const ff_vec *high, int step, int first) {
    ff_real lows[FF_MAX_DIM * FF_LANES], highs[FF_MAX_DIM * FF_LANES];
    memcpy(lows, low, step * sizeof *low);
    memcpy(highs, high, step * sizeof *high);
    ff_real least = lows[first], most = highs[first];
    for (int i = first + step; i < step * FF_LANES; i += step) {
        least = lows[i] < least ? lows[i] : least;
        most = highs[i] > most ? highs[i] : most;
    }
    return (ff_extent){least, most};
}

/* The extent of the coordinates, read in place with `step` elements a point. A row is at least a
 * vector long, and its last vector overlaps the one before. */
FF_INLINE ff_extent ff_extent_of_packed(const ff_tile *tile, int step) {
    const ff_operand *operand = &tile->job->coords;
    const int component = tile->job->axis[0].component;
    const ptrdiff_t length = tile->block->length, ahead = tile->block->ahead->coords[0];
    const ff_real *row =
        (const ff_real *)tile->coords + (step == 1 ? component * operand->channel_stride : 0);
    ff_vec low[FF_MAX_DIM], high[FF_MAX_DIM];
    FF_UNROLL
    for (int i = 0; i < step; i++) low[i] = ff_splat(INFINITY), high[i] = ff_splat(-INFINITY);
    for (int left = tile->block->rows; left > 0; left--, row += left ? operand->stride[1] : 0) {
        for (ptrdiff_t next = 0; next < length; next += FF_LANES) {
            const ff_real *from = row + ff_min(next, length - FF_LANES) * step;
            for (int line = 0; line * 64 < step * FF_VECTOR_BYTES; line++)
                ff_prefetch(from, ahead + line * 64);
            FF_UNROLL
            for (int i = 0; i < step; i++) {
                low[i] = ff_lesser(ff_load(from + i * FF_LANES), low[i]);
                high[i] = ff_greater(ff_load(from + i * FF_LANES), high[i]);
            }
        }
    }
    return ff_extent_of_lanes(low, high, step, step == 1 ? 0 : component);
}

/* From an extent of coordinates to that of their first taps. */
FF_INLINE ff_extent ff_extent_of_taps(const ff_tile *tile, ff_extent x) {
    const ff_field_axis *axis = &tile->job->axis[0];
    const ff_origins origins = ff_origins_of(tile, 0);
    const int spread =
        origins.down * (tile->block->rows - 1) + origins.along * (tile->block->length - 1);
    if (x.low > x.high) return x;
    if (tile->job->normalised)
        x = (ff_extent){ff_in_voxels(axis, FF_REAL_BITS, x.low),
                        ff_in_voxels(axis, FF_REAL_BITS, x.high)};
    const double shift = (double)origins.start - (axis->order - 1) / 2.0;
    return (ff_extent){floor(x.low + shift), floor(x.high + shift) + spread};
}

static ff_extent ff_extent_of_block(const ff_pushpull_job *job, const ff_block *block) {
    ff_tile tile;
    ff_start_tile(&tile, job, block);
    if (ff_coords_stay_narrow(job) && block->length >= FF_LANES) {
        const ff_packing packing = ff_packing_of(
            (ff_selection){&job->coords, 0, (ff_index)job->coords.channel_stride, job->ndim});
        if (packing == FF_TRIPLES) return ff_extent_of_taps(&tile, ff_extent_of_packed(&tile, 3));
        if (packing == FF_PAIRS) return ff_extent_of_taps(&tile, ff_extent_of_packed(&tile, 2));
        if (packing == FF_PLANAR) return ff_extent_of_taps(&tile, ff_extent_of_packed(&tile, 1));
    }
    ff_locate_block(&tile, 1);
    ff_vec low = ff_splat(INFINITY), high = -low;
    for (int v = 0; v < tile.vectors; v++) {
        ff_prefetch_lines(tile.coords, block->ahead->coords, v);
        low = ff_lesser(tile.first[0].vec[v], low);
        high = ff_greater(tile.first[0].vec[v], high);
    }
    return ff_extent_of_lanes(&low, &high, 1, 0);
}

#endif
