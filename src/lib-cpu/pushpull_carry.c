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
    /* One point a voxel makes a count of taps[0] / 4, so it seldom leads to a carry. */
    c.due = c.taps[0] + 4;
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
    carries->used = job->carry.memory;
    carries->tally_pages = carries->used + 1;
    carries->carry_pages = carries->tally_pages + count_tally_pages(carries);
    if (job->carry.job > 0) return;
    memset(job->carry.memory, 0, header_bytes(carries));
    atomic_init(carries->used, header_bytes(carries));
}

char *ff_take_page(const ff_carries *carries, ff_page *page, size_t bytes) {
    uint64_t place = 0;
    if (atomic_compare_exchange_strong(page, &place, FF_PAGE_BEING_CLEARED)) {
        place = atomic_fetch_add(carries->used, bytes);
        memset(carries->pool + place, 0, bytes);
        atomic_store_explicit(page, place, memory_order_release);
    }
    while (place == FF_PAGE_BEING_CLEARED) place = atomic_load(page);
    return carries->pool + place;
}

/* The carries of a voxel, which is numbered in C order through all the fields. */
static double *carries_of(const ff_carries *c, uint64_t voxel) {
    ff_page *directory =
        ff_page_at(c, &c->carry_pages[voxel / DIRECTORY_VOXELS], DIRECTORY_LINES * sizeof(ff_page));
    double *line = ff_page_at(c, &directory[voxel % DIRECTORY_VOXELS / LINE_VOXELS], line_bytes(c));
    return line + voxel % LINE_VOXELS * c->job->channels;
}

FF_INLINE int64_t wrapped(int64_t i, int64_t size) {
    return i < size ? i : i - size;
}

void ff_carry_voxels(const ff_carries *c, uint64_t tally) {
    const ff_view *field = &c->job->field;
    const int64_t channels = c->job->channels, rows = (int64_t)tally / c->row_tallies;
    const int64_t start = (int64_t)tally % c->row_tallies * FF_TALLY_VOXELS,
                  planes = rows / c->size[1];
    const int64_t item = planes / c->size[0], plane = planes % c->size[0];
    const int64_t length = ff_min(FF_TALLY_VOXELS - 1 + c->taps[2], c->size[2]);
    for (int b = 0; b < c->taps[1]; b++) {
        const int64_t line = wrapped(rows % c->size[1] + b, c->size[1]);
        const int64_t number = (planes * c->size[1] + line) * c->size[2];
        float *row = (float *)field->data +
                     (item * field->batch + plane * c->stride[0] + line * c->stride[1]);
        double *sums = NULL;
        for (int64_t k = 0; k < length; k++) {
            const int64_t i = wrapped(start + k, c->size[2]);
            const bool follows = sums && i > 0 && (number + i) % LINE_VOXELS > 0;
            sums = follows ? sums + channels : carries_of(c, (uint64_t)(number + i));
            for (int64_t channel = 0; channel < channels; channel++) {
                float *voxel = row + (i * c->stride[2] + channel * field->channel);
                sums[channel] += *voxel;
                *voxel = 0;
            }
        }
    }
}

static void add_line(const ff_carries *c, const double *sums, int64_t first) {
    const ff_view *field = &c->job->field;
    const int64_t channels = c->job->channels, end = ff_min(first + LINE_VOXELS, count_voxels(c));
    while (first < end) {
        const int64_t run = ff_min(end - first, c->size[2] - first % c->size[2]);
        int64_t offset = 0, rest = first;
        for (int a = 2; a >= 0; rest /= c->size[a--]) offset += rest % c->size[a] * c->stride[a];
        for (int64_t channel = 0; channel < channels; channel++) {
            float *row =
                (float *)field->data + (offset + rest * field->batch + channel * field->channel);
            for (int64_t i = 0; i < run; i++)
                row[i * c->stride[2]] =
                    (float)(sums[i * channels + channel] + row[i * c->stride[2]]);
        }
        first += run;
        sums += run * channels;
    }
}

static void add_directories(void *state, int64_t begin, int64_t end) {
    const ff_carries *c = state;
    for (int64_t i = begin; i < end; i++) {
        const ff_page *directory = (ff_page *)(c->pool + c->carry_pages[i]);
        for (int line = 0; c->carry_pages[i] && line < DIRECTORY_LINES; line++)
            if (directory[line])
                add_line(c, (double *)(c->pool + directory[line]),
                         i * DIRECTORY_VOXELS + line * LINE_VOXELS);
    }
}

void ff_carries_close(const ff_carries *carries, int threads) {
    if (carries->job->carry.job + 1 == carries->job->carry.jobs)
        ff_parallel_for(threads, count_directories(carries), add_directories, (void *)carries);
}
