/* Distances to a mesh on the CPU. Threads take blocks of points, and query each block in Morton
 * order. Consecutive points then visit the same BVH nodes, and each one's closest face is a good
 * guess for the next. */
#include "kernels/mesh/closest.h"
#include "lib-cpu/runtime/threads.h"

enum { AXIS_BITS = 5, CODES = 1 << 3 * AXIS_BITS, MAX_BLOCK = 1 << 17, MIN_SORTED_BLOCK = 2048 };

typedef struct {
    uint32_t start[CODES + 1], order[MAX_BLOCK];
    uint16_t code[MAX_BLOCK];
} morton_order;

typedef struct {
    const ff_mesh_job *job;
    int64_t block;
    double low[3], scale[3]; /* map the mesh's box, with a margin, onto the Morton grid */
} plan;

static uint16_t morton_code(const plan *p, ff_xyz q) {
    const double at[3] = {q.x, q.y, q.z};
    unsigned code = 0;
    for (int d = 0; d < 3; d++) {
        const double x = (at[d] - p->low[d]) * p->scale[d];
        const unsigned index = x >= 1 << AXIS_BITS ? (1 << AXIS_BITS) - 1 : x > 0 ? (unsigned)x : 0;
        for (int bit = 0; bit < AXIS_BITS; bit++) code |= (index >> bit & 1) << (3 * bit + d);
    }
    return (uint16_t)code;
}

static void counting_sort(morton_order *s, const plan *p, int64_t first, int64_t count) {
    memset(s->start, 0, sizeof s->start);
    for (int64_t i = 0; i < count; i++)
        s->start[1 + (s->code[i] = morton_code(p, ff_point_at(&p->job->points, first + i)))]++;
    for (int code = 0; code < CODES; code++) s->start[code + 1] += s->start[code];
    for (uint32_t i = 0; i < count; i++) s->order[s->start[s->code[i]]++] = i;
}

static void query_blocks(const void *state, void *scratch, int64_t begin, int64_t end) {
    const plan *p = state;
    for (int64_t first = begin * p->block; first < end * p->block; first += p->block) {
        const int64_t count = ff_min(p->block, ff_point_count(&p->job->points) - first);
        morton_order *s = p->block >= MIN_SORTED_BLOCK ? scratch : NULL;
        if (s) counting_sort(s, p, first, count);
        int32_t guess = 0;
        for (int64_t i = 0; i < count; i++)
            guess = ff_mesh_point(p->job, first + (s ? s->order[i] : i), guess);
    }
}

static ff_status run_job(ff_context *ctx, const ff_mesh_job *job) {
    const int64_t count = ff_point_count(&job->points);
    const int threads = ff_threads_for(ctx, 2000 * (double)count);
    const int64_t blocks_per_thread =
        ff_max(ff_ceil_div(count, (int64_t)threads * MAX_BLOCK), threads > 1 ? 4 : 1);
    plan p = {.job = job, .block = ff_ceil_div(count, threads * blocks_per_thread)};
    for (int d = 0; d < 3; d++) {
        const double low = job->data.bvh.box[0][d], high = job->data.bvh.box[1][d];
        p.low[d] = low - (high - low) / 8;
        p.scale[d] = (1 << AXIS_BITS) / (1.25 * (high - low));
    }
    const ff_team team = {threads, p.block >= MIN_SORTED_BLOCK ? sizeof(morton_order) : 0};
    FF_TRY(ff_team_reserve(ctx, team, 0));
    ff_team_run(ctx, team, ff_ceil_div(count, p.block), 16, query_blocks, &p);
    return FF_OK;
}

const ff_mesh_driver ff_cpu_mesh = {.run = run_job};
