/* resize_labels: rows of the result, on the context's threads. Most windows hold one label, so a
 * row is filled for as long as the voxels under it agree, and only mixed windows need a vote. */
#include "hash_table.h"
#include "lib-cpu/runtime/threads.h"

enum {
    SEGMENT = 512, /* samples of a row, whose windows a thread keeps */
    RANGES_PER_THREAD = 16
};

/* 16-byte vectors, which every instruction set has. The scan is memory-bound, so wider ones would
 * gain nothing. */
typedef uint64_t words __attribute__((vector_size(16)));

typedef struct {
    const ff_resize_labels_job *job;
    ff_team team;
    int64_t length, segments, rows; /* a row here is one segment */
    int table_bits;                 /* 0 if the windows are pairs */
} plan;

/* One thread's row. Axis 2 of the box and of the pairs moves along it. */
typedef struct {
    ff_label_box box;
    ff_label_pair pair[FF_MAX_DIM];
    ff_tally_table table;
    ff_label_window *windows;
    int64_t count;
    void *out;
} row;

static plan plan_of(const ff_context *ctx, const ff_resize_labels_job *job) {
    const ff_label_axis *axis = job->axis;
    const int64_t items = job->loop[0].size * job->loop[1].size, m = axis[2].grid.m;
    const double volume = (double)ff_window_volume(job);
    /* Large windows get short segments, so that a small result still uses several threads. */
    plan p = {.job = job,
              .length = ff_min(ff_min(m, SEGMENT), (int64_t)(0x1p18 / volume) + 1),
              .table_bits = ff_has_pairs(job) ? 0 : ff_tally_table_bits(job)};
    p.segments = ff_ceil_div(m, p.length);
    p.rows = items * p.segments * axis[0].grid.m * axis[1].grid.m;
    p.team.threads =
        (int)ff_min(ff_threads_for(ctx, (double)p.rows * (double)p.length * volume), p.rows);
    const int64_t bytes =
        p.length * (int64_t)sizeof(ff_label_window) + ff_tally_table_bytes(p.table_bits);
    p.team.scratch_bytes = bytes;
    return p;
}

/* How many of the 32 bytes from voxel k on hold the pattern, in every line of the box. */
FF_INLINE int matching_bytes(int bytes, const ff_label_box *box, int64_t k, uint64_t pattern) {
    const ff_label_window *w = box->window;
    const int64_t plane = box->axis[0].grid.in_stride, line = box->axis[1].grid.in_stride;
    words low = {0}, high = {0};
    for (int64_t i = w[0].first; i <= w[0].last; i++)
        for (int64_t j = w[1].first; j <= w[1].last; j++) {
            const char *from = (const char *)box->in + (i * plane + j * line + k) * bytes;
            words a, b;
            memcpy(&a, from, sizeof a);
            memcpy(&b, from + sizeof a, sizeof b);
            low |= a ^ pattern;
            high |= b ^ pattern;
        }
    const uint64_t differences[] = {low[0], low[1], high[0], high[1]};
    if (!((low | high)[0] | (low | high)[1])) return 2 * sizeof(words);
    int word = 0;
    while (!differences[word]) word++;
    return 8 * word + __builtin_ctzll(differences[word]) / 8;
}

/* The first k from `begin` on at which a line of the box has another label, or else `end`. */
FF_INLINE int64_t end_of_run(int bytes, const ff_label_box *box, int64_t begin, int64_t end,
                             uint64_t label) {
    const ff_label_window *w = box->window;
    const int64_t step = 2 * (int)sizeof(words) / bytes;
    if (box->axis[2].grid.in_stride == 1 && end - begin >= step &&
        __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__) {
        const uint64_t pattern = label * (UINT64_MAX / (UINT64_MAX >> (64 - 8 * bytes)));
        for (int64_t k = begin;; k = ff_min(k + step, end - step)) {
            const int count = matching_bytes(bytes, box, k, pattern) / bytes;
            if (count < step || k + step == end) return k + count;
        }
    }
    for (int64_t k = begin; k < end; k++)
        for (int64_t i = w[0].first; i <= w[0].last; i++)
            for (int64_t j = w[1].first; j <= w[1].last; j++)
                if (ff_box_label(bytes, box, i, j, k) != label) return k;
    return end;
}

FF_INLINE ff_label_result vote(int bytes, row *r, int64_t sample) {
    const ff_label_axis *axis = &r->box.axis[2];
    if (r->table.slots) {
        r->box.window[2] = r->windows[sample];
        return ff_vote_in_table(bytes, &r->box, &r->table);
    }
    r->pair[axis->component] = ff_label_pair_of(axis, &r->windows[sample]);
    return ff_vote_in_pairs(bytes, r->box.in, r->pair);
}

FF_INLINE void fill_row(int bytes, row *r) {
    const ff_label_window *windows = r->windows, *outer = r->box.window;
    const int64_t count = r->count, stride = r->box.axis[2].grid.out_stride;
    void *out = r->out;
    for (int64_t s = 0; s < count;) {
        const int64_t begin = windows[s].first;
        const uint64_t label = ff_box_label(bytes, &r->box, outer[0].first, outer[1].first, begin);
        const int64_t end = end_of_run(bytes, &r->box, begin, windows[count - 1].last + 1, label);
        for (; s < count && windows[s].last < end; s++)
            ff_store_bits(out, bytes, s * stride, label);
        for (bool is_mixed = true; s < count && is_mixed; s++) {
            const ff_label_result result = vote(bytes, r, s);
            ff_store_bits(out, bytes, s * stride, result.label);
            is_mixed = !result.is_unanimous;
        }
    }
}

static void place_row(row *r, int d, int64_t sample) {
    const ff_label_axis *axis = &r->box.axis[d];
    r->box.window[d] = ff_label_window_of(axis, sample);
    r->pair[axis->component] = ff_label_pair_of(axis, &r->box.window[d]);
}

/* Rows are numbered by item, segment, axis 0 and axis 1, so that neighbours share their windows. */
static void fill_rows(const void *state, void *scratch, int64_t begin, int64_t end) {
    const plan *p = state;
    const ff_resize_labels_job *job = p->job;
    const ff_resize_axis *planes = &job->axis[0].grid, *lines = &job->axis[1].grid;
    const ff_resize_axis *samples = &job->axis[2].grid;
    row r = {.box = {.axis = job->axis}, .windows = scratch};
    if (p->table_bits) r.table = ff_tally_table_in(r.windows + p->length, p->table_bits);
    for (int64_t number = begin, placed = -1; number < end;) {
        const int64_t plane = number / lines->m, segment = plane / planes->m, i = plane % planes->m;
        const int64_t first = segment % p->segments * p->length;
        const ff_resize_loop item = ff_item_offsets(job, segment / p->segments);
        r.count = ff_min(p->length, samples->m - first);
        for (int64_t s = 0; placed != first && s < r.count; s++)
            r.windows[s] = ff_label_window_of(&job->axis[2], first + s);
        placed = first;
        r.box.in = (const char *)job->in + item.in_stride * job->bytes;
        place_row(&r, 0, i);
        for (int64_t j = number % lines->m; j < lines->m && number < end; j++, number++) {
            place_row(&r, 1, j);
            r.out = (char *)job->out + (item.out_stride + i * planes->out_stride +
                                        j * lines->out_stride + first * samples->out_stride) *
                                           job->bytes;
            if (job->bytes == 1) fill_row(1, &r);
            if (job->bytes == 2) fill_row(2, &r);
            if (job->bytes == 4) fill_row(4, &r);
            if (job->bytes == 8) fill_row(8, &r);
        }
    }
}

static ff_status reserve_job(ff_context *ctx, const ff_resize_labels_job *job) {
    return ff_team_reserve(ctx, plan_of(ctx, job).team, 0);
}

static ff_status run_job(ff_context *ctx, const ff_resize_labels_job *job) {
    const plan p = plan_of(ctx, job);
    ff_team_run(ctx, p.team, p.rows, RANGES_PER_THREAD, fill_rows, &p);
    return FF_OK;
}

const ff_resize_labels_driver ff_cpu_resize_labels = {.reserve = reserve_job, .run = run_job};
