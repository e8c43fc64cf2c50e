/* resize: the separable passes, for FF_RESIZE_PLANES rows of axis 0 at once. Axis 0 goes from the
 * input to shared buffer 0, axis 1 from there to buffer 1, and axis 2 from there to registers. */
#ifndef FF_CUDA_RESIZE_PASSES_H
#define FF_CUDA_RESIZE_PASSES_H

#include "tables.h"

enum { PLANES = FF_RESIZE_PLANES, PACKED = 16 / sizeof(ff_real), PACKS = PLANES / PACKED };
enum { PACKED_OFFSETS = 16 / sizeof(ff_index) };

/* To keep long sums accurate, each run of this many taps is summed separately. */
enum { RUN = 32 };

/* Shared memory moves 16 bytes at a time. A buffer has an array for each pack of the planes. */
typedef struct __attribute__((aligned(16))) {
    ff_real at[PACKED];
} real_pack;

typedef struct __attribute__((aligned(16))) {
    ff_index at[PACKED_OFFSETS];
} offset_pack;

typedef struct {
    real_pack pack[PACKS];
} planes;

#define PLANE(values, u) (values).pack[(u) / PACKED].at[(u) % PACKED]

FF_DEVICE planes zero_planes(const ff_resize_args *args) {
    planes zero;
    FF_UNROLL
    for (int u = 0; u < PLANES; u++) PLANE(zero, u) = (ff_real)args->zero;
    return zero;
}

FF_DEVICE planes load_planes(const real_pack *from, int pitch) {
    planes values;
    FF_UNROLL
    for (int p = 0; p < PACKS; p++) values.pack[p] = from[p * pitch];
    return values;
}

FF_DEVICE void add_planes(planes *sum, ff_real weight, planes term) {
    FF_UNROLL
    for (int u = 0; u < PLANES; u++) PLANE(*sum, u) += weight * PLANE(term, u);
}

FF_DEVICE int pitch_of(const ff_resize_args *args, int buffer) {
    return args->line * (buffer ? args->axis[1].rows : args->axis[1].capacity);
}

FF_DEVICE void store_in_buffer(const ff_resize_args *args, int buffer, int item, bool adds,
                               planes sum) {
    real_pack *to = SHARED(real_pack, args->buffer_at[buffer]) + item;
    const int pitch = pitch_of(args, buffer);
    if (adds) add_planes(&sum, 1, load_planes(to, pitch));
    FF_UNROLL
    for (int p = 0; p < PACKS; p++) to[p * pitch] = sum.pack[p];
}

FF_DEVICE int line_of(const ff_resize_args *args, int item) {
    return (int)((uint64_t)(2 * (unsigned)item) * args->line_inverse >> 32);
}

FF_DEVICE planes sum_input(ff_type type, const ff_resize_args *args, ff_index offset, int plane,
                           int taps) {
    const ff_resize_matrix *axis = &args->axis[0];
    const char *from = (const char *)args->in + (int64_t)offset * ff_type_bytes(type);
    FF_HIDE_GLOBAL(from);
    planes sum = zero_planes(args);
    FF_NO_UNROLL
    for (int entry = plane; entry < taps * axis->rows; entry += axis->rows) {
        const planes weight =
            load_planes((const real_pack *)(SHARED(ff_real, axis->weights_at) + entry), 1);
        /* Every offset is valid, so all the loads can be in flight at once. */
        ff_real value[PLANES];
        FF_UNROLL
        for (int u = 0; u < PLANES; u += PACKED_OFFSETS) {
            const offset_pack pack =
                *(const offset_pack *)(SHARED(ff_index, axis->offsets_at) + entry + u);
            FF_UNROLL
            for (int i = 0; i < PACKED_OFFSETS; i++)
                value[u + i] = FF_REAL_BITS == 64 ? ((const ff_real *)from)[pack.at[i]]
                                                  : ff_load_element(type, from, pack.at[i]);
        }
        FF_UNROLL
        for (int u = 0; u < PLANES; u++)
            if (is_read(PLANE(weight, u))) PLANE(sum, u) += PLANE(weight, u) * value[u];
    }
    return sum;
}

/* The tuned variant has a loop for each compact type, for tiles that need no chunks. */
#define SUM_INPUT(unused, type)                                       \
    if (is_whole && FF_TUNED(true, false) && args->in_type == (type)) \
        return sum_input(type, args, offset, plane, taps);

FF_DEVICE planes sum_any_input(bool is_whole, const ff_resize_args *args, ff_index offset,
                               int plane, int taps) {
    if (FF_REAL_BITS == 64 || args->in_type == FF_FLOAT32)
        return sum_input(FF_REAL, args, offset, plane, taps);
    FF_EACH_COMPACT(SUM_INPUT, 0)
    return is_whole && FF_TUNED(true, false) ? zero_planes(args)
                                             : sum_input(args->in_type, args, offset, plane, taps);
}

/* `count` has the size of each axis's chunk. An item is a position of axes 1 and 2, and a channel.
 */
FF_DEVICE void sum_axis_0(bool is_whole, const ff_resize_args *args, int plane, const int *count,
                          bool adds) {
    FF_NO_UNROLL
    for (int item = (int)threadIdx.x; item < count[1] * args->line; item += FF_BLOCK_THREADS) {
        const int y = line_of(args, item), x = item - y * args->line;
        if (x >= count[2] * args->channels) continue;
        const ff_index offset = SHARED(ff_index, args->axis[1].offsets_at)[y] +
                                SHARED(ff_index, args->axis[2].offsets_at)[x];
        store_in_buffer(args, 0, item, adds,
                        sum_any_input(is_whole, args, offset, plane, count[0]));
    }
}

FF_DEVICE planes sum_run(const ff_resize_args *args, int d, const ff_real *weight,
                         const real_pack *from, int step, int taps) {
    planes sum = zero_planes(args);
    FF_NO_UNROLL
    for (; taps > 0; taps--, weight += args->axis[d].rows, from += step) {
        const planes term = load_planes(from, pitch_of(args, d - 1));
        if (is_read(*weight)) add_planes(&sum, *weight, term);
    }
    return sum;
}

/* One row of axis 1 or 2, on a line of the previous buffer whose positions are `step` items apart.
 */
FF_DEVICE planes sum_row(const ff_resize_args *args, int d, int row, int item, int step) {
    const ff_resize_matrix *axis = &args->axis[d];
    const row_slice slice = SHARED(row_slice, axis->slices_at)[row];
    const ff_real *weight = SHARED(ff_real, axis->weights_at) + row;
    const real_pack *from = SHARED(real_pack, args->buffer_at[d - 1]) + item + slice.start * step;
    planes sum = sum_run(args, d, weight, from, step, min(slice.count, RUN));
    FF_NO_UNROLL
    for (int t = RUN; t < slice.count; t += RUN)
        add_planes(&sum, 1,
                   sum_run(args, d, weight + t * axis->rows, from + t * step, step,
                           min(slice.count - t, RUN)));
    return sum;
}

FF_DEVICE void sum_axis_1(const ff_resize_args *args, const int *count, bool adds) {
    FF_NO_UNROLL
    for (int item = (int)threadIdx.x; item < pitch_of(args, 1); item += FF_BLOCK_THREADS) {
        const int row = line_of(args, item), x = item - row * args->line;
        if (x < count[2] * args->channels)
            store_in_buffer(args, 1, item, adds, sum_row(args, 1, row, x, args->line));
    }
}

FF_DEVICE planes sum_axis_2(const ff_resize_args *args, const thread_position *own) {
    return sum_row(args, 2, own->row[2], own->row[1] * args->line + own->channel, args->channels);
}

#endif
