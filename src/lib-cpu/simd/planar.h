/* Copying a run of voxels, with any strides, to and from planar rows: one dense row a channel. */
#ifndef FF_CPU_SIMD_PLANAR_H
#define FF_CPU_SIMD_PLANAR_H

#include "kernels/common/operand.h"
#include "transpose.h"

/* Channel c starts at at + c * pitch. Rows are aligned, and padded to whole vectors. */
typedef struct {
    ff_real *at;
    ptrdiff_t pitch;
} ff_planar;

FF_INLINE ff_vec *ff_planar_row(ff_planar rows, ptrdiff_t channel) {
    return (ff_vec *)(rows.at + channel * rows.pitch);
}

typedef struct {
    ff_real *first;
    ptrdiff_t length, step, channels, channel_stride;
    ptrdiff_t ahead; /* in bytes: what to prefetch along the way */
} ff_run;

FF_INLINE ptrdiff_t ff_vectors_in(ptrdiff_t length) {
    return (length + FF_LANES - 1) / FF_LANES;
}

/* The last vector of a run overlaps the one before it, rather than reach past the end. */
FF_INLINE ptrdiff_t ff_vector_start(ptrdiff_t i, ptrdiff_t length) {
    return ff_min(i, length - FF_LANES);
}

/* Voxels of `count` channels with no gap. */
FF_INLINE void ff_copy_packed(bool store, int count, ff_run run, ff_planar rows) {
    for (ptrdiff_t next = 0; next < run.length; next += FF_LANES) {
        const ptrdiff_t i = ff_vector_start(next, run.length);
        ff_real *voxels = run.first + i * count;
        ff_vec x[3];
        FF_UNROLL
        for (int line = 0; line < count * FF_VECTOR_BYTES; line += 64)
            ff_prefetch(voxels, run.ahead + line);
        if (!store) ff_load_interleaved(voxels, count, x);
        FF_UNROLL
        for (int c = 0; c < count; c++) {
            if (store) x[c] = ff_load(rows.at + c * rows.pitch + i);
            if (!store) ff_store(rows.at + c * rows.pitch + i, x[c]);
        }
        if (store) ff_store_interleaved(voxels, count, x);
    }
}

/* Adjacent channels that fill a vec128 or more. The last vec128 overlaps, as the last vector does.
 */
FF_INLINE void ff_copy_vec128s(bool store, ff_run run, ff_planar rows) {
    ff_index offset[FF_LANES];
    for (int lane = 0; lane < FF_LANES; lane++) offset[lane] = (ff_index)(lane * run.step);
    const ptrdiff_t span = ff_min(run.step, 16) * FF_VECTOR_BYTES;
    for (ptrdiff_t next = 0; next < run.length; next += FF_LANES) {
        const ptrdiff_t i = ff_vector_start(next, run.length);
        ff_real *voxels = run.first + i * run.step;
        for (ptrdiff_t line = 0; line < span; line += 64) ff_prefetch(voxels, run.ahead + line);
        for (ptrdiff_t first = 0; first < run.channels; first += FF_LANES_128) {
            const ptrdiff_t c = ff_min(first, run.channels - FF_LANES_128);
            ff_vec x[FF_LANES_128];
            if (!store) ff_load_across(voxels + c, offset, FF_LANES_128, x);
            FF_UNROLL
            for (int e = 0; e < FF_LANES_128; e++) {
                if (store) x[e] = ff_load(rows.at + (c + e) * rows.pitch + i);
                if (!store) ff_store(rows.at + (c + e) * rows.pitch + i, x[e]);
            }
            if (store) ff_store_across(voxels + c, offset, FF_LANES_128, x);
        }
    }
}

FF_INLINE void ff_copy_run(bool store, ff_run run, ff_planar rows) {
    const bool has_vectors = run.length >= FF_LANES;
    const ptrdiff_t adjacent = has_vectors && run.channel_stride == 1 ? run.channels : 0;
    if (adjacent == 3 && run.step == 3) {
        ff_copy_packed(store, 3, run, rows);
    } else if (adjacent == 2 && run.step == 2) {
        ff_copy_packed(store, 2, run, rows);
    } else if (adjacent >= FF_LANES_128) {
        ff_copy_vec128s(store, run, rows);
    } else {
        for (ptrdiff_t c = 0; c < run.channels; c++) {
            ff_run one = run;
            one.first += c * run.channel_stride;
            ff_real *row = rows.at + c * rows.pitch;
            if (has_vectors && run.step == 1) {
                ff_copy_packed(store, 1, one, (ff_planar){row, 0});
                continue;
            }
            for (ptrdiff_t i = 0; i < run.length; i++)
                *(store ? &one.first[i * run.step] : &row[i]) =
                    store ? row[i] : one.first[i * run.step];
        }
    }
}

/* The rest of the last vector becomes 0, so that no stale subnormal slows the arithmetic. */
static void ff_load_run(const ff_run *run, ff_planar rows) {
    for (ptrdiff_t c = 0; run->length % FF_LANES != 0 && c < run->channels; c++)
        ff_store(rows.at + c * rows.pitch + run->length / FF_LANES * FF_LANES, ff_splat(0));
    ff_copy_run(false, *run, rows);
}

/* `spare` has as many rows. Unless the mode is set, both are overwritten. */
static void ff_store_run(const ff_run *run, ff_planar rows, int mode, ff_planar spare) {
    if (mode != FF_MODE_SET) ff_load_run(run, spare);
    for (ptrdiff_t c = 0; mode != FF_MODE_SET && c < run->channels; c++) {
        ff_vec *row = ff_planar_row(rows, c), *old = ff_planar_row(spare, c);
        for (ptrdiff_t v = 0; v < ff_vectors_in(run->length); v++)
            row[v] = ff_lanes_combine(mode, old[v], row[v]);
    }
    ff_copy_run(true, *run, rows);
}

#endif
