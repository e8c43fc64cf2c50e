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
    ENOUGH_TILES = 64
};

static void cut_axis(ff_lncc_plan *p, int d, int64_t about) {
    const int64_t size = p->job.pair.size[d], step = d == 2 ? WIDEST_VECTOR : 1;
    const int64_t tiles = ff_max((size + about / 2) / about, 1);
    p->extent[d] = ff_min(ff_ceil_div(size, tiles * step) * step, size);
    p->tiles[d] = ff_ceil_div(size, p->extent[d]);
}

/* A tile recomputes a halo of two radii, so it is several windows wide. */
static int64_t extent_for(int radius, int64_t least) {
    return ff_max(ff_max(least, 8 * radius), ff_min(14 * radius, 64));
}

/* A tile's planes should stay in cache. Axis 0 is cut only to give the threads enough tiles. */
static void cut_tiles(ff_lncc_plan *p) {
    const int64_t *size = p->job.pair.size;
    const int *radius = p->job.radius;
    cut_axis(p, 2, extent_for(radius[2], size[0] * size[1] == 1 ? 4096 : 256));
    cut_axis(p, 1, extent_for(radius[1], radius[0] > 0 ? 32 : 64));
    cut_axis(p, 0,
             extent_for(radius[0], ff_max(16, size[0] * p->tiles[1] * p->tiles[2] / ENOUGH_TILES)));
}

static ff_lncc_plan plan_job(const ff_lncc_job *job, bool is_tiled) {
    const int64_t *size = job->pair.size;
    ff_lncc_plan p = {.job = *job,

                      .extent = {size[0], size[1], size[2]},
                      .tiles = {1, 1, 1}};

    const int64_t *joined = job->joined.size;
    p.runs_per_row = ff_ceil_div(joined[2], FF_LNCC_RUN);
    p.runs = joined[0] * joined[1] * p.runs_per_row;
    p.runs_per_chunk = CHUNK_VOXELS / ff_max(ff_min(joined[2], FF_LNCC_RUN), CHUNK_VOXELS / 128);
    p.chunks = ff_ceil_div(p.runs, p.runs_per_chunk);
    if (is_tiled) cut_tiles(&p);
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
    ff_lncc_partial *partials;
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
            w->stage(r->plan, &r->images[i], part, &r->partials[i * w->parts + part], scratch);
    }
}

/* One thread takes all the channels of a part if they add to the same outputs, or share lines of
 * the cache. */
static void run_stage(const round_of_items *r, ff_lncc_stage *stage, int64_t parts) {
    const ff_image_pair *pair = &r->plan->job.pair;
    const bool is_interleaved = ff_abs(pair->b.channel_stride) < ff_abs(pair->b.stride[2]);
    const stage_work work = {r, stage, parts,
                             pair->gradient.data || is_interleaved ? pair->channels : 1};
    ff_team_run(r->ctx, r->team, r->count / work.group * parts, 16, run_tasks, &work);
}

static void find_statistics(const round_of_items *r) {
    const int64_t chunks = r->plan->chunks;
    run_stage(r, r->table->find_range, chunks);
    for (int64_t i = 0; i < r->count; i++) {
        ff_lncc_partial *partial = &r->partials[i * chunks];
        for (int64_t chunk = 1; chunk < chunks; chunk++)
            for (int k = 0; k < FF_RANGE_SIZE; k++)
                partial->range[k] = ff_lanes_max(partial[chunk].range[k], partial->range[k]);
        r->images[i].statistics = r->table->normalisation(&r->plan->job, partial->range);
    }
    if (!ff_lncc_needs_spread(&r->plan->job)) return;
    run_stage(r, r->table->find_spread, chunks);
    for (int64_t i = 0; i < r->count * chunks; i++) {
        ff_lncc_spread *spread = &r->images[i / chunks].statistics.spread;
        *spread = ff_merge_spreads(*spread, r->partials[i].spread);
    }
}

static void run_round(const round_of_items *r, int64_t tiles) {
    const ff_image_pair *pair = &r->plan->job.pair;
    find_statistics(r);
    run_stage(r, r->table->compute_tile, tiles);
    for (int64_t i = 0; i < r->count * tiles; i++)
        ff_add_totals(&r->images[i / tiles].statistics.totals, r->partials[i].totals);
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
    const ff_lncc_plan plan = plan_job(job, table->is_tiled);
    const int64_t tiles = plan.tiles[0] * plan.tiles[1] * plan.tiles[2];
    const int64_t voxels = pair->channels * pair->size[0] * pair->size[1] * pair->size[2];
    const int64_t most_tasks = pair->items * pair->channels * tiles;
    const int threads =
        (int)ff_min(ff_threads_for(ctx, 16 * (double)pair->items * (double)voxels), most_tasks);
    const int64_t each = ff_min(ROUND_VOXELS / voxels, ROUND_IMAGES / pair->channels);
    const int64_t items = ff_min(threads * ff_max(each, 1), pair->items);
    const int64_t images = items * pair->channels;

    const ff_team team = {threads,
                          ff_ceil_div(table->scratch_bytes(&plan), FF_CACHE_LINE) * FF_CACHE_LINE};
    const int64_t partial_bytes = ff_max(plan.chunks, tiles) * (int64_t)sizeof(ff_lncc_partial);
    FF_TRY(ff_team_reserve(ctx, team, images * ((int64_t)sizeof(ff_lncc_image) + partial_bytes)));
    round_of_items r = {ctx, table, &plan, team, 0, ff_team_scratch(ctx, team, threads), NULL};
    r.partials = (ff_lncc_partial *)(r.images + images);
    for (int64_t first = 0; first < pair->items; first += items) {
        r.count = ff_min(items, pair->items - first) * pair->channels;
        for (int64_t i = 0; i < r.count; i++)
            r.images[i] =
                (ff_lncc_image){.item = first + i / pair->channels, .channel = i % pair->channels};
        run_round(&r, tiles);
    }
    return FF_OK;
}

const ff_lncc_driver ff_cpu_lncc = {.run = run_job};
