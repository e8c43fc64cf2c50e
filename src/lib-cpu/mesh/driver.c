/* Meshes: answers the points a block at a time, in Morton's order within each. Neighbours then take
 * the same branches, and each one's closest face is a good guess for the next. */
#include "kernels/mesh/closest.h"

#include "lib-cpu/runtime/threads.h"

enum { CELL_BITS = 5, CELLS = 1 << 3 * CELL_BITS, LARGEST_BLOCK = 1 << 17, FEWEST_TO_SORT = 2048 };

typedef struct {
    uint32_t start[CELLS + 1], order[LARGEST_BLOCK];
    uint16_t cell[LARGEST_BLOCK];
} sorter;

typedef struct {
    const ff_mesh_job *job;
    int64_t block;
    double low[3], scale[3]; /* from a point to its cell, in and just around the mesh's box */
} plan;

static uint16_t cell_of(const plan *p, ff_xyz q) {
    const double at[3] = {q.x, q.y, q.z};
    unsigned cell = 0;
    for (int d = 0; d < 3; d++) {
        const double x = (at[d] - p->low[d]) * p->scale[d];
        const unsigned index = x >= 1 << CELL_BITS ? (1 << CELL_BITS) - 1 : x > 0 ? (unsigned)x : 0;
        for (int bit = 0; bit < CELL_BITS; bit++) cell |= (index >> bit & 1) << (3 * bit + d);
    }
    return (uint16_t)cell;
}

static void sort(sorter *s, const plan *p, int64_t first, int64_t count) {
    memset(s->start, 0, sizeof s->start);
    for (int64_t i = 0; i < count; i++)
        s->start[1 + (s->cell[i] = cell_of(p, ff_point_at(&p->job->points, first + i)))]++;
    for (int cell = 0; cell < CELLS; cell++) s->start[cell + 1] += s->start[cell];
    for (uint32_t i = 0; i < count; i++) s->order[s->start[s->cell[i]]++] = i;
}

static void answer(const void *state, void *share, int64_t begin, int64_t end) {
    const plan *p = state;
    for (int64_t first = begin * p->block; first < end * p->block; first += p->block) {
        const int64_t count = ff_min(p->block, ff_point_count(&p->job->points) - first);
        sorter *s = p->block >= FEWEST_TO_SORT ? share : NULL;
        if (s) sort(s, p, first, count);
        int32_t guess = 0;
        for (int64_t i = 0; i < count; i++)
            guess = ff_mesh_point(p->job, first + (s ? s->order[i] : i), guess);
    }
}

static ff_status run_job(ff_context *ctx, const ff_mesh_job *job) {
    const int64_t count = ff_point_count(&job->points);
    const int threads = ff_threads_for(ctx, 2000 * (double)count);
    const int64_t rounds =
        ff_max(ff_ceil_div(count, (int64_t)threads * LARGEST_BLOCK), threads > 1 ? 4 : 1);
    plan p = {.job = job, .block = ff_ceil_div(count, threads * rounds)};
    for (int d = 0; d < 3; d++) {
        const double low = job->surface.tree.box[0][d], high = job->surface.tree.box[1][d];
        p.low[d] = low - (high - low) / 8;
        p.scale[d] = (1 << CELL_BITS) / (1.25 * (high - low));
    }
    const ff_team team = {threads, p.block >= FEWEST_TO_SORT
                                       ? ff_ceil_div(sizeof(sorter), FF_CACHE_LINE) * FF_CACHE_LINE
                                       : 0};
    FF_TRY(ff_team_reserve(ctx, team, 0));
    ff_team_run(ctx, team, ff_ceil_div(count, p.block), 16, answer, &p);
    return FF_OK;
}

const ff_mesh_driver ff_cpu_mesh = {.run = run_job};
