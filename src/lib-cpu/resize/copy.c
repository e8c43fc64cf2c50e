/* resize at order 0 within one type: elements are copied bit for bit. */
#include "plan.h"

static int64_t index_of(const ff_tap_table *table, int64_t j) {
    return table->source < 0 ? j : table->list.index[j];
}

/* Strides are in bytes. A constant size makes each memcpy a load and a store. */
FF_INLINE void gather_blocks(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                             const int32_t *index, int64_t count, size_t size) {
#pragma GCC unroll 4
    for (int64_t j = 0; j < count; j++, to += to_stride) {
        if (__builtin_expect(index[j] < 0, 0)) {
            memset(to, 0, size);
        } else {
            memcpy(to, from + index[j] * from_stride, size);
        }
    }
}

FF_INLINE void gather_sized(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                            const int32_t *index, int64_t count, int64_t size) {
    if (to_stride == size && from_stride == size) {
        gather_blocks(to, size, from, size, index, count, size);
    } else {
        gather_blocks(to, to_stride, from, from_stride, index, count, size);
    }
}

#define EACH_BLOCK_SIZE(X) X(1) X(2) X(3) X(4) X(6) X(8) X(12) X(16)

static void gather(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                   const int32_t *index, int64_t count, size_t size) {
#define CASE(n) \
    case n: gather_sized(to, to_stride, from, from_stride, index, count, n); break;
    switch (size) {
        EACH_BLOCK_SIZE(CASE)
    default: gather_blocks(to, to_stride, from, from_stride, index, count, size);
    }
#undef CASE
}

/* `from` is NULL for a row of zeros. Channels that are adjacent on both sides move as one block. */
static void copy_row(const ff_cpu_resize_plan *plan, int64_t bytes, char *to, const char *from) {
    const ff_tap_table *columns = &plan->columns;
    const ff_resize_loop *channels = &plan->channels;
    const int64_t block =
        channels->in_stride == 1 && channels->out_stride == 1 ? channels->size : 1;
    const int64_t to_stride = columns->axis.out_stride * bytes;
    for (int64_t c = 0; c < channels->size; c += block) {
        char *first = to + c * channels->out_stride * bytes;
        if (from)
            gather(first, to_stride, from + c * channels->in_stride * bytes,
                   columns->axis.in_stride * bytes, columns->list.index, columns->out_size,
                   block * bytes);
        for (int64_t j = 0; !from && j < columns->out_size; j++)
            memset(first + j * to_stride, 0, block * bytes);
    }
}

/* Only the start of a row: the hardware prefetcher continues from there. */
static void prefetch_row(const char *row, int64_t bytes) {
    for (int64_t i = 0; i < ff_min(bytes, 1024); i += 64) __builtin_prefetch(row + i);
}

/* An output row that repeats the previous row, or that of the previous plane, is copied from it. */
static void copy_tile(const ff_resize_job *job, const ff_cpu_resize_plan *plan,
                      const ff_plane_tile *tile, bool follows_whole_plane) {
    const ff_tap_table *planes = &plan->planes, *rows = &plan->rows;
    const int64_t bytes = ff_type_bytes(job->in_type), plane = index_of(planes, tile->plane);
    const bool repeats =
        follows_whole_plane && tile->plane > 0 && index_of(planes, tile->plane - 1) == plane;
    const bool keeps_rows = plan->in_is_dense && plan->columns.is_identity;
    for (int64_t r = tile->row; r < tile->end_row; r++) {
        const int64_t row = index_of(rows, r);
        char *to = (char *)job->out + bytes * (tile->out_offset + r * rows->axis.out_stride +
                                               tile->plane * planes->axis.out_stride);
        const char *from = NULL, *same = NULL;
        if (plane >= 0 && row >= 0)
            from = (const char *)job->in + bytes * (tile->in_offset + row * rows->axis.in_stride +
                                                    plane * planes->axis.in_stride);
        const int64_t later = r + 2 < tile->end_row ? index_of(rows, r + 2) : FF_NO_TAP;
        if (from && later >= 0 && !repeats && plan->in_is_dense)
            prefetch_row(from + bytes * (later - row) * rows->axis.in_stride,
                         bytes * plan->columns.in_size * tile->channels);
        if (keeps_rows) same = from;
        if (repeats) same = to - bytes * planes->axis.out_stride;
        if (r > tile->row && index_of(rows, r - 1) == row)
            same = to - bytes * rows->axis.out_stride;
        if (same && plan->out_is_dense) {
            memcpy(to, same, bytes * tile->columns * tile->channels);
        } else {
            copy_row(plan, bytes, to, from);
        }
    }
}

void ff_resize_copy(const ff_resize_job *job, const ff_cpu_resize_plan *plan, void *scratch,
                    int64_t begin, int64_t end) {
    (void)scratch;
    for (bool follows_whole_plane = false; begin < end;) {
        const ff_plane_tile tile = ff_plane_tile_at(plan, begin, end);
        copy_tile(job, plan, &tile, follows_whole_plane);
        follows_whole_plane = tile.row == 0;
        begin += tile.units;
    }
}
