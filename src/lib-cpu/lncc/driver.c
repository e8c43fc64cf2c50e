/* LNCC on the CPU: plans chunks and tiles, and runs each stage on a few items at a time. */
#include "lib-cpu/runtime/isa.h"
#include "lib-cpu/runtime/threads.h"
#include "plan.h"

FF_CPU_TABLES(lncc, FF_LNCC_CPU_VARIANTS);

enum {
    CHUNK_VOXELS = 1 << 14,
    ROUND_VOXELS = 1 << 18, /* for each thread: few enough to stay in cache between the stages */
    ROUND_IMAGES = 1 << 10, /* likewise, which bounds the workspace */
    WIDEST_VECTOR = 16,
    MIN_CELL_PLANES = 4,
    MAX_CELLS_ALONG_0 = 256
};

static int64_t product_of(const int64_t counts[3]) {
    return counts[0] * counts[1] * counts[2];
}

/* Into at most this many tiles. */
static void cut_axis(ff_lncc_plan *p, int d, int64_t tiles) {
    const int64_t size = p->job.pair.size[d], step = d == 2 ? WIDEST_VECTOR : p->cell_extent[d];
    p->extent[d] = ff_min(ff_ceil_div(size, tiles * step) * step, size);
    p->tiles[d] = ff_ceil_div(size, p->extent[d]);
}

/* Few enough voxels that a tile's planes stay in cache, but several windows, since it recomputes a
 * halo of two radii. */
static void cut_for_cache(ff_lncc_plan *p, int d, int64_t least) {
    const int radius = p->job.radius[d];
    const int64_t about = ff_max(ff_max(least, 8 * radius), ff_min(14 * radius, 64));
    cut_axis(p, d, ff_max((p->job.pair.size[d] + about / 2) / about, 1));
}

/* Any more, and their halos would add over half to the work. */
static int64_t most_tiles(const ff_lncc_job *job, int d) {
    return ff_max(job->pair.size[d] / ff_max(6 * job->radius[d], FF_LNCC_CELL_ROWS), 1);
}

/* Of the busiest thread, in rows. Threads never finish quite together, which favours small tiles.
 * A halo costs about two thirds as much as the tile's own rows. */
static double estimated_time(const ff_lncc_plan *p, int64_t tasks_per_tile, int threads) {
    double time = (double)ff_ceil_div(tasks_per_tile * product_of(p->tiles), threads);
    if (threads > 1) time += 0.1;
    for (int d = 0; d < 2; d++) {
        const int64_t halo = ff_min(p->tiles[d] - 1, 2) * 2 * p->job.radius[d];
        time *= (double)p->extent[d] + 2.0 / 3 * (double)halo;
    }
    return time;
}

/* Cuts axes 0 and 1 further, if the threads then finish sooner. */
static void cut_for_threads(ff_lncc_plan *best, int64_t tasks_per_tile, int threads) {
    ff_lncc_plan p = *best;
    const int64_t fewest = p.tiles[1], enough = 4 * (int64_t)threads;
    const int64_t most[2] = {ff_min(most_tiles(&p.job, 0), enough),
                             ff_max(ff_min(most_tiles(&p.job, 1), enough), fewest)};
    double best_time = estimated_time(best, tasks_per_tile, threads);
    for (int64_t along_0 = 1; along_0 <= most[0]; along_0++) {
        cut_axis(&p, 0, along_0);
        for (int64_t along_1 = fewest; along_1 <= most[1]; along_1++) {
            cut_axis(&p, 1, along_1);
            const double time = estimated_time(&p, tasks_per_tile, threads);
            if (time < best_time) best_time = time, *best = p;
        }
    }
}

/* One thread takes all the channels of a part if they add to the same outputs, or share lines of
 * the cache. */
static int64_t channels_together(const ff_image_pair *pair) {
    const bool is_interleaved = ff_abs(pair->b.channel_stride) < ff_abs(pair->b.stride[2]);
    return pair->gradient.data || is_interleaved ? pair->channels : 1;
}

static void cut_tiles(ff_lncc_plan *p, int threads) {
    const ff_image_pair *pair = &p->job.pair;
    const int64_t *size = pair->size;
    cut_for_cache(p, 2, size[0] * size[1] == 1 ? 4096 : 256);
    p->cell_extent[0] = ff_max(ff_ceil_div(size[0], MAX_CELLS_ALONG_0), MIN_CELL_PLANES);
    p->cell_extent[1] = FF_LNCC_CELL_ROWS;
    p->cell_extent[2] = p->extent[2];
    for (int d = 0; d < 3; d++) p->cells[d] = ff_ceil_div(size[d], p->cell_extent[d]);
    cut_for_cache(p, 1, p->job.radius[0] > 0 ? 32 : 64);
    cut_for_threads(p, pair->items * pair->channels / channels_together(pair), threads);
}

static ff_lncc_plan plan_job(const ff_lncc_job *job, bool is_tiled, int threads) {
    const int64_t *size = job->pair.size, *joined = job->joined.size;
    ff_lncc_plan p = {
        .job = *job, .extent = {size[0], size[1], size[2]}, .tiles = {1, 1, 1}, .cells = {1, 1, 1}};
    p.runs_per_row = ff_ceil_div(joined[2], FF_LNCC_RUN);
    p.runs = joined[0] * joined[1] * p.runs_per_row;
    p.runs_per_chunk = CHUNK_VOXELS / ff_max(ff_min(joined[2], FF_LNCC_RUN), CHUNK_VOXELS / 128);
    p.chunks = ff_ceil_div(p.runs, p.runs_per_chunk);
    if (is_tiled) cut_tiles(&p, threads);
    return p;
}

/* The images of some consecutive items. */
typedef struct {
    const ff_context *ctx;
    const ff_lncc_table *table;
    const ff_lncc_plan *plan;
    ff_team team;
    int64_t count;
    ff_lncc_image *images;
} round_of_items;

typedef struct {
    const round_of_items *round;
    ff_lncc_stage *stage;
    int64_t parts, group; /* a task is one part of `group` images */
} stage_work;

static void run_tasks(const void *state, void *scratch, int64_t begin, int64_t end) {
    const stage_work *w = state;
    const round_of_items *r = w->round;
    for (int64_t task = begin; task < end; task++) {
        const int64_t part = task % w->parts, first = task / w->parts * w->group;
        for (int64_t i = first; i < first + w->group; i++)
            w->stage(r->plan, &r->images[i], part, scratch);
    }
}

static void run_stage(const round_of_items *r, ff_lncc_stage *stage, int64_t parts) {
    const stage_work work = {r, stage, parts, channels_together(&r->plan->job.pair)};
    ff_team_run(r->ctx, r->team, r->count / work.group * parts, 16, run_tasks, &work);
}

static void find_statistics(const round_of_items *r) {
    const int64_t chunks = r->plan->chunks;
    run_stage(r, r->table->find_range, chunks);
    for (ff_lncc_image *image = r->images; image < r->images + r->count; image++) {
        double *range = image->partials->range;
        for (int64_t chunk = 1; chunk < chunks; chunk++)
            for (int k = 0; k < FF_RANGE_SIZE; k++)
                range[k] = ff_lanes_max(image->partials[chunk].range[k], range[k]);
        image->statistics = r->table->normalisation(&r->plan->job, range);
    }
    if (!ff_lncc_needs_spread(&r->plan->job)) return;
    run_stage(r, r->table->find_spread, chunks);
    for (ff_lncc_image *image = r->images; image < r->images + r->count; image++) {
        ff_lncc_spread *spread = &image->statistics.spread;
        for (int64_t chunk = 0; chunk < chunks; chunk++)
            *spread = ff_merge_spreads(*spread, image->partials[chunk].spread);
    }
}

static void compute_tiles(const round_of_items *r) {
    const int64_t cells = product_of(r->plan->cells);
    for (ff_lncc_image *image = r->images; image < r->images + r->count; image++)
        for (int64_t cell = 0; cell < cells; cell++)
            image->partials[cell].totals = (ff_lncc_totals){0};
    run_stage(r, r->table->compute_tile, product_of(r->plan->tiles));
    for (ff_lncc_image *image = r->images; image < r->images + r->count; image++)
        for (int64_t cell = 0; cell < cells; cell++)
            ff_add_totals(&image->statistics.totals, image->partials[cell].totals);
}

static void run_round(const round_of_items *r) {
    const ff_image_pair *pair = &r->plan->job.pair;
    find_statistics(r);
    compute_tiles(r);
    if (ff_lncc_differentiates_floors(&r->plan->job))
        run_stage(r, r->table->add_floor_gradients, r->plan->chunks);
    for (int64_t first = 0; first < r->count; first += pair->channels) {
        double sum = 0;
        for (int64_t c = 0; c < pair->channels; c++)
            sum += ff_lncc_value(&r->images[first + c].statistics);
        ff_store_float(pair->value.data, pair->real_bits,
                       r->images[first].item * pair->value.item_stride,
                       sum / (double)pair->channels, false);
    }
}

static ff_status run_job(ff_context *ctx, const ff_lncc_job *job) {
    const ff_image_pair *pair = &job->pair;
    const ff_lncc_table *table = ff_lncc_tables[ff_isa_slot()][pair->real_bits == 64];
    const int64_t voxels = pair->channels * product_of(pair->size);
    const int available = ff_threads_for(ctx, 16 * (double)pair->items * (double)voxels);
    const ff_lncc_plan plan = plan_job(job, table->is_tiled, available);
    const int threads =
        (int)ff_min(available, pair->items * pair->channels * product_of(plan.tiles));
    const int64_t each = ff_min(ROUND_VOXELS / voxels, ROUND_IMAGES / pair->channels);
    const int64_t items = ff_min(threads * ff_max(each, 1), pair->items);
    const int64_t images = items * pair->channels;

    const ff_team team = {threads, table->scratch_bytes(&plan)};
    const int64_t parts = ff_max(plan.chunks, product_of(plan.cells));
    const size_t image_bytes = sizeof(ff_lncc_image) + parts * sizeof(ff_lncc_partial);
    FF_TRY(ff_team_reserve(ctx, team, images * (int64_t)image_bytes));
    round_of_items r = {ctx, table, &plan, team, 0, ff_team_scratch(ctx, team, threads)};
    ff_lncc_partial *partials = (ff_lncc_partial *)(r.images + images);
    for (int64_t first = 0; first < pair->items; first += items) {
        r.count = ff_min(items, pair->items - first) * pair->channels;
        for (int64_t i = 0; i < r.count; i++)
            r.images[i] = (ff_lncc_image){.item = first + i / pair->channels,
                                          .channel = i % pair->channels,
                                          .partials = partials + i * parts};
        run_round(&r);
    }
    return FF_OK;
}

const ff_lncc_driver ff_cpu_lncc = {.run = run_job};
