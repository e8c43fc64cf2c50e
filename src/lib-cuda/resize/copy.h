/* resize: one tile at order 0 within one type, where elements are copied bit for bit. */
#ifndef FF_CUDA_RESIZE_COPY_H
#define FF_CUDA_RESIZE_COPY_H

#include "passes.h"

/* The only tap of a row. It is stored in the place of the row's window. */
typedef struct {
    ff_index offset, is_stored;
} copied_tap;

FF_DEVICE void copy_line(const ff_resize_args *args, int bytes, const tile_origin *tile,
                         const thread_position *own) {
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

FF_DEVICE void copy_tile(ff_leaf leaf, const ff_resize_args *args, const tile_origin *tile) {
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
            source = source_of(leaf, axis, window_of_sample(leaf, map, row).first);
        const copied_tap tap = {source.index * (ff_index)map->in_stride, source.sign};
        SHARED(copied_tap, axis->windows_at)[r] = tap;
    }
    __syncthreads();
    const thread_position own = locate_thread(args, tile);
    if (!own.exists) return;
    FF_UNROLL
    for (int shift = FF_REAL_BITS == 64 ? 3 : 0; shift <= 3; shift++)
        if (ff_type_bytes(args->in_type) == 1 << shift) copy_line(args, 1 << shift, tile, &own);
}

#endif
