#include "accumulators.h"

#include <stdatomic.h>
#include <string.h>

#include "lib-cpu/runtime/threads.h"
#include "plan.h"

/* Voxels are numbered in C order through all the fields. A page holds the carries of a few of them,
 * in every channel, and a directory lists pages. */
enum { PAGE_VOXELS = 16, DIRECTORY_PAGES = 64, DIRECTORY_VOXELS = PAGE_VOXELS * DIRECTORY_PAGES };

/* Where a page or a directory is in the pool, in bytes; or 0 until it has been taken. */
typedef _Atomic(uint64_t) place;

/* Two threads may share one. While the first clears it, this stands for its place. */
enum { BEING_CLEARED = 1 };

/* The start of job->carry.memory. The tallies follow, and then what has been taken. */
typedef struct {
    place used;
    place directory[];
} pool;

static ff_carries describe(const ff_pushpull_job *job) {
    ff_carries c = {.job = job, .size = {1, 1, 1}, .taps = {1, 1, 1}};
    for (int d = 0; d < job->ndim; d++) {
        const int a = ff_carry_axis(job->ndim, d);
        c.size[a] = job->axis[d].size;
        c.stride[a] = job->field.stride[d];
        c.taps[a] = ff_window_taps(&job->axis[d]);
    }
    /* One point a voxel makes a count of taps[0] / 4, so it seldom leads to a carry. */
    c.due = c.taps[0] + 4;
    while (c.mask < job->carry.points / FF_TALLY_POINTS) c.mask = 2 * c.mask + 1;
    c.line_tallies = ff_ceil_div(c.size[2], FF_TALLY_VOXELS);
    c.plane_tallies = ff_min(c.size[1] * c.line_tallies, c.mask + 1);
    c.item_tallies = job->field.item_stride ? c.size[0] * c.plane_tallies : 0;
    return c;
}

static int64_t count_voxels(const ff_carries *c) {
    return ff_count_fields(c->job) * c->size[0] * c->size[1] * c->size[2];
}

static int64_t count_directories(const ff_carries *c) {
    return ff_ceil_div(count_voxels(c), DIRECTORY_VOXELS);
}

/* Of the pool's own list and the tallies, which start as zeros. */
static size_t header_bytes(const ff_carries *c) {
    const int64_t tallies = ff_count_fields(c->job) * c->size[0] * c->plane_tallies;
    return sizeof(pool) +
           (size_t)(count_directories(c) + ff_ceil_div(tallies, sizeof(place))) * sizeof(place);
}

static size_t page_bytes(const ff_carries *c) {
    return PAGE_VOXELS * (size_t)c->job->field.channels * sizeof(double);
}

size_t ff_carries_bytes(const ff_pushpull_job *job) {
    const ff_carries c = describe(job);
    /* There are fewer carries than points, and each row of one spans at most 4 pages. */
    const double reached = (double)ff_count_fields(job) * (double)job->carry.points * 4 * c.taps[1];
    const size_t pages = (size_t)fmin((double)ff_ceil_div(count_voxels(&c), PAGE_VOXELS), reached);
    const size_t directories = (size_t)fmin((double)count_directories(&c), reached);
    return header_bytes(&c) + directories * DIRECTORY_PAGES * sizeof(place) +
           pages * page_bytes(&c);
}

void ff_carries_open(ff_carries *carries, const ff_pushpull_job *job) {
    pool *p = job->carry.memory;
    *carries = describe(job);
    carries->tallies = (uint8_t *)&p->directory[count_directories(carries)];
    if (job->carry.job > 0) return;
    memset(p, 0, header_bytes(carries));
    atomic_init(&p->used, header_bytes(carries));
}

/* The memory at a place, which is taken and cleared if this is its first use. */
static void *memory_at(pool *p, place *at, size_t bytes) {
    uint64_t offset = atomic_load(at);
    if (offset == 0 && atomic_compare_exchange_strong(at, &offset, BEING_CLEARED)) {
        offset = atomic_fetch_add(&p->used, bytes);
        memset((char *)p + offset, 0, bytes);
        atomic_store_explicit(at, offset, memory_order_release);
    }
    while (offset == BEING_CLEARED) offset = atomic_load(at);
    return (char *)p + offset;
}

static double *carries_of(const ff_carries *c, uint64_t voxel) {
    pool *p = c->job->carry.memory;
    place *directory =
        memory_at(p, &p->directory[voxel / DIRECTORY_VOXELS], DIRECTORY_PAGES * sizeof(place));
    double *page = memory_at(p, &directory[voxel % DIRECTORY_VOXELS / PAGE_VOXELS], page_bytes(c));
    return page + voxel % PAGE_VOXELS * c->job->field.channels;
}

/* Moves `count` voxels of one row and one page to their carries, or else adds the carries back. */
FF_INLINE void move_run(const ff_carries *c, int64_t offset, double *sums, int64_t count,
                        bool back) {
    const int64_t channels = c->job->field.channels, step = c->stride[2];
    for (int64_t channel = 0; channel < channels; channel++) {
        float *row =
            (float *)c->job->field.data + (offset + channel * c->job->field.channel_stride);
        for (int64_t i = 0; i < count; i++) {
            const double sum = sums[i * channels + channel] += row[i * step];
            row[i * step] = back ? (float)sum : 0;
        }
    }
}

void ff_carry_voxels(const ff_carries *carries, int64_t item, int64_t plane, int64_t line,
                     int64_t column) {
    const ff_carries *c = carries;
    const int64_t batch_stride = c->job->field.item_stride;
    for (int b = 0; b < c->taps[1]; b++, line = line + 1 < c->size[1] ? line + 1 : 0) {
        const int64_t number =
            (((batch_stride ? item : 0) * c->size[0] + plane) * c->size[1] + line) * c->size[2];
        const int64_t offset = item * batch_stride + plane * c->stride[0] + line * c->stride[1];
        int64_t i = column - column % FF_TALLY_VOXELS;
        for (int64_t left = ff_min(FF_TALLY_VOXELS - 1 + c->taps[2], c->size[2]); left > 0;) {
            const int64_t run =
                ff_min(ff_min(left, c->size[2] - i), PAGE_VOXELS - (number + i) % PAGE_VOXELS);
            move_run(c, offset + i * c->stride[2], carries_of(c, (uint64_t)(number + i)), run,
                     false);
            left -= run;
            i = i + run < c->size[2] ? i + run : 0;
        }
    }
}

static void add_page(const ff_carries *c, double *sums, int64_t first) {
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
    const ff_carries *c = state;
    pool *p = c->job->carry.memory;
    for (int64_t i = begin; i < end; i++) {
        if (!p->directory[i]) continue;
        place *directory = memory_at(p, &p->directory[i], 0);
        for (int page = 0; page < DIRECTORY_PAGES; page++)
            if (directory[page])
                add_page(c, memory_at(p, &directory[page], 0),
                         i * DIRECTORY_VOXELS + page * PAGE_VOXELS);
    }
}

void ff_carries_close(const ff_carries *carries, int threads) {
    const pool *p = carries->job->carry.memory;
    if (carries->job->carry.job + 1 == carries->job->carry.jobs && p->used > header_bytes(carries))
        ff_parallel_for(threads, count_directories(carries), add_directories, (void *)carries);
}
