/* Displacement field operations on the CPU: cuts a job into zones for the threads, and each zone
 * into tiles for a leaf.
 *
 * A scatter colours its zones by parity. They are at least twice as wide as any point moves, so
 * those of one colour add to different voxels. They do not depend on the number of threads, and so
 * neither does the order of any sum. */
#include <pthread.h>

#include "lib-cpu/runtime/isa.h"
#include "lib-cpu/runtime/threads.h"
#include "plan.h"

FF_CPU_TABLES(deform, FF_DEFORM_VARIANTS);

/* In voxels: the least that a zone is cut to, in all, across its rows and along them. */
enum { ZONE = 4096, ZONE_WIDTH = 8, ZONE_ROW = 256 };

/* One parallel loop, over the zones first + step * i on each axis. */
typedef struct {
    const ff_deform_job *job;
    ff_deform_leaf *leaf;
    int threads, halo;
    int64_t zones[3], first[3], step;
    ff_deform_summary summary;
    pthread_mutex_t lock;
} plan;

/* The most rows of a tile, and their length. A halo makes square planes the cheapest. */
static int64_t tile_length(const plan *p, int64_t length) {
    const int64_t capacity = FF_DEFORM_PLANE_BYTES / (p->job->real_bits / 8);
    const int64_t most = p->halo && p->job->ndim > 1 ? capacity / 8 : capacity / 2;
    return ff_ceil_div(length, ff_ceil_div(length, most));
}

static int64_t tile_rows(const plan *p, int64_t length) {
    const int64_t capacity = FF_DEFORM_PLANE_BYTES / (p->job->real_bits / 8);
    return p->halo ? ff_max(capacity / (length + 2) - 2, 1) : capacity / 2 / length;
}

/* Narrows an axis to one of `count` nearly equal parts. */
static void cut(ff_deform_tile *tile, int d, int64_t part, int64_t count) {
    const int64_t size = tile->size[d] / count, longer = tile->size[d] % count;
    tile->at[d] += part * size + ff_min(part, longer);
    tile->size[d] = size + (part < longer);
}

static void run_zone(const plan *p, const ff_deform_tile *zone, ff_deform_summary *summary) {
    const int64_t length = tile_length(p, zone->size[2]),
                  along = ff_ceil_div(zone->size[2], length),
                  down = ff_ceil_div(zone->size[1], tile_rows(p, length));
    for (int64_t row = 0; row < down; row++) {
        for (int64_t column = 0; column < along; column++) {
            ff_deform_tile tile = *zone;
            cut(&tile, 1, row, down);
            cut(&tile, 2, column, along);
            p->leaf(p->job, &tile, summary);
        }
    }
}

static int64_t zones_taken(const plan *p, int d) {
    return ff_ceil_div(p->zones[d] - p->first[d], p->step);
}

static void run_zones(void *state, int64_t begin, int64_t end) {
    plan *p = state;
    ff_deform_summary part = {0};
    for (int64_t number = begin; number < end; number++) {
        ff_deform_tile zone = {.item = number};
        for (int d = 2; d >= 0; d--) {
            zone.size[d] = p->job->axis[d].size;
            if (p->zones[d] == 1) continue;
            cut(&zone, d, p->first[d] + zone.item % zones_taken(p, d) * p->step, p->zones[d]);
            zone.item /= zones_taken(p, d);
        }
        run_zone(p, &zone, &part);
    }
    (void)pthread_mutex_lock(&p->lock);
    ff_merge_reports(&p->summary.report, &part.report);
    for (int c = 0; c < 3; c++)
        p->summary.largest[c] = fmax(p->summary.largest[c], part.largest[c]);
    (void)pthread_mutex_unlock(&p->lock);
}

static void run_leaf(plan *p, ff_deform_leaf *leaf) {
    const int64_t count = p->job->items * zones_taken(p, 0) * zones_taken(p, 1) * zones_taken(p, 2);
    p->leaf = leaf;
    if (count > 0) ff_parallel_for(p->threads, count, run_zones, p);
}

/* Where order does not matter, a zone is a tile. With a halo, it has more planes to repay that. */
static void run_in_any_order(plan *p, ff_deform_leaf *leaf) {
    const ff_deform_axis *axis = p->job->axis;
    const int64_t length = tile_length(p, axis[2].size);
    p->zones[2] = p->halo ? ff_ceil_div(axis[2].size, length) : ff_ceil_div(axis[2].size, ZONE);
    p->zones[1] = ff_ceil_div(axis[1].size, tile_rows(p, length));
    const int64_t per_plane = p->job->items * p->zones[1] * p->zones[2];
    p->zones[0] = ff_min(ff_ceil_div(8 * p->threads, per_plane), ff_ceil_div(axis[0].size, 8));
    p->first[0] = p->first[1] = p->first[2] = 0;
    p->step = 1;
    run_leaf(p, leaf);
}

/* Cuts zones for the points that `largest` allows, and returns whether there are several. Folding a
 * point at a boundary brings it no farther from where it started, if `dft` counts as a ring. */
static bool cut_for_scatter(plan *p) {
    const ff_deform_job *job = p->job;
    int64_t voxels = 1;
    for (int d = 2; d >= 0; d--) {
        const ff_deform_axis *axis = &job->axis[d];
        const double missing = (double)ZONE / (double)voxels, planes = (double)job->axis[0].size;
        const double width = d == 2   ? missing / planes / (double)job->axis[1].size
                             : d == 1 ? fmax(sqrt(missing), missing / planes)
                                      : missing;
        const double radius = floor(job->scale * p->summary.largest[axis->component]) + 1;
        const double least = fmax(ceil(fmax(width, d == 2 ? ZONE_ROW : ZONE_WIDTH)), 2 * radius);
        int64_t count = (int64_t)((double)axis->size / least);
        if (axis->bound == FF_BOUND_DFT) count -= count % 2;
        p->zones[d] = count > 2 ? count : 1;
        voxels *= axis->size / p->zones[d];
    }
    return p->zones[0] * p->zones[1] * p->zones[2] > 1;
}

static void scatter(plan *p, const ff_deform_table *table) {
    if (cut_for_scatter(p)) {
        run_in_any_order(p, table->measure);
        (void)cut_for_scatter(p);
    }
    p->step = 2;
    for (int colour = 0; colour < 8; colour++) {
        for (int d = 0; d < 3; d++) p->first[d] = colour >> d & 1;
        run_leaf(p, table->leaves[ff_deform_slot(p->job)]);
    }
    run_in_any_order(p, table->flush);
}

static ff_status run_job(ff_context *ctx, const ff_deform_job *job, ff_invert_report *report) {
    int64_t voxels = job->items;
    int isa = ff_isa_slot();
    for (int d = 0; d < 3; d++) {
        voxels *= job->axis[d].size;
        if (job->axis[d].size >= FF_DEFORM_SIMD_AXIS) isa = 0; /* the scalar reference */
    }
    const ff_deform_table *table =
        ff_deform_tables[isa][ff_variant_slot(job->real_bits, job->fits_32_bits)];
    plan p = {.job = job,
              .threads = ff_threads_for(ctx, 32 * (double)voxels),
              .halo = job->operation != FF_DEFORM_COMPOSE &&
                      job->operation != FF_DEFORM_COMPOSE_BACKWARD,
              .lock = PTHREAD_MUTEX_INITIALIZER};
    if (job->d_u.data) {
        scatter(&p, table);
    } else {
        run_in_any_order(&p, table->leaves[ff_deform_slot(job)]);
    }
    if (report) ff_merge_reports(report, &p.summary.report);
    return FF_OK;
}

const ff_deform_driver ff_cpu_deform = {.run = run_job};
