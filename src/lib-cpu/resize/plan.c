#include "plan.h"

#include "lib-cpu/runtime/isa.h"
#include "lib-cpu/runtime/threads.h"
#include "lib/core/indices.h"

/* The bytes in a row of a tile. Long rows stream best, but a thread's scratch holds up to about 90,
 * and the budget should have room for several threads. */
#define LEAST_TILE_BYTES 2048.0
#define MOST_TILE_BYTES 12288.0
#define TILE_ROWS_IN_BUDGET 512
#define MAX_CHANNELS 64

/* Any job may take this much memory, however small its arrays. */
#define LEAST_BUDGET 262144.0

static double elements_of(const ff_resize_job *job, bool of_input) {
    double count = (double)job->loop[0].size * (double)job->loop[1].size;
    for (int d = 0; d < FF_MAX_DIM; d++)
        count *= (double)(of_input ? ff_resize_in_size(job, d) : ff_resize_out_size(job, d));
    return count;
}

static bool has_inner_channels(const ff_resize_job *job) {
    const ff_resize_axis *axis = &job->axis[FF_MAX_DIM - 1];
    const ff_resize_loop *loop = &job->loop[1];
    const bool by_input = elements_of(job, true) > elements_of(job, false);
    const int64_t own = ff_abs(by_input ? loop->in_stride : loop->out_stride);
    const int64_t other = ff_abs(by_input ? axis->in_stride : axis->out_stride);
    return own != 0 && (own < other || other == 0);
}

static void assign_axes(ff_resize_route *route, const ff_resize_job *job) {
    static const ff_resize_loop none = {.size = 1};
    ff_tap_table *const tables[] = {&route->columns, &route->rows, &route->planes};
    int table = 0, loop = 1;
    route->channels = none;
    if (has_inner_channels(job)) {
        if (job->ndim < FF_MAX_DIM && job->loop[1].size >= FF_BAND && !job->copies) {
            ff_taps_describe_loop(tables[table++], &job->loop[loop--]);
        } else {
            route->channels = job->loop[loop--];
        }
    }
    for (int d = 0; d < job->ndim && table < FF_MAX_DIM; d++)
        ff_taps_describe(tables[table++], job, FF_MAX_DIM - 1 - d);
    while (table < FF_MAX_DIM)
        ff_taps_describe_loop(tables[table++], loop >= 0 ? &job->loop[loop--] : &none);
    for (int a = 1; a >= 0; a--) route->loop[a] = loop >= 0 ? job->loop[loop--] : none;
}

/* In multiply-adds, counting two for each element that is stored and more for turning it. */
static double cost_of(ff_resize_method method, const ff_tap_table *planes, const ff_tap_table *rows,
                      const ff_tap_table *columns) {
    const double read_rows = (double)ff_min(rows->in_size, rows->capacity);
    const double banded_in = (double)(ff_ceil_div(rows->in_size, FF_BAND) * FF_BAND);
    const double banded_out = (double)(ff_ceil_div(rows->out_size, FF_BAND) * FF_BAND);
    const double in = (double)columns->in_size, out = (double)columns->out_size;
    const double down =
        (double)(rows->is_identity ? 0 : rows->capacity) + 2.0 * (double)rows->out_size;
    const double along = 3 * in + 1.5 * (double)columns->capacity + 5 * out;
    const double plane = method == FF_ROWS_ONLY    ? down * out
                         : method == FF_ROWS_FIRST ? down * in + banded_out * along
                                                   : banded_in * along + down * out;
    return (double)planes->capacity * in *
               (method == FF_COLUMNS_FIRST ? (double)rows->in_size : read_rows) +
           (double)planes->out_size * plane;
}

/* Returns the cost of the better order. */
static double choose_order(ff_resize_method *method, const ff_tap_table *planes,
                           const ff_tap_table *rows, const ff_tap_table *columns) {
    *method = columns->is_identity ? FF_ROWS_ONLY : FF_ROWS_FIRST;
    const double cost = cost_of(*method, planes, rows, columns);
    const double other = cost_of(FF_COLUMNS_FIRST, planes, rows, columns);
    if (columns->is_identity || cost <= other) return cost;
    *method = FF_COLUMNS_FIRST;
    return other;
}

/* Planes and rows trade places only for a gain that is worth jumping through memory. */
static double choose_method(ff_resize_route *route, const ff_resize_job *job) {
    route->method = FF_BY_COPYING;
    if (job->copies) return 2 * elements_of(job, false);
    ff_resize_method traded = FF_BY_ELEMENTS;
    double cost = choose_order(&route->method, &route->planes, &route->rows, &route->columns);
    const double other = choose_order(&traded, &route->rows, &route->planes, &route->columns);
    if (1.5 * other < cost) {
        FF_SWAP(route->planes, route->rows);
        route->method = traded;
        cost = other;
    }
    return cost * (double)(route->channels.size * route->loop[0].size * route->loop[1].size);
}

static bool is_dense(const ff_resize_route *route, int64_t columns, int64_t column_stride,
                     int64_t channel_stride) {
    return (route->channels.size == 1 || channel_stride == 1) &&
           (columns == 1 ||
            (column_stride == route->channels.size && route->channel_tile == route->channels.size));
}

static void choose_tiles(ff_resize_route *route, const ff_resize_job *job, double budget) {
    ff_tap_table *columns = &route->columns;
    const ff_resize_loop *channels = &route->channels;
    route->channel_tile = channels->size;
    columns->tile = columns->out_size;
    if (!job->copies) {
        route->channel_tile =
            ff_ceil_div(channels->size, ff_ceil_div(channels->size, MAX_CHANNELS));
        const double scale = columns->is_identity ? 1 : columns->axis.scale;
        const double inputs = job->transposes ? 1 / fmax(scale, 0x1p-20) : scale;
        const double bytes =
            fmax(LEAST_TILE_BYTES, fmin(budget / TILE_ROWS_IN_BUDGET, MOST_TILE_BYTES));
        const double room = bytes * 8 / job->real_bits / (double)route->channel_tile;
        const int64_t most = (int64_t)fmax(room / fmax(inputs, 1), 1);
        const int64_t even = ff_ceil_div(columns->out_size, ff_ceil_div(columns->out_size, most));
        columns->tile = most < FF_BAND ? even : ff_ceil_div(even, FF_BAND) * FF_BAND;
        columns->tile = ff_min(columns->tile, columns->out_size);
    }
    route->in_is_dense =
        is_dense(route, columns->in_size, columns->axis.in_stride, channels->in_stride);
    route->out_is_dense =
        is_dense(route, columns->out_size, columns->axis.out_stride, channels->out_stride);
    route->parts = ff_ceil_div(route->rows.out_size, FF_BAND) * route->planes.out_size *
                   ff_ceil_div(columns->out_size, columns->tile) *
                   ff_ceil_div(channels->size, route->channel_tile) * route->loop[0].size *
                   route->loop[1].size;
}

/* An odd number of cache lines, so that the rows of a buffer fall in different sets. */
static int64_t pitch_of(int64_t elements, int real_bits) {
    const int line = 512 / real_bits;
    return (ff_ceil_div(elements, line) | 1) * line;
}

static void lay_out_scratch(ff_resize_route *route, const ff_resize_job *job) {
    const bool turns = route->method != FF_ROWS_ONLY,
               keeps_bands = route->method == FF_COLUMNS_FIRST;
    const bool decodes = !route->in_is_dense || ff_is_compact(job->in_type);
    const int64_t taps = ff_ceil_div(route->rows.capacity, route->rows.out_size);
    const int64_t needed = keeps_bands ? ff_ceil_div(taps, FF_BAND) + 1 : taps;
    for (route->kept = 1; route->kept < ff_min(needed, FF_MAX_KEPT);) route->kept *= 2;

    const int64_t in = ff_taps_widest_window(&route->columns, job) * route->channel_tile;
    const int64_t out = route->columns.tile * route->channel_tile;
    const int64_t sizes[FF_BUFFERS][2] = {
        [FF_DECODED] = {decodes && !route->planes.is_identity ? FF_MAX_SUMMED : 0, in},
        [FF_STAGED] = {turns ? FF_BAND : 0, in},
        [FF_TURNED] = {turns, FF_BAND * (in + route->channel_tile)},
        [FF_KEPT] = {route->kept * (keeps_bands ? FF_BAND : 1), keeps_bands ? out : in},
        [FF_RESULTS] = {route->method == FF_ROWS_FIRST ? FF_BAND : 1, out},
        [FF_SPARE] = {2, ff_max(in, out)}};
    int64_t used = 0;
    for (int b = 0; b < FF_BUFFERS; b++) {
        route->buffer[b].offset = used;
        route->buffer[b].pitch = pitch_of(sizes[b][1], job->real_bits);
        used += sizes[b][0] * route->buffer[b].pitch;
    }
    route->scratch_bytes = used * (job->real_bits / 8);
}

static ff_tap_table *table_of(ff_resize_route *route, int64_t number) {
    return number == 0 ? &route->columns : number == 1 ? &route->rows : &route->planes;
}

static size_t place_tables(ff_resize_route *route, const ff_resize_job *job, char *memory) {
    size_t used = sizeof *route;
    for (int t = 0; t < FF_MAX_DIM; t++)
        used += ff_taps_place(table_of(route, t), job, memory ? memory + used : NULL);
    return used;
}

static void fill_tables(void *state, int64_t begin, int64_t end) {
    const ff_resize_job *job = state;
    for (int64_t t = begin; t < end; t++) ff_taps_fill(table_of(job->tables->at, t), job);
}

/* The taps that the scalar leaf would visit. */
static double taps_by_elements(const ff_resize_route *route) {
    return (double)route->planes.capacity * (double)route->rows.capacity *
           (double)route->columns.capacity *
           (double)(route->channels.size * route->loop[0].size * route->loop[1].size);
}

static void go_by_elements(ff_resize_route *route, const ff_context *ctx,
                           const ff_resize_job *job) {
    route->method = FF_BY_ELEMENTS;
    route->isa_slot = 0;
    route->parts = (int64_t)elements_of(job, false);
    route->threads = ff_threads_for(ctx, 32 * fmax(taps_by_elements(route), (double)route->parts));
    route->scratch_bytes = 0;
}

static bool fits_tables(ff_resize_route *route) {
    bool fits = true;
    for (int t = 0; t < FF_MAX_DIM; t++) {
        const ff_tap_table *table = table_of(route, t);
        fits &= table->source < 0 || ff_max(table->capacity, table->axis.n) < INT32_MAX / 4;
    }
    return fits;
}

/* An array that is nearly all one axis has no room for that axis's table, or for its windows. It
 * goes by elements, unless that would take out of all proportion. */
ff_status ff_resize_find_route(ff_context *ctx, const ff_resize_job *job) {
    const double in = elements_of(job, true), out = elements_of(job, false);
    const double larger =
        fmax(in * ff_type_bytes(job->in_type), out * ff_type_bytes(job->out_type));
    const double budget = fmax(LEAST_BUDGET, larger) - 128; /* for aligning the scratch */
    ff_resize_route first = {.isa_slot = ff_isa_slot()};
    assign_axes(&first, job);
    const double cost = choose_method(&first, job);
    choose_tiles(&first, job, budget);
    const double table_bytes = (double)place_tables(&first, job, NULL);
    const bool may_go_by_elements = taps_by_elements(&first) <= 1024 * fmax(in, out);
    const bool has_tables = first.isa_slot != 0 && fits_tables(&first) &&
                            (table_bytes <= budget || !may_go_by_elements);
    FF_TRY(ff_indices_reserve(job->tables, ctx, has_tables ? (size_t)table_bytes : sizeof first));
    ff_resize_route *route = memcpy(job->tables->at, &first, sizeof first);
    if (has_tables) {
        place_tables(route, job, job->tables->at);
        route->threads = (int)ff_min(ff_threads_for(ctx, cost / 4), route->parts);
        ff_parallel_for(table_bytes > LEAST_BUDGET ? route->threads : 1, FF_MAX_DIM, fill_tables,
                        (void *)job);
        if (job->copies) return FF_OK;
        lay_out_scratch(route, job);
        const double room = (budget - table_bytes) / (double)route->scratch_bytes;
        route->threads = (int)fmax(1, fmin(route->threads, room));
        if (room >= 1 || !may_go_by_elements) return FF_OK;
    }
    go_by_elements(route, ctx, job);
    return FF_OK;
}

void ff_resize_follow_shifts(ff_resize_route *route, const ff_resize_job *job) {
    for (int t = 0; route->method != FF_BY_ELEMENTS && t < FF_MAX_DIM; t++) {
        ff_tap_table *table = table_of(route, t);
        if (table->source < 0 || table->axis.shift == job->axis[table->source].shift) continue;
        table->axis.shift = job->axis[table->source].shift;
        ff_taps_fill(table, job);
    }
}

/* Takes the next digit of a part's number. */
static int64_t next_digit(int64_t *rest, int64_t base) {
    if (base == 1) return 0;
    const int64_t digit = *rest % base;
    *rest /= base;
    return digit;
}

ff_resize_sheet ff_resize_sheet_at(const ff_resize_route *route, int64_t begin, int64_t end) {
    const ff_tap_table *columns = &route->columns;
    const int64_t bands = ff_ceil_div(route->rows.out_size, FF_BAND);
    int64_t rest = begin;
    const int64_t band = next_digit(&rest, bands);
    ff_resize_sheet sheet = {.row = band * FF_BAND, .parts = ff_min(bands - band, end - begin)};
    sheet.end_row = ff_min((band + sheet.parts) * FF_BAND, route->rows.out_size);
    sheet.plane = next_digit(&rest, route->planes.out_size);
    sheet.column = next_digit(&rest, ff_ceil_div(columns->out_size, columns->tile)) * columns->tile;
    sheet.columns = ff_min(columns->tile, columns->out_size - sheet.column);
    const int64_t channel =
        next_digit(&rest, ff_ceil_div(route->channels.size, route->channel_tile)) *
        route->channel_tile;
    sheet.channels = ff_min(route->channel_tile, route->channels.size - channel);
    sheet.in_offset = channel * route->channels.in_stride;
    sheet.out_offset = channel * route->channels.out_stride;
    for (int a = 1; a >= 0; a--) {
        const int64_t item = next_digit(&rest, route->loop[a].size);
        sheet.in_offset += item * route->loop[a].in_stride;
        sheet.out_offset += item * route->loop[a].out_stride;
    }
    return sheet;
}
