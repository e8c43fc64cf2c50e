#include "plan.h"

#include "lib-cpu/runtime/isa.h"
#include "lib-cpu/runtime/threads.h"
#include "lib/core/indices.h"

FF_CPU_TABLES(resize, FF_RESIZE_VARIANTS);

/* The bytes in a row of a tile. Long rows stream best, but a thread's scratch holds up to about 90
 * of them, and the memory budget should cover several threads. */
#define MIN_TILE_BYTES 2048.0
#define MAX_TILE_BYTES 12288.0
#define TILE_ROWS_IN_BUDGET 512
#define MAX_CHANNELS 64

/* Any job may take this much memory, however small its arrays. */
#define MIN_BUDGET 262144.0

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

static void assign_axes(ff_cpu_resize_plan *plan, const ff_resize_job *job) {
    static const ff_resize_loop none = {.size = 1};
    ff_tap_table *const tables[] = {&plan->columns, &plan->rows, &plan->planes};
    int table = 0, loop = 1;
    plan->channels = none;
    if (has_inner_channels(job)) {
        if (job->ndim < FF_MAX_DIM && job->loop[1].size >= FF_BAND && !job->copies) {
            ff_taps_describe_loop(tables[table++], &job->loop[loop--]);
        } else {
            plan->channels = job->loop[loop--];
        }
    }
    for (int d = 0; d < job->ndim && table < FF_MAX_DIM; d++)
        ff_taps_describe(tables[table++], job, FF_MAX_DIM - 1 - d);
    while (table < FF_MAX_DIM)
        ff_taps_describe_loop(tables[table++], loop >= 0 ? &job->loop[loop--] : &none);
    for (int a = 1; a >= 0; a--) plan->loop[a] = loop >= 0 ? job->loop[loop--] : none;
}

/* In multiply-adds, counting two for each element that is stored and more for transposing it. */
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

/* Chooses whether rows or columns are resampled first, and returns the lower cost. */
static double choose_order(ff_resize_method *method, const ff_tap_table *planes,
                           const ff_tap_table *rows, const ff_tap_table *columns) {
    *method = columns->is_identity ? FF_ROWS_ONLY : FF_ROWS_FIRST;
    const double cost = cost_of(*method, planes, rows, columns);
    const double other = cost_of(FF_COLUMNS_FIRST, planes, rows, columns);
    if (columns->is_identity || cost <= other) return cost;
    *method = FF_COLUMNS_FIRST;
    return other;
}

/* Planes and rows are swapped only if the gain outweighs the worse locality. */
static double choose_method(ff_cpu_resize_plan *plan, const ff_resize_job *job) {
    plan->method = FF_COPY;
    if (job->copies) return 2 * elements_of(job, false);
    ff_resize_method swapped = FF_SCALAR;
    double cost = choose_order(&plan->method, &plan->planes, &plan->rows, &plan->columns);
    const double other = choose_order(&swapped, &plan->rows, &plan->planes, &plan->columns);
    if (1.5 * other < cost) {
        FF_SWAP(plan->planes, plan->rows);
        plan->method = swapped;
        cost = other;
    }
    return cost * (double)(plan->channels.size * plan->loop[0].size * plan->loop[1].size);
}

static bool is_dense(const ff_cpu_resize_plan *plan, int64_t columns, int64_t column_stride,
                     int64_t channel_stride) {
    return (plan->channels.size == 1 || channel_stride == 1) &&
           (columns == 1 ||
            (column_stride == plan->channels.size && plan->channel_tile == plan->channels.size));
}

static void choose_tiles(ff_cpu_resize_plan *plan, const ff_resize_job *job, double budget) {
    ff_tap_table *columns = &plan->columns;
    const ff_resize_loop *channels = &plan->channels;
    plan->channel_tile = channels->size;
    columns->tile = columns->out_size;
    if (!job->copies) {
        plan->channel_tile = ff_ceil_div(channels->size, ff_ceil_div(channels->size, MAX_CHANNELS));
        const double scale = columns->is_identity ? 1 : columns->axis.scale;
        const double inputs = job->transposes ? 1 / fmax(scale, 0x1p-20) : scale;
        const double bytes =
            fmax(MIN_TILE_BYTES, fmin(budget / TILE_ROWS_IN_BUDGET, MAX_TILE_BYTES));
        const double columns_in_row = bytes * 8 / job->real_bits / (double)plan->channel_tile;
        const int64_t most = (int64_t)fmax(columns_in_row / fmax(inputs, 1), 1);
        const int64_t even = ff_ceil_div(columns->out_size, ff_ceil_div(columns->out_size, most));
        columns->tile = most < FF_BAND ? even : ff_ceil_div(even, FF_BAND) * FF_BAND;
        columns->tile = ff_min(columns->tile, columns->out_size);
    }
    plan->in_is_dense =
        is_dense(plan, columns->in_size, columns->axis.in_stride, channels->in_stride);
    plan->out_is_dense =
        is_dense(plan, columns->out_size, columns->axis.out_stride, channels->out_stride);
    plan->units = ff_ceil_div(plan->rows.out_size, FF_BAND) * plan->planes.out_size *
                  ff_ceil_div(columns->out_size, columns->tile) *
                  ff_ceil_div(channels->size, plan->channel_tile) * plan->loop[0].size *
                  plan->loop[1].size;
}

/* An odd number of cache lines, so that the rows of a buffer fall in different sets. */
static int64_t pitch_of(int64_t elements, int real_bits) {
    const int line = 512 / real_bits;
    return (ff_ceil_div(elements, line) | 1) * line;
}

static void lay_out_scratch(ff_cpu_resize_plan *plan, const ff_resize_job *job) {
    const bool transposes_bands = plan->method != FF_ROWS_ONLY,
               caches_bands = plan->method == FF_COLUMNS_FIRST;
    const bool decodes = !plan->in_is_dense || ff_is_compact(job->in_type);
    const int64_t taps = ff_ceil_div(plan->rows.capacity, plan->rows.out_size);
    const int64_t needed = caches_bands ? ff_ceil_div(taps, FF_BAND) + 1 : taps;
    for (plan->cache_size = 1; plan->cache_size < ff_min(needed, FF_MAX_CACHED);)
        plan->cache_size *= 2;

    const int64_t in = ff_taps_widest_window(&plan->columns, job) * plan->channel_tile;
    const int64_t out = plan->columns.tile * plan->channel_tile;
    const int64_t sizes[FF_BUFFERS][2] = {
        [FF_DECODED] = {decodes && !plan->planes.is_identity ? FF_MAX_DECODED : 0, in},
        [FF_STAGED] = {transposes_bands ? FF_BAND : 0, in},
        [FF_TRANSPOSED] = {transposes_bands, FF_BAND * (in + plan->channel_tile)},
        [FF_CACHED] = {plan->cache_size * (caches_bands ? FF_BAND : 1), caches_bands ? out : in},
        [FF_RESULTS] = {plan->method == FF_ROWS_FIRST ? FF_BAND : 1, out},
        [FF_SPARE] = {2, ff_max(in, out)}};
    int64_t used = 0;
    for (int b = 0; b < FF_BUFFERS; b++) {
        plan->buffer[b].offset = used;
        plan->buffer[b].pitch = pitch_of(sizes[b][1], job->real_bits);
        used += sizes[b][0] * plan->buffer[b].pitch;
    }
    plan->scratch_bytes = used * (job->real_bits / 8);
}

static ff_tap_table *table_of(ff_cpu_resize_plan *plan, int64_t number) {
    return number == 0 ? &plan->columns : number == 1 ? &plan->rows : &plan->planes;
}

static size_t place_tables(ff_cpu_resize_plan *plan, const ff_resize_job *job, char *memory) {
    size_t used = sizeof *plan;
    for (int t = 0; t < FF_MAX_DIM; t++)
        used += ff_taps_place(table_of(plan, t), job, memory ? memory + used : NULL);
    return used;
}

static void fill_tables(void *state, int64_t begin, int64_t end) {
    const ff_resize_job *job = state;
    ff_cpu_resize_plan *plan = job->tables->at;
    for (int64_t t = begin; t < end; t++) plan->leaf->fill_taps(table_of(plan, t), job);
}

static const ff_resize_leaf *leaf_of(const ff_resize_job *job, int isa_slot, int ndim) {
    const int variant = ff_variant_slot(job->real_bits, job->fits_32_bits);
    return &ff_resize_tables[isa_slot][variant]->leaves[ff_resize_slot(job, ndim)];
}

/* The ndim of a SIMD leaf counts up to the outermost axis that is resampled. It differs from the
 * job's if channels are the columns, if planes and rows are swapped, or if an axis is unchanged. */
static int resampled_ndim(const ff_cpu_resize_plan *plan) {
    return !plan->planes.is_identity ? 3 : !plan->rows.is_identity ? 2 : 1;
}

/* The taps that the scalar leaf would visit. */
static double scalar_taps(const ff_cpu_resize_plan *plan) {
    return (double)plan->planes.capacity * (double)plan->rows.capacity *
           (double)plan->columns.capacity *
           (double)(plan->channels.size * plan->loop[0].size * plan->loop[1].size);
}

static void use_scalar_leaf(ff_cpu_resize_plan *plan, const ff_context *ctx,
                            const ff_resize_job *job) {
    plan->method = FF_SCALAR;
    plan->leaf = leaf_of(job, 0, job->ndim);
    plan->units = (int64_t)elements_of(job, false);
    plan->threads = ff_threads_for(ctx, 32 * fmax(scalar_taps(plan), (double)plan->units));
    plan->scratch_bytes = 0;
}

static bool fits_tables(ff_cpu_resize_plan *plan) {
    bool fits = true;
    for (int t = 0; t < FF_MAX_DIM; t++) {
        const ff_tap_table *table = table_of(plan, t);
        fits &= table->source < 0 || ff_max(table->capacity, table->axis.n) < INT32_MAX / 4;
    }
    return fits;
}

/* If one axis is nearly the whole array, its tap table or its windows exceed the memory budget.
 * The job then takes the scalar leaf, unless that would visit over 1024 taps an element. */
ff_status ff_cpu_resize_make_plan(ff_context *ctx, const ff_resize_job *job) {
    const double in = elements_of(job, true), out = elements_of(job, false);
    const double larger =
        fmax(in * ff_type_bytes(job->in_type), out * ff_type_bytes(job->out_type));
    const double budget = fmax(MIN_BUDGET, larger) - 128; /* for aligning the scratch */
    const int isa_slot = ff_isa_slot();
    ff_cpu_resize_plan draft = {0};
    assign_axes(&draft, job);
    const double cost = choose_method(&draft, job);
    choose_tiles(&draft, job, budget);
    const double table_bytes = (double)place_tables(&draft, job, NULL);
    const bool scalar_is_affordable = scalar_taps(&draft) <= 1024 * fmax(in, out);
    const bool has_tables =
        isa_slot != 0 && fits_tables(&draft) && (table_bytes <= budget || !scalar_is_affordable);
    FF_TRY(ff_indices_reserve(job->tables, ctx, has_tables ? (size_t)table_bytes : sizeof draft));
    ff_cpu_resize_plan *plan = memcpy(job->tables->at, &draft, sizeof draft);
    if (has_tables) {
        plan->leaf = leaf_of(job, isa_slot, resampled_ndim(plan));
        place_tables(plan, job, job->tables->at);
        plan->threads = (int)ff_min(ff_threads_for(ctx, cost / 4), plan->units);
        ff_parallel_for(table_bytes > MIN_BUDGET ? plan->threads : 1, FF_MAX_DIM, fill_tables,
                        (void *)job);
        if (job->copies) return FF_OK;
        lay_out_scratch(plan, job);
        const double affordable_threads = (budget - table_bytes) / (double)plan->scratch_bytes;
        plan->threads = (int)fmax(1, fmin(plan->threads, affordable_threads));
        if (affordable_threads >= 1 || !scalar_is_affordable) return FF_OK;
    }
    use_scalar_leaf(plan, ctx, job);
    return FF_OK;
}

void ff_resize_update_shifts(ff_cpu_resize_plan *plan, const ff_resize_job *job) {
    for (int t = 0; plan->method != FF_SCALAR && t < FF_MAX_DIM; t++) {
        ff_tap_table *table = table_of(plan, t);
        if (table->source < 0 || table->axis.shift == job->axis[table->source].shift) continue;
        table->axis.shift = job->axis[table->source].shift;
        plan->leaf->fill_taps(table, job);
    }
}

/* Takes the next digit of a unit's number. */
static int64_t next_digit(int64_t *rest, int64_t base) {
    if (base == 1) return 0;
    const int64_t digit = *rest % base;
    *rest /= base;
    return digit;
}

ff_plane_tile ff_plane_tile_at(const ff_cpu_resize_plan *plan, int64_t begin, int64_t end) {
    const ff_tap_table *columns = &plan->columns;
    const int64_t bands = ff_ceil_div(plan->rows.out_size, FF_BAND);
    int64_t rest = begin;
    const int64_t band = next_digit(&rest, bands);
    ff_plane_tile tile = {.row = band * FF_BAND, .units = ff_min(bands - band, end - begin)};
    tile.end_row = ff_min((band + tile.units) * FF_BAND, plan->rows.out_size);
    tile.plane = next_digit(&rest, plan->planes.out_size);
    tile.column = next_digit(&rest, ff_ceil_div(columns->out_size, columns->tile)) * columns->tile;
    tile.columns = ff_min(columns->tile, columns->out_size - tile.column);
    const int64_t channel =
        next_digit(&rest, ff_ceil_div(plan->channels.size, plan->channel_tile)) *
        plan->channel_tile;
    tile.channels = ff_min(plan->channel_tile, plan->channels.size - channel);
    tile.in_offset = channel * plan->channels.in_stride;
    tile.out_offset = channel * plan->channels.out_stride;
    for (int a = 1; a >= 0; a--) {
        const int64_t item = next_digit(&rest, plan->loop[a].size);
        tile.in_offset += item * plan->loop[a].in_stride;
        tile.out_offset += item * plan->loop[a].out_stride;
    }
    return tile;
}
