/* pushpull: push on the fast path of linear.h, the transpose of linear_read.h. */
#ifndef FF_CPU_PUSHPULL_LINEAR_WRITE_H
#define FF_CPU_PUSHPULL_LINEAR_WRITE_H

#include "hit_counts.h"
#include "linear.h"
#include "write.h"

/* What a vector of points adds to its windows. The contribution to voxel e from lane s *
 * FF_LANES_128 + j is vec128[e / FF_LANES_128][j][s][e % FF_LANES_128], so each 128 bits hold whole
 * rows of one window. */
typedef union {
    ff_vec vec[8 / FF_LANES_128][FF_LANES_128];
    ff_vec128 vec128[8 / FF_LANES_128][FF_LANES_128][FF_VEC128S];
} ff_linear_contributions;

/* With `masks`, a weight of 0 contributes nothing, even if the value is NaN. */
FF_INLINE void ff_vector_contributions(int ndim, bool masks, const ff_linear_taps *at, ff_vec value,
                                       ff_linear_contributions *contributions) {
    const int voxels = 1 << ndim;
    ff_vec x[8] = {value};
    FF_UNROLL
    for (int d = 0; d < ndim; d++) {
        const int filled = 1 << d;
        FF_UNROLL
        for (int e = filled - 1; e >= 0; e--) {
            FF_UNROLL
            for (int k = 1; k >= 0; k--) {
                const ff_vec weight = at->weight[d][k];
                x[2 * e + k] =
                    (masks ? ff_select(weight != 0, x[e], ff_splat(-0.0F)) : x[e]) * weight;
            }
        }
    }
    FF_UNROLL
    for (int e = 0; e < voxels; e += FF_LANES_128) {
        ff_transpose(&x[e]);
        FF_UNROLL
        for (int j = 0; j < FF_LANES_128; j++) contributions->vec[e / FF_LANES_128][j] = x[e + j];
    }
}

/* The 128-bit parts of one lane's contributions are FF_LANES apart. Loads come first, as in
 * ff_add_whole_window. */
FF_INLINE void ff_add_to_window(int ndim, ff_real *const *row, ff_index offset,
                                const ff_vec128 *contribution) {
    enum { ROWS = FF_LANES_128 / 2 }; /* in 128 bits */
    const int vec128s = (1 << (ndim - 1)) / ROWS;
    ff_vec128 sum[4];
    FF_UNROLL
    for (int i = 0; i < vec128s; i++)
        sum[i] = ff_load_pairs(row[i * ROWS] + offset, row[i * ROWS + ROWS - 1] + offset) +
                 contribution[i * FF_LANES];
    FF_UNROLL
    for (int i = 0; i < vec128s; i++)
        ff_store_pairs(row[i * ROWS] + offset, row[i * ROWS + ROWS - 1] + offset, sum[i]);
}

FF_INLINE void ff_add_to_slab(int ndim, ff_real *const *row, ff_index offset,
                              const ff_vec128 *contribution, int64_t plane, ff_slab slab) {
    const int rows = 1 << (ndim - 1);
    FF_UNROLL
    for (int r = 0; r < rows; r++) {
        const int64_t at = plane + (r >> (ndim - 2));
        if (at < slab.begin || at >= slab.end) continue;
        const ff_real *pair =
            (const ff_real *)&contribution[2 * r / FF_LANES_128 * FF_LANES] + 2 * r % FF_LANES_128;
        ff_store_vec128(row[r] + offset, 2,
                        ff_load_vec128(row[r] + offset, 2) + ff_load_vec128(pair, 2));
    }
}

/* Padding and dropped points get -0, which changes no voxel. */
FF_INLINE void ff_load_pushed(const ff_tile *tile, ptrdiff_t channel, ff_soa *values) {
    const ff_slots absent = tile->padding | tile->dropped;
    ff_load_channel(tile, channel, values);
    if (absent) ff_fill_slots(values, 1, absent, -0.0F);
}

FF_INLINE void ff_channel_contributions(int ndim, bool masks, const ff_tile *tile,
                                        const ff_linear_taps *taps, ptrdiff_t channel,
                                        const ff_soa *values,
                                        ff_linear_contributions *contributions) {
    const ff_lookahead *ahead = tile->block->ahead;
    const ff_real *field = (const ff_real *)tile->field + channel * tile->job->field.channel_stride;
    for (ptrdiff_t v = 0, vectors = tile->vectors; v < vectors; v++) {
        if (channel == 0) ff_prefetch_lines(tile->values, ahead->values, v);
        ff_prefetch_linear(field, sizeof *field, &taps[v], ahead->field);
        ff_vector_contributions(ndim, masks, &taps[v], values->vec[v], &contributions[v]);
    }
}

/* Takes the even lanes and then the odd ones, for the reason given at FF_SCATTER_STRIDE. */
FF_INLINE void ff_push_channel(int ndim, const ff_tile *tile, const ff_linear_taps *taps,
                               ptrdiff_t channel, const ff_linear_contributions *contributions,
                               ff_slab slab, bool straddles) {
    const ff_operand *operand = &tile->job->field;
    const ptrdiff_t vectors = tile->vectors, line = operand->stride[ndim - 2];
    ff_real *first = (ff_real *)tile->field + channel * operand->channel_stride;
    ff_real *next = ndim == 3 ? first + operand->stride[0] : first;
    ff_real *const row[4] = {first, first + line, next, next + line};
    for (size_t step = 0; step < FF_LANES; step++) {
        const size_t lane = 2 * step % FF_LANES + 2 * step / FF_LANES;
        const size_t j = lane % FF_LANES_128, s = lane / FF_LANES_128;
        const ptrdiff_t whole = straddles ? 0 : vectors;
        FF_UNROLL
        for (ptrdiff_t v = 0; v < whole; v++)
            ff_add_to_window(ndim, row, taps[v].offset[lane], &contributions[v].vec128[0][j][s]);
        for (ptrdiff_t v = whole; v < vectors; v++)
            ff_add_to_slab(ndim, row, taps[v].offset[lane], &contributions[v].vec128[0][j][s],
                           tile->start[0][v * FF_LANES + lane], slab);
    }
}

static void ff_push_nearest(const ff_tile *tile, const ff_linear_taps *taps, ptrdiff_t channel,
                            const ff_soa *values, ff_slab slab, bool straddles) {
    ff_real *field = (ff_real *)tile->field + channel * tile->job->field.channel_stride;
    for (ptrdiff_t v = 0; v < tile->vectors; v++) {
        const ff_linear_taps *at = &taps[v];
        ff_prefetch_linear(field, sizeof(ff_real), at, tile->block->ahead->field);
        const ff_vec contribution =
            ff_select(at->weight[0][0] != 0, values->vec[v], ff_splat(-0.0F));
        const int whole = straddles ? 0 : FF_LANES;
        const int32_t *plane = &tile->start[0][v * FF_LANES];
        FF_UNROLL
        for (int lane = 0; lane < whole; lane++) field[at->offset[lane]] += contribution[lane];
        for (int lane = whole; lane < FF_LANES; lane++)
            if (plane[lane] >= slab.begin && plane[lane] < slab.end)
                field[at->offset[lane]] += contribution[lane];
    }
}

FF_INLINE void ff_linear_push(int ndim, int order, const ff_tile *tile, const ff_linear_taps *taps,
                              ff_slab slab) {
    const bool is_whole = slab.begin == 0 && slab.end == tile->job->axis[0].size;
    const bool straddles = !is_whole && !ff_all_in_slab(tile, order + 1, slab);
    if (straddles || tile->padding || tile->dropped) {
        ff_count_hits_in_slab(tile, slab);
    } else {
        ff_count_block_hits(tile, ndim, order + 1, NULL);
    }
    for (ptrdiff_t c = 0; c < tile->job->field.channels; c++) {
        ff_soa values;
        ff_linear_contributions contributions[FF_BLOCK_VECTORS];
        ff_load_pushed(tile, c, &values);
        if (order == 0) {
            ff_push_nearest(tile, taps, c, &values, slab, straddles);
            continue;
        }
        if (__builtin_expect(ff_all_finite(values.vec, tile->vectors), 1)) {
            ff_channel_contributions(ndim, false, tile, taps, c, &values, contributions);
        } else {
            ff_channel_contributions(ndim, true, tile, taps, c, &values, contributions);
        }
        ff_push_channel(ndim, tile, taps, c, contributions, slab, straddles);
    }
}

#endif
