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

/* In voxels: the least that a scatter's zone is cut to, in all, across its rows and along them. */
enum { ZONE = 4096, ZONE_WIDTH = 8, ZONE_ROW = 256 };

/* So many terms lose under 1e-5 of their magnitudes in a float32 sum. */
enum { MAX_NARROW_TERMS = 128 };

/* One parallel loop, over the zones first + step * i on each axis. */
typedef struct {
    ff_deform_job job;
    ff_deform_leaf *leaf;
    int threads;
    bool has_halo;
    int64_t zones[3], first[3], step;
    ff_deform_summary summary;
    pthread_mutex_t lock;
} plan;

/* In voxels. Without a halo, half as many leave more of the cache to u. */
static int64_t plane_capacity(const plan *p) {
    return FF_DEFORM_PLANE_BYTES / (p->job.real_bits / 8) / (p->has_halo ? 1 : 2);
}

/* The length of a tile's rows. Shorter ones make room for more, which repays a halo. */
static int64_t tile_length(const plan *p, int64_t length) {
    const int64_t most = plane_capacity(p) / (!p->has_halo ? 1 : p->job.ndim == 1 ? 2 : 8);
    return ff_ceil_div(length, ff_ceil_div(length, most));
}

static int64_t tile_rows(const plan *p, int64_t length) {
    const int halo = 2 * p->has_halo;
    return ff_max(plane_capacity(p) / (length + halo) - halo, 1);
}

/* Narrows an axis to one of `count` nearly equal parts. */
static void cut(ff_deform_tile *tile, int d, int64_t part, int64_t count) {
    const int64_t size = tile->size[d] / count, longer = tile->size[d] % count;
    tile->at[d] += part * size + ff_min(part, longer);
    tile->size[d] = size + (part < longer);
}

/* A tile with a halo has all the zone's planes, and any other has one. */
static void run_zone(const plan *p, const ff_deform_tile *zone, ff_deform_summary *summary) {
    const int64_t length = tile_length(p, zone->size[2]);
    const int64_t planes = p->has_halo ? 1 : zone->size[0],
                  down = ff_ceil_div(zone->size[1], tile_rows(p, length)),
                  along = ff_ceil_div(zone->size[2], length);
    for (int64_t plane = 0; plane < planes; plane++) {
        for (int64_t row = 0; row < down; row++) {
            for (int64_t column = 0; column < along; column++) {
                ff_deform_tile tile = *zone;
                cut(&tile, 0, plane, planes);
                cut(&tile, 1, row, down);
                cut(&tile, 2, column, along);
                p->leaf(&p->job, &tile, summary);
            }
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
            zone.size[d] = p->job.axis[d].size;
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
    const int64_t count = p->job.items * zones_taken(p, 0) * zones_taken(p, 1) * zones_taken(p, 2);
    p->leaf = leaf;
    if (count > 0) ff_parallel_for(p->threads, count, run_zones, p);
}

/* Where order does not matter, a zone is a band of rows through several planes, which share voxels
 * of u while those are in cache. */
static void run_in_any_order(plan *p, ff_deform_leaf *leaf) {
    const ff_deform_axis *axis = p->job.axis;
    const int64_t length = p->has_halo ? tile_length(p, axis[2].size) : ff_min(axis[2].size, ZONE);
    p->zones[2] = ff_ceil_div(axis[2].size, length);
    p->zones[1] = ff_ceil_div(axis[1].size, p->has_halo ? tile_rows(p, length) : ZONE / length);
    const int64_t per_plane = p->job.items * p->zones[1] * p->zones[2];
    p->zones[0] = ff_min(ff_ceil_div(8 * p->threads, per_plane),
                         ff_ceil_div(axis[0].size, p->has_halo ? 8 : 2));
    p->first[0] = p->first[1] = p->first[2] = 0;
    p->step = 1;
    run_leaf(p, leaf);
}

/* No point adds to a voxel farther than this from its own, along axis d. Folding a point at a
 * boundary brings it no farther, if `dft` counts as a ring. */
static double radius(const plan *p, int d) {
    return floor(p->job.scale * p->summary.largest[p->job.axis[d].component]) + 1;
}

static void cut_for_scatter(plan *p) {
    const ff_deform_axis *axis = p->job.axis;
    const double planes = (double)axis[0].size, rows = (double)axis[1].size;
    double missing = ZONE;
    for (int d = 2; d >= 0; d--) {
        const double width = d == 2   ? fmax(missing / planes / rows, ZONE_ROW)
                             : d == 1 ? fmax(missing / planes, sqrt(missing))
                                      : missing;
        const double least = fmax(fmax(ceil(width), ZONE_WIDTH), 2 * radius(p, d));
        int64_t count = (int64_t)((double)axis[d].size / least);
        if (axis[d].bound == FF_BOUND_DFT) count -= count % 2;
        p->zones[d] = count > 2 ? count : 1;
        missing *= (double)p->zones[d] / (double)axis[d].size;
    }
}

static void scatter(plan *p, const ff_deform_table *table) {
    ff_deform_job *job = &p->job;
    run_in_any_order(p, table->measure);
    double terms = 1;
    for (int d = 3 - job->ndim; d < 3; d++) terms *= 2 * radius(p, d) + 1;
    if (terms <= MAX_NARROW_TERMS) job->sum_bits = job->real_bits;
    cut_for_scatter(p);
    p->step = 2;
    for (int colour = 0; colour < 8; colour++) {
        for (int d = 0; d < 3; d++) p->first[d] = colour >> d & 1;
        run_leaf(p, table->leaves[ff_deform_slot(job)]);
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
    plan p = {.job = *job,
              .threads = ff_threads_for(ctx, 32 * (double)voxels),
              .has_halo = job->operation != FF_DEFORM_COMPOSE &&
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
