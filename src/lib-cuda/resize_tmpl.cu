/* resize: the kernels. A block fills the tables of a tile, and steps through it along axis 0. */
#include "resize_stages.h"

FF_DEVICE void store_compact(const ff_resize_args *args, ff_type type, ff_index out, int count,
                             const planes *sum) {
    FF_UNROLL
    for (int u = 0; u < PLANES; u++)
        if (u < count)
            ff_store_element(type, args->out, out + u * (ff_index)args->axis[0].map.out_stride,
                             (float)PLANE(*sum, u));
}

#define STORE_COMPACT(sum, type) \
    case type: store_compact(args, type, out, count, sum); break;

FF_DEVICE void store(const ff_resize_args *args, ff_index out, int count, planes sum) {
    if (FF_REAL_BITS == 32 && args->out_type != FF_FLOAT32) {
        switch (args->out_type) {
        default: FF_EACH_COMPACT(STORE_COMPACT, &sum)
        }
        return;
    }
    ff_real *to = (ff_real *)args->out + out;
    FF_HIDE_GLOBAL(to);
    const ff_index step = (ff_index)args->axis[0].map.out_stride;
    if (args->mode != FF_MODE_SET) {
        const ff_real sign = args->mode == FF_MODE_ADD ? 1 : -1;
        FF_UNROLL
        for (int u = 0; u < PLANES; u++)
            if (u < count) PLANE(sum, u) = to[u * step] + sign * PLANE(sum, u);
    }
    FF_UNROLL
    for (int u = 0; u < PLANES; u++)
        if (u < count) to[u * step] = PLANE(sum, u);
}

/* The usual tile, whose tables hold it whole. */
FF_DEVICE void sum_whole(const ff_resize_args *args, const tile_place *tile, const int *count) {
    const thread_place own = place_thread(args, tile);
    const int rows = planes_of(args, tile);
    FF_NO_UNROLL
    for (int plane = 0; plane < rows; plane += PLANES) {
        sum_axis_0(args, plane, count, false);
        __syncthreads();
        if (!args->skips_axis_1) {
            sum_axis_1(args, count, false);
            __syncthreads();
        }
        if (own.exists)
            store(args, own.out + plane * (ff_index)args->axis[0].map.out_stride, rows - plane,
                  sum_axis_2(args, &own));
        if (args->skips_axis_1) __syncthreads();
    }
}

/* Counts through the chunks of all axes, axis 0 fastest. Each stage is used once it is complete. */
FF_DEVICE planes sum_chunks(const ff_resize_args *args, const tile_place *tile,
                            const thread_place *own, int plane) {
    planes sum = zero_planes(args);
    ff_index done[FF_MAX_DIM] = {0};
    for (int stale = 7;;) {
        int count[FF_MAX_DIM];
        bool is_last[FF_MAX_DIM];
        FF_UNROLL
        for (int d = 0; d < FF_MAX_DIM; d++)
            count[d] = chunk_after(args, d, done[d], &is_last[d]).count;
        fill_tables(args, tile, stale, done);
        sum_axis_0(args, plane, count, done[0] > 0);
        __syncthreads();
        if (is_last[0] && !args->skips_axis_1) sum_axis_1(args, count, done[1] > 0);
        __syncthreads();
        if (is_last[0] && is_last[1] && own->exists) add_planes(&sum, 1, sum_axis_2(args, own));
        bool carries = true;
        stale = 0;
        FF_UNROLL
        for (int d = 0; d < FF_MAX_DIM; d++) {
            if (!carries) continue;
            stale |= (done[d] > 0 || !is_last[d]) << d;
            done[d] = is_last[d] ? 0 : done[d] + count[d];
            carries = is_last[d];
        }
        if (carries) return sum;
    }
}

FF_DEVICE void resample_tile(const ff_resize_args *args, const tile_place *tile) {
    find_windows(args, tile);
    const ff_index start[FF_MAX_DIM] = {0};
    int count[FF_MAX_DIM];
    bool is_whole[FF_MAX_DIM];
    FF_UNROLL
    for (int d = 0; d < FF_MAX_DIM; d++) count[d] = chunk_after(args, d, 0, &is_whole[d]).count;
    if (is_whole[0] && is_whole[1] && is_whole[2]) {
        fill_tables(args, tile, 7, start);
        sum_whole(args, tile, count);
        return;
    }
    const thread_place own = place_thread(args, tile);
    const int rows = planes_of(args, tile);
    FF_NO_UNROLL
    for (int plane = 0; plane < rows; plane += PLANES) {
        const planes sum = sum_chunks(args, tile, &own, plane);
        if (own.exists)
            store(args, own.out + plane * (ff_index)args->axis[0].map.out_stride, rows - plane,
                  sum);
    }
}

/* A copy's one tap in a row, which takes the place of its window. */
typedef struct {
    ff_index offset, is_stored;
} copied_tap;

FF_DEVICE void copy_line(const ff_resize_args *args, int bytes, const tile_place *tile,
                         const thread_place *own) {
    const copied_tap *taps = SHARED(copied_tap, args->axis[0].windows_at);
    const copied_tap y = SHARED(copied_tap, args->axis[1].windows_at)[own->row[1]];
    const copied_tap x = SHARED(copied_tap, args->axis[2].windows_at)[own->row[2]];
    const ff_index in = tile->in + y.offset + x.offset +
                        (tile->channel + own->channel) * (ff_index)args->inner.in_stride;
    const ff_index step = (ff_index)args->axis[0].map.out_stride;
    const int rows = planes_of(args, tile);
    FF_NO_UNROLL
    for (int plane = 0; plane < rows; plane += PLANES) {
        uint64_t bits[PLANES];
        FF_UNROLL
        for (int u = 0; u < PLANES; u++) {
            const copied_tap z = taps[plane + u];
            const bool is_stored = z.is_stored & y.is_stored & x.is_stored;
            bits[u] = is_stored ? ff_load_bits(args->in, bytes, in + z.offset) : 0;
        }
        FF_UNROLL
        for (int u = 0; u < PLANES; u++)
            if (plane + u < rows)
                ff_store_bits(args->out, bytes, own->out + (plane + u) * step, bits[u]);
    }
}

FF_DEVICE void copy_tile(const ff_resize_args *args, const tile_place *tile) {
    __syncthreads();
    FF_NO_UNROLL
    for (int d = 0; d < FF_MAX_DIM; d++) {
        const ff_resize_matrix *axis = &args->axis[d];
        const ff_resize_axis *map = &axis->map;
        const int r = first_entry(d);
        if (r >= axis->rows) continue;
        const ff_index row = OF_AXIS(tile->row, d) + r;
        ff_folded source = {0, 0};
        if (row < axis->size)
            source = source_of(axis, ff_resize_window_of(map, 0, map->bound, row).first);
        const copied_tap tap = {source.index * (ff_index)map->in_stride, source.sign};
        SHARED(copied_tap, axis->windows_at)[r] = tap;
    }
    __syncthreads();
    const thread_place own = place_thread(args, tile);
    if (!own.exists) return;
    FF_UNROLL
    for (int shift = FF_REAL_BITS == 64 ? 3 : 0; shift <= 3; shift++)
        if (ff_type_bytes(args->in_type) == 1 << shift) copy_line(args, 1 << shift, tile, &own);
}

FF_DEVICE void take_tiles(bool copies, const ff_resize_args *args) {
    for (ff_unsigned number = blockIdx.x; number < (ff_unsigned)args->tiles; number += gridDim.x) {
        const tile_place tile = place_tile(args, number);
        if (copies) {
            copy_tile(args, &tile);
        } else {
            resample_tile(args, &tile);
        }
    }
}

/* A row of the grid takes an axis, and a warp takes a sample. */
FF_DEVICE void find_totals(const ff_resize_matrix *axis) {
    enum { WARPS = FF_BLOCK_THREADS / FF_WARP_THREADS };
    const ff_resize_axis *map = &axis->map;
    if (!axis->totals) return;
    const int lane = (int)(threadIdx.x % FF_WARP_THREADS);
    for (ff_index j = (ff_index)(blockIdx.x * WARPS + threadIdx.x / FF_WARP_THREADS); j < map->m;
         j += (ff_index)(gridDim.x * WARPS)) {
        const ff_resize_window w = ff_resize_window_of(map, map->order, map->bound, j);
        double total = 0;
        FF_NO_UNROLL
        for (ff_index k = w.first + lane; k <= w.last; k += FF_WARP_THREADS)
            total += ff_resize_weight(map, map->order, &w, k);
        for (int by = FF_WARP_THREADS / 2; by > 0; by /= 2)
            total += __shfl_down_sync(~0U, total, by);
        if (lane == 0) ((ff_real *)axis->totals)[j] = (ff_real)total;
    }
}

FF_KERNEL(FF_CUDA_NAME(resample), FF_TUNED(4, 2), ff_resize_args, take_tiles(false, args))
FF_KERNEL(FF_CUDA_NAME(copy), 4, ff_resize_args, take_tiles(true, args))
FF_KERNEL(FF_CUDA_NAME(total), 4, ff_resize_args, find_totals(&args->axis[blockIdx.y]))

/* Orders and boundaries only fill the tables, so all leaves share their kernels. */
#define ENTRY(name) (ff_kernel) FF_CUDA_NAME(name)
#define SLOT(ndim, order, bound) {ENTRY(resample), ENTRY(copy), ENTRY(total)},
const ff_resize_leaf FF_CUDA_NAME(ff_resize_leaves)[] = {FF_RESIZE_LEAVES(SLOT)};
