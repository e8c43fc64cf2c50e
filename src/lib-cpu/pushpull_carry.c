#include "pushpull_carry.h"

#include <string.h>

#include "threads.h"

/* A line holds the carries of a few voxels, in every channel, and a directory points to lines. */
enum { LINE_VOXELS = 16, DIRECTORY_LINES = 64, DIRECTORY_VOXELS = LINE_VOXELS * DIRECTORY_LINES };

static ff_carries describe(const ff_pushpull_job *job) {
    ff_carries c = {.job = job, .size = {1, 1, 1}, .taps = {1, 1, 1}};
    for (int d = 0; d < job->ndim; d++) {
        const int a = ff_carry_axis(job->ndim, d);
        c.size[a] = job->axis[d].size;
        c.stride[a] = job->field.axis[d];
        c.taps[a] = ff_window_taps(&job->axis[d]);
    }
    c.row_tallies = ff_ceil_div(c.size[2], FF_TALLY_VOXELS);
    c.plane_tallies = c.size[1] * c.row_tallies;
    c.item_tallies = job->field.batch ? c.size[0] * c.plane_tallies : 0;
    return c;
}

static int64_t count_fields(const ff_pushpull_job *job) {
    return job->field.batch ? job->batch : 1;
}

static int64_t count_voxels(const ff_carries *c) {
    return count_fields(c->job) * c->size[0] * c->size[1] * c->size[2];
}

static int64_t count_tally_pages(const ff_carries *c) {
    return ff_ceil_div(count_fields(c->job) * c->size[0] * c->plane_tallies, FF_TALLY_PAGE);
}

static int64_t count_directories(const ff_carries *c) {
    return ff_ceil_div(count_voxels(c), DIRECTORY_VOXELS);
}

/* The pool's next free byte, and the two lists of pages. */
static size_t header_bytes(const ff_carries *c) {
    return (size_t)(1 + count_tally_pages(c) + count_directories(c)) * sizeof(ff_page);
}

static size_t line_bytes(const ff_carries *c) {
    return LINE_VOXELS * (size_t)c->job->channels * sizeof(double);
}

size_t ff_carries_bytes(const ff_pushpull_job *job) {
    const ff_carries c = describe(job);
    /* A point leads to at most one carry of a plane on average, whose rows span 4 lines if they
     * wrap. */
    const double reached = (double)count_fields(job) * (double)job->carry.points * 4 * c.taps[1];
    const size_t lines = (size_t)fmin((double)ff_ceil_div(count_voxels(&c), LINE_VOXELS), reached);
    return header_bytes(&c) + (size_t)count_tally_pages(&c) * FF_TALLY_PAGE +
           (size_t)count_directories(&c) * DIRECTORY_LINES * sizeof(ff_page) +
           lines * line_bytes(&c);
}

void ff_carries_open(ff_carries *carries, const ff_pushpull_job *job) {
    *carries = describe(job);
    carries->pool = job->carry.memory;
    carries->tally_pages = carries->pool + 1;
    carries->carry_pages = carries->tally_pages + count_tally_pages(carries);
    if (job->carry.job > 0) return;
    memset(job->carry.memory, 0, header_bytes(carries));
    atomic_init(carries->pool, (char *)job->carry.memory + header_bytes(carries));
}

/* Two threads may share a page. While one clears it, its address is this mark. */
static char being_cleared;

__attribute__((noinline)) static char *take_page(const ff_carries *c, ff_page *page, size_t bytes) {
    char *memory = NULL;
    if (atomic_compare_exchange_strong(page, &memory, &being_cleared)) {
        memory = atomic_load(c->pool);
        while (!atomic_compare_exchange_weak(c->pool, &memory, memory + bytes)) continue;
        atomic_store(page, memset(memory, 0, bytes));
    }
    while (memory == &being_cleared) memory = atomic_load(page);
    return memory;
}

FF_INLINE void *page_at(const ff_carries *c, ff_page *page, size_t bytes) {
    char *memory = atomic_load_explicit(page, memory_order_acquire);
    return memory && memory != &being_cleared ? memory : take_page(c, page, bytes);
}

/* The carries of a voxel, which is numbered in C order through all the fields. */
static double *carries_of(const ff_carries *c, uint64_t voxel) {
    ff_page *directory =
        page_at(c, &c->carry_pages[voxel / DIRECTORY_VOXELS], DIRECTORY_LINES * sizeof(ff_page));
    double *line = page_at(c, &directory[voxel % DIRECTORY_VOXELS / LINE_VOXELS], line_bytes(c));
    return line + voxel % LINE_VOXELS * c->job->channels;
}

FF_INLINE int64_t wrapped(int64_t i, int64_t size) {
    return i < size ? i : i - size;
}

/* Carries one plane of all the windows that share a tally. */
__attribute__((noinline)) static void carry(const ff_carries *c, int64_t item, int64_t plane,
                                            const ff_voxel *first) {
    const ff_view *field = &c->job->field;
    const int64_t start = first->at[2] - first->at[2] % FF_TALLY_VOXELS;
    const int64_t length = ff_min(FF_TALLY_VOXELS - 1 + c->taps[2], c->size[2]);
    if (!field->batch) item = 0;
    for (int b = 0; b < c->taps[1]; b++) {
        const int64_t line = wrapped(first->at[1] + b, c->size[1]);
        const int64_t number = ((item * c->size[0] + plane) * c->size[1] + line) * c->size[2];
        float *row = (float *)field->data +
                     (item * field->batch + plane * c->stride[0] + line * c->stride[1]);
        double *sums = NULL;
        for (int64_t k = 0; k < length; k++) {
            const int64_t i = wrapped(start + k, c->size[2]);
            const bool follows = sums && i > 0 && (number + i) % LINE_VOXELS > 0;
            sums = follows ? sums + c->job->channels : carries_of(c, (uint64_t)(number + i));
            for (int64_t channel = 0; channel < c->job->channels; channel++) {
                float *voxel = row + (i * c->stride[2] + channel * field->channel);
                sums[channel] += *voxel;
                *voxel = 0;
            }
        }
    }
}

void ff_tally_windows(const ff_carries *carries, int64_t item, const ff_voxel *first, int count,
                      ff_slab slab) {
    const ff_carries c = *carries;
    /* One point a voxel makes a quarter of taps[0] tallies, so it seldom leads to a carry. */
    const int due = c.taps[0] + 2;
    for (const ff_voxel *end = first + count; first < end; first++) {
        const uint64_t in_plane = (uint64_t)(item * c.item_tallies + first->at[1] * c.row_tallies) +
                                  (uint64_t)first->at[2] / FF_TALLY_VOXELS;
        for (int a = 0; a < c.taps[0]; a++) {
            const int64_t plane = wrapped(first->at[0] + a, c.size[0]);
            if ((uint64_t)(plane - slab.begin) >= (uint64_t)(slab.end - slab.begin)) continue;
            const uint64_t i = in_plane + (uint64_t)(plane * c.plane_tallies);
            uint8_t *tallies = page_at(carries, &c.tally_pages[i / FF_TALLY_PAGE], FF_TALLY_PAGE);
            if (++tallies[i % FF_TALLY_PAGE] < due) continue;
            tallies[i % FF_TALLY_PAGE] = 0;
            carry(carries, item, plane, first);
        }
    }
}

static void add_line(const ff_carries *c, const double *sums, int64_t first) {
    const ff_view *field = &c->job->field;
    const int64_t channels = c->job->channels;
    for (int64_t voxel = first; voxel < first + LINE_VOXELS; voxel++, sums += channels) {
        int64_t offset = 0, rest = voxel;
        bool is_placed = false;
        for (int64_t channel = 0; channel < channels; channel++) {
            if (sums[channel] == 0) continue;
            for (int a = 2; !is_placed && a >= 0; rest /= c->size[a--])
                offset += rest % c->size[a] * c->stride[a];
            is_placed = true;
            float *to =
                (float *)field->data + (offset + rest * field->batch + channel * field->channel);
            *to = (float)(sums[channel] + *to);
        }
    }
}

static void add_directories(void *state, int64_t begin, int64_t end) {
    const ff_carries *c = state;
    for (int64_t i = begin; i < end; i++) {
        ff_page *directory = (ff_page *)atomic_load(&c->carry_pages[i]);
        for (int line = 0; directory && line < DIRECTORY_LINES; line++) {
            const double *sums = (const double *)atomic_load(&directory[line]);
            if (sums) add_line(c, sums, i * DIRECTORY_VOXELS + line * LINE_VOXELS);
        }
    }
}

void ff_carries_close(const ff_carries *carries, int threads) {
    if (carries->job->carry.job + 1 == carries->job->carry.jobs)
        ff_parallel_for(threads, count_directories(carries), add_directories, (void *)carries);
}
