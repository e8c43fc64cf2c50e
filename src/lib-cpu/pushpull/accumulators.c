#include "accumulators.h"

#include <stdatomic.h>
#include <string.h>

#include "lib-cpu/runtime/threads.h"
#include "plan.h"

/* The accumulators are a two-level page table. Voxels are numbered in C order through all the
 * fields. A page holds the accumulators of a few voxels, in every channel, and a directory lists
 * pages. */
enum { PAGE_VOXELS = 16, DIRECTORY_PAGES = 64, DIRECTORY_VOXELS = PAGE_VOXELS * DIRECTORY_PAGES };

/* The byte offset of a page or a directory in the pool, or 0 until it is allocated. */
typedef _Atomic(uint64_t) pool_offset;

/* Two threads may share a page or a directory. This is its offset while the first one clears it. */
enum { BEING_CLEARED = 1 };

/* The start of job->accumulators.memory. The counters follow, and then the allocated blocks. */
typedef struct {
    pool_offset used;
    pool_offset directory[];
} pool;

static ff_accumulators describe(const ff_pushpull_job *job) {
    ff_accumulators c = {.job = job, .size = {1, 1, 1}, .taps = {1, 1, 1}};
    for (int d = 0; d < job->ndim; d++) {
        const int a = ff_accumulator_axis(job->ndim, d);
        c.size[a] = job->axis[d].size;
        c.stride[a] = job->field.stride[d];
        c.taps[a] = ff_window_taps(&job->axis[d]);
    }
    /* One point a voxel gives a count of taps[0] / 4, so an ordinary warp seldom flushes. */
    c.threshold = c.taps[0] + 4;
    while (c.mask < job->accumulators.points / FF_COUNTER_POINTS) c.mask = 2 * c.mask + 1;
    c.line_counters = ff_ceil_div(c.size[2], FF_COUNTER_VOXELS);
    c.plane_counters = ff_min(c.size[1] * c.line_counters, c.mask + 1);
    c.item_counters = job->field.item_stride ? c.size[0] * c.plane_counters : 0;
    return c;
}

static int64_t count_voxels(const ff_accumulators *c) {
    return ff_count_fields(c->job) * c->size[0] * c->size[1] * c->size[2];
}

static int64_t count_directories(const ff_accumulators *c) {
    return ff_ceil_div(count_voxels(c), DIRECTORY_VOXELS);
}

/* The size of the pool's top-level table and the counters, which start as zeros. */
static size_t header_bytes(const ff_accumulators *c) {
    const int64_t counters = ff_count_fields(c->job) * c->size[0] * c->plane_counters;
    return sizeof(pool) +
           (size_t)(count_directories(c) + ff_ceil_div(counters, sizeof(pool_offset))) *
               sizeof(pool_offset);
}

static size_t page_bytes(const ff_accumulators *c) {
    return PAGE_VOXELS * (size_t)c->job->field.channels * sizeof(double);
}

size_t ff_accumulators_bytes(const ff_pushpull_job *job) {
    const ff_accumulators c = describe(job);
    /* There are fewer flushes than points, and each row of a flush spans at most 4 pages. */
    const double touched =
        (double)ff_count_fields(job) * (double)job->accumulators.points * 4 * c.taps[1];
    const size_t pages = (size_t)fmin((double)ff_ceil_div(count_voxels(&c), PAGE_VOXELS), touched);
    const size_t directories = (size_t)fmin((double)count_directories(&c), touched);
    return header_bytes(&c) + directories * DIRECTORY_PAGES * sizeof(pool_offset) +
           pages * page_bytes(&c);
}

void ff_accumulators_begin(ff_accumulators *accumulators, const ff_pushpull_job *job) {
    pool *p = job->accumulators.memory;
    *accumulators = describe(job);
    accumulators->counters = (uint8_t *)&p->directory[count_directories(accumulators)];
    if (job->accumulators.job > 0) return;
    memset(p, 0, header_bytes(accumulators));
    atomic_init(&p->used, header_bytes(accumulators));
}

/* The memory at an offset, which is allocated and cleared on first use. */
static void *get_or_allocate(pool *p, pool_offset *at, size_t bytes) {
    uint64_t offset = atomic_load(at);
    if (offset == 0 && atomic_compare_exchange_strong(at, &offset, BEING_CLEARED)) {
        offset = atomic_fetch_add(&p->used, bytes);
        memset((char *)p + offset, 0, bytes);
        atomic_store_explicit(at, offset, memory_order_release);
    }
    while (offset == BEING_CLEARED) offset = atomic_load(at);
    return (char *)p + offset;
}

static double *accumulators_of(const ff_accumulators *c, uint64_t voxel) {
    pool *p = c->job->accumulators.memory;
    pool_offset *directory = get_or_allocate(p, &p->directory[voxel / DIRECTORY_VOXELS],
                                             DIRECTORY_PAGES * sizeof(pool_offset));
    double *page =
        get_or_allocate(p, &directory[voxel % DIRECTORY_VOXELS / PAGE_VOXELS], page_bytes(c));
    return page + voxel % PAGE_VOXELS * c->job->field.channels;
}

/* Flushes `count` voxels of one row and one page, or with write_back stores their totals. */
FF_INLINE void move_run(const ff_accumulators *c, int64_t offset, double *sums, int64_t count,
                        bool write_back) {
    const int64_t channels = c->job->field.channels, step = c->stride[2];
    for (int64_t channel = 0; channel < channels; channel++) {
        float *row =
            (float *)c->job->field.data + (offset + channel * c->job->field.channel_stride);
        for (int64_t i = 0; i < count; i++) {
            const double sum = sums[i * channels + channel] += row[i * step];
            row[i * step] = write_back ? (float)sum : 0;
        }
    }
}

void ff_flush_voxels(const ff_accumulators *accumulators, int64_t item, int64_t plane, int64_t line,
                     int64_t column) {
    const ff_accumulators *c = accumulators;
    const int64_t batch_stride = c->job->field.item_stride;
    for (int b = 0; b < c->taps[1]; b++, line = line + 1 < c->size[1] ? line + 1 : 0) {
        const int64_t number =
            (((batch_stride ? item : 0) * c->size[0] + plane) * c->size[1] + line) * c->size[2];
        const int64_t offset = item * batch_stride + plane * c->stride[0] + line * c->stride[1];
        int64_t i = column - column % FF_COUNTER_VOXELS;
        for (int64_t left = ff_min(FF_COUNTER_VOXELS - 1 + c->taps[2], c->size[2]); left > 0;) {
            const int64_t run =
                ff_min(ff_min(left, c->size[2] - i), PAGE_VOXELS - (number + i) % PAGE_VOXELS);
            move_run(c, offset + i * c->stride[2], accumulators_of(c, (uint64_t)(number + i)), run,
                     false);
            left -= run;
            i = i + run < c->size[2] ? i + run : 0;
        }
    }
}

static void add_page(const ff_accumulators *c, double *sums, int64_t first) {
    for (const int64_t end = ff_min(first + PAGE_VOXELS, count_voxels(c)); first < end;) {
        const int64_t run = ff_min(end - first, c->size[2] - first % c->size[2]);
        int64_t offset = 0, rest = first;
        for (int a = 2; a >= 0; rest /= c->size[a--]) offset += rest % c->size[a] * c->stride[a];
        move_run(c, offset + rest * c->job->field.item_stride, sums, run, true);
        first += run;
        sums += run * c->job->field.channels;
    }
}

static void add_directories(void *state, int64_t begin, int64_t end) {
    const ff_accumulators *c = state;
    pool *p = c->job->accumulators.memory;
    for (int64_t i = begin; i < end; i++) {
        if (!p->directory[i]) continue;
        pool_offset *directory = get_or_allocate(p, &p->directory[i], 0);
        for (int page = 0; page < DIRECTORY_PAGES; page++)
            if (directory[page])
                add_page(c, get_or_allocate(p, &directory[page], 0),
                         i * DIRECTORY_VOXELS + page * PAGE_VOXELS);
    }
}

void ff_accumulators_end(const ff_accumulators *accumulators, int threads) {
    const pool *p = accumulators->job->accumulators.memory;
    if (accumulators->job->accumulators.job + 1 == accumulators->job->accumulators.jobs &&
        p->used > header_bytes(accumulators))
        ff_parallel_for(threads, count_directories(accumulators), add_directories,
                        (void *)accumulators);
}
