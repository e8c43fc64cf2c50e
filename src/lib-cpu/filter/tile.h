/* filter: one thread's state in a sweep, and how it reads and writes the rows of its tile. */
#ifndef FF_CPU_FILTER_TILE_H
#define FF_CPU_FILTER_TILE_H

#include "lib-cpu/simd/convert.h"
#include "pass.h"
#include "ring.h"

/* The rows of an array. Strides are in bytes. */
typedef struct {
    char *at; /* plane 0, row 0 and column 0 of the tile's item and channels */
    ptrdiff_t element, stride[FF_MAX_DIM];
    ff_row_layout layout;
} array_rows;

typedef struct {
    const ff_filter_sweep *sweep;
    pass pass[FF_MAX_DIM];
    ring ring[FF_COLUMNS];
    comb_scratch comb;
    array_rows in, out;

    /* A tile is a segment of columns, and some channels, of one item. */
    ptrdiff_t channels;
    ff_span columns, window;
    ff_span loaded;                 /* the part of that window that is read from the input */
    ptrdiff_t margin;               /* the reals before that part in a padded row: whole vectors */
    ptrdiff_t width;                /* of a row of results */
    bool reads_reals, writes_reals; /* a pass can use the rows of the input, or of the output */
    bool reads_across;              /* adjacent rows of the input are adjacent reals */
} worker;

static void *buffer(const ff_filter_sweep *s, void *scratch, int which) {
    return (char *)scratch + s->buffer[which].offset;
}

static row_set buffer_rows(const ff_filter_sweep *s, void *scratch, int which) {
    return (row_set){buffer(s, scratch, which), s->buffer[which].pitch, 0};
}

static void start_worker(worker *w, const ff_filter_sweep *s, void *scratch) {
    w->sweep = s;
    w->in.element = ff_type_bytes(s->in_type);
    w->out.element = ff_type_bytes(s->out_type);
    for (int a = FF_COLUMNS; a >= 0; a--) {
        const ff_filter_axis *axis = &s->cut[a].axis;
        w->in.stride[a] = axis->in_stride * w->in.element;
        w->out.stride[a] = axis->out_stride * w->out.element;
        /* The pass across rows halves the samples that the one along them adds in pairs. */
        const ff_real gain = a == FF_ROWS && w->pass[FF_COLUMNS].terms.parity ? 0.5F : 1;
        w->pass[a] = pass_make(axis, gain, buffer(s, scratch, FF_TERMS + a),
                               buffer_rows(s, scratch, FF_RESULTS + a));
        if (a == FF_COLUMNS) continue;
        w->ring[a] = ring_make(axis, buffer_rows(s, scratch, FF_RING + a),
                               s->buffer[FF_RING + a].count, buffer(s, scratch, FF_POINTERS + a));
    }
    w->comb = (comb_scratch){buffer_rows(s, scratch, FF_PARTIALS),
                             buffer(s, scratch, FF_POINTERS + FF_COLUMNS)};
}

static ff_row_layout layout_of(ff_type type, ptrdiff_t channels, ptrdiff_t channel_stride,
                               ptrdiff_t column_stride) {
    const bool is_dense = (channels == 1 || channel_stride == 1) && column_stride == channels;
    return (ff_row_layout){type, is_dense, channels, channel_stride, column_stride, 0};
}

/* Whether the input rows of a group would overflow one set of L1. */
static bool rows_conflict(const worker *w) {
    const pass *p = &w->pass[FF_ROWS];
    const ptrdiff_t stride = w->in.stride[FF_ROWS] | L1_WAY_BYTES, alignment = stride & -stride;
    return !p->has_prefix_sums &&
           (p->axis->count + FF_FILTER_GROUP) * alignment > 12 * L1_WAY_BYTES;
}

static void start_tile(worker *w, int64_t number) {
    const ff_filter_sweep *s = w->sweep;
    const ff_segments *cut = &s->cut[FF_COLUMNS];
    w->columns = ff_segment(cut, number % cut->count);
    number /= cut->count;
    const int64_t tiles = ff_ceil_div(s->channels.size, s->channel_tile);
    const int64_t channel = number % tiles * s->channel_tile;
    number /= tiles;
    int64_t in = channel * s->channels.in_stride, out = channel * s->channels.out_stride;
    for (int a = s->loops - 1; a >= 0; number /= s->loop[a--].size) {
        in += number % s->loop[a].size * s->loop[a].in_stride;
        out += number % s->loop[a].size * s->loop[a].out_stride;
    }
    w->channels = ff_min(s->channel_tile, s->channels.size - channel);
    w->in.at = (char *)s->in + in * w->in.element;
    w->out.at = (char *)s->out + out * w->out.element;
    w->in.layout = layout_of(s->in_type, w->channels, s->channels.in_stride, cut->axis.in_stride);
    w->out.layout =
        layout_of(s->out_type, w->channels, s->channels.out_stride, cut->axis.out_stride);

    /* A window holds the images of its own ends, unless it wraps around to another tile. */
    w->window = w->loaded = window_of(&w->pass[FF_COLUMNS], w->columns);
    if (cut->count == 1 || cut->axis.bound != FF_BOUND_DFT)
        w->loaded = (ff_span){ff_max(w->window.begin, 0), ff_min(w->window.end, cut->axis.n)};
    w->margin = whole_vectors((w->loaded.begin - w->window.begin) * w->channels);
    w->width = (w->columns.end - w->columns.begin) * w->channels;
    const bool has_vectors = s->in_type == FF_REAL && w->width >= FF_LANES &&
                             w->loaded.begin >= 0 && w->loaded.end <= cut->axis.n;
    w->reads_reals = has_vectors && w->in.layout.is_dense && s->in != s->out && !rows_conflict(w);
    w->reads_across = has_vectors && w->channels == 1 && s->cut[FF_ROWS].axis.in_stride == 1;
    w->writes_reals = ff_is_dense_real(&w->out.layout) && w->width >= FF_LANES;
}

FF_INLINE char *element_at(const array_rows *array, int64_t plane, int64_t row, int64_t column) {
    return array->at + (plane * array->stride[FF_PLANES] + row * array->stride[FF_ROWS] +
                        column * array->stride[FF_COLUMNS]);
}

/* If the worker `reads_reals`. */
FF_INLINE const ff_real *input_row(const worker *w, int64_t plane, int64_t row) {
    return (const ff_real *)element_at(&w->in, plane, row, w->loaded.begin);
}

FF_INLINE bool is_flipped(const ff_row_layout *layout) {
    return layout->channels == 1 && layout->column_stride == -1;
}

/* The rows from this one on, which step along an axis. They need not exist. */
FF_INLINE upcoming upcoming_at(const array_rows *array, int64_t plane, int64_t row, int64_t column,
                               int axis) {
    const int direction = array->layout.is_dense ? 1 : is_flipped(&array->layout) ? -1 : 0;
    if (direction == 0) return (upcoming){array->at, 0, 0};
    return (upcoming){element_at(array, plane, row, column), array->stride[axis],
                      direction * array->element};
}

/* A flipped row is read as a dense one, from its last column, and then reversed. */
static void load_flipped_row(const worker *w, ff_real *to, const char *last, ptrdiff_t count) {
    ff_read_row(to, last, &(ff_row_layout){w->in.layout.type, true, 1, 1, 1, 0}, count);
    ff_real *end = to + count;
    for (; end - to >= 2 * FF_LANES_128; to += FF_LANES_128) {
        end -= FF_LANES_128;
        const ff_vec128 low = ff_load_vec128(to, FF_LANES_128),
                        high = ff_load_vec128(end, FF_LANES_128);
        ff_store_vec128(to, FF_LANES_128, reversed(high));
        ff_store_vec128(end, FF_LANES_128, reversed(low));
    }
    for (end--; to < end; to++, end--) FF_SWAP(*to, *end);
}

static void load_row(const worker *w, ff_real *to, int64_t plane, int64_t row) {
    const int64_t n = w->pass[FF_COLUMNS].axis->n;
    for (int64_t k = w->loaded.begin, count = 0; k < w->loaded.end; k += count) {
        const int64_t column = k < 0 ? k + n : k < n ? k : k - n;
        count = ff_min(w->loaded.end - k, n - column);
        if (is_flipped(&w->in.layout)) {
            load_flipped_row(w, to, element_at(&w->in, plane, row, column + count - 1), count);
        } else {
            ff_read_row(to, element_at(&w->in, plane, row, column), &w->in.layout, count);
        }
        to += count * w->channels;
    }
}

/* How many rows load_rows can read at once, of those from `row` up to `end`. */
FF_INLINE int rows_at_once(const worker *w, int64_t row, int64_t end) {
    const bool is_inside = row >= 0 && row + FF_LANES_128 <= ff_min(end, w->pass[FF_ROWS].axis->n);
    return w->reads_across && is_inside ? FF_LANES_128 : 1;
}

static void load_rows(const worker *w, ff_real *const *to, int64_t plane, int64_t row, int count) {
    if (count == 1) return load_row(w, *to, plane, row);
    const ptrdiff_t length = w->loaded.end - w->loaded.begin;
    ff_index offset[FF_LANES];
    for (int lane = 0; lane < FF_LANES; lane++) offset[lane] = lane * w->in.layout.column_stride;
    for (ptrdiff_t next = 0; next < length; next += FF_LANES) {
        const ptrdiff_t x = ff_min(next, length - FF_LANES);
        ff_vec v[FF_LANES_128];
        ff_load_across((const ff_real *)element_at(&w->in, plane, row, w->loaded.begin + x), offset,
                       FF_LANES_128, v);
        FF_UNROLL
        for (int i = 0; i < FF_LANES_128; i++) ff_store(to[i] + x, v[i]);
    }
}

/* Rows of the output that step along an axis. `at` is NULL if a pass cannot write to them. */
FF_INLINE row_set output_rows(const worker *w, int64_t plane, int64_t row, int axis) {
    if (!w->writes_reals) return (row_set){NULL, 0, w->width};
    return (row_set){(ff_real *)element_at(&w->out, plane, row, w->columns.begin),
                     w->pass[axis].axis->out_stride, w->width};
}

static void store_rows(const worker *w, int64_t plane, int64_t row, int axis, row_set from,
                       ptrdiff_t count) {
    char *to = element_at(&w->out, plane, row, w->columns.begin);
    for (ptrdiff_t j = 0; j < count; j++)
        ff_write_row(to + j * w->out.stride[axis], from.at + j * from.pitch, &w->out.layout,
                     w->columns.end - w->columns.begin, FF_MODE_SET);
}

#endif
