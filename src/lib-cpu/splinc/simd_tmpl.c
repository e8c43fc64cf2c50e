/* splinc in vectors. The recursion along a line is serial, so the lanes are different lines.
 *
 * Lines that are adjacent in memory are swept where they lie. Any others are transposed into a
 * small tile, a strand of them at a time. */
#include "lib-cpu/simd/transpose.h"
#include "plan.h"

#include "kernels/splinc/sweep.h"
#include "lib/core/fail.h"

enum {
    GROUP_VECTORS = 2, /* independent recursions, which hide each other's latency */
    GROUP_LINES = GROUP_VECTORS * FF_LANES,
    PANEL_GROUPS = 4096 / (GROUP_LINES * sizeof(ff_real)), /* a page of each sample's row */
    PANEL_SAMPLES = 8, /* rows of a panel that are streamed at once */
    TILE_SAMPLES = 32768 / (GROUP_LINES * sizeof(ff_real))
};

typedef struct {
    ff_sweep vector[GROUP_VECTORS];
    bool in_gap; /* some lane is */
} group_state;

/* `count` samples of a sweep, in the order that it takes them, for adjacent strands. */
typedef struct {
    const ff_recursion *table;
    ff_index first, direction, length;
    int order, bound, count, groups;
    bool starts; /* with the sweep's first sample */
    ff_real lead;
    const ff_real *in;
    ff_real *out; /* NULL while running in */
    ptrdiff_t in_step, out_step;
    group_state *state;
} segment;

FF_INLINE bool has_holes(const ff_vec value[GROUP_VECTORS]) {
    return !ff_all(ff_is_finite(value[0] + value[1]));
}

/* Sweeps from sample t of the stretch, and returns the one that it stops before: the end, or a hole
 * unless it `handles_holes`. */
FF_INLINE int sweep_samples(int radius, int bound, bool handles_holes, const segment *s, int group,
                            int t) {
    const ff_real *in = s->in + group * GROUP_LINES;
    ff_real discarded[GROUP_LINES], *out = s->out ? s->out + group * GROUP_LINES : discarded;
    const ptrdiff_t in_step = s->in_step, out_step = s->out ? s->out_step : 0;
    const ff_recursion *table = s->table;
    const ff_index length = s->length, direction = s->direction;
    const int count = s->count, first = s->starts ? 0 : -1;
    const ff_real lead = s->lead;
    group_state *saved = &s->state[group];
    ff_sweep state[GROUP_VECTORS] = {saved->vector[0], saved->vector[1]};
    for (ff_index i = s->first + t * direction; t < count; t++, i += direction) {
        const ff_recursion row = table[ff_factor_index(bound, i, length)];
        const ff_vec value[] = {ff_load(in + t * in_step), ff_load(in + t * in_step + FF_LANES)};
        if (radius > 0 && !handles_holes && __builtin_expect(has_holes(value), 0)) break;
        FF_UNROLL
        for (int v = 0; v < GROUP_VECTORS; v++)
            ff_store(out + t * out_step + v * FF_LANES,
                     handles_holes
                         ? ff_sweep_any_sample(radius, &row, lead, t == first, value[v], &state[v])
                         : ff_sweep_sample(radius, &row, value[v], state[v].past));
    }
    FF_UNROLL
    for (int v = 0; v < GROUP_VECTORS; v++) {
        FF_UNROLL
        for (int j = 0; j < radius; j++) saved->vector[v].past[j] = state[v].past[j];
        if (handles_holes) saved->vector[v].gap = state[v].gap;
    }
    if (handles_holes) saved->in_gap = !ff_all(state[0].gap + state[1].gap == 0);
    return t;
}

FF_RARE void sweep_holes(const segment *s, int group, int t) {
    if (s->order / 2 == 1) sweep_samples(1, s->bound, true, s, group, t);
    if (s->order / 2 == 2) sweep_samples(2, s->bound, true, s, group, t);
    if (s->order / 2 == 3) sweep_samples(3, s->bound, true, s, group, t);
}

FF_INLINE void sweep_group(int radius, int bound, const segment *s, int group) {
    const int t = s->state[group].in_gap ? 0 : sweep_samples(radius, bound, false, s, group, 0);
    if (t < s->count) sweep_holes(s, group, t);
}

FF_INLINE void sweep_segment(ff_leaf leaf, const segment *s) {
    const int order = ff_leaf_order(leaf, s->order), bound = ff_leaf_bound(leaf, s->bound);
    for (int group = 0; group < s->groups; group++) {
        if (order < 2) {
            sweep_group(0, bound, s, group);
        } else if (order < 4) {
            sweep_group(1, bound, s, group);
        } else if (order < 6) {
            sweep_group(2, bound, s, group);
        } else {
            sweep_group(3, bound, s, group);
        }
    }
}

typedef struct {
    const ff_splinc_job *job;
    void (*sweep)(const segment *s);
    ff_recursion table[2][FF_FACTOR_ROWS]; /* forward, then backward */
} solver;

/* Where some lines start. With `offset`, they are one strand at those offsets; else adjacent. */
typedef struct {
    ff_real *data;
    ptrdiff_t step;
    const ff_index *offset;
} lines;

static void pack(ff_real *tile, lines from, ff_index first, int count) {
    for (int lane = 0; lane < GROUP_LINES; lane += FF_LANES) {
        ff_vec x[FF_LANES_128];
        int t = 0;
        for (; from.step == 1 && t + FF_LANES_128 <= count; t += FF_LANES_128) {
            ff_load_across(from.data + first + t, from.offset + lane, FF_LANES_128, x);
            FF_UNROLL
            for (int j = 0; j < FF_LANES_128; j++)
                ff_store(&tile[(t + j) * GROUP_LINES + lane], x[j]);
        }
        for (; t < count; t++) {
            ff_load_across(from.data + (first + t) * from.step, from.offset + lane, 1, x);
            ff_store(&tile[t * GROUP_LINES + lane], x[0]);
        }
    }
}

static void unpack(lines to, const ff_real *tile, ff_index first, int count) {
    for (int lane = 0; lane < GROUP_LINES; lane += FF_LANES) {
        int t = 0;
        for (; to.step == 1 && t + FF_LANES_128 <= count; t += FF_LANES_128) {
            ff_vec x[FF_LANES_128];
            FF_UNROLL
            for (int j = 0; j < FF_LANES_128; j++)
                x[j] = ff_load(&tile[(t + j) * GROUP_LINES + lane]);
            ff_store_across(to.data + first + t, to.offset + lane, FF_LANES_128, x);
        }
        for (int i = lane; t < count && i < lane + FF_LANES; i++)
            for (int rest = t; rest < count; rest++)
                to.data[to.offset[i] + (first + rest) * to.step] = tile[rest * GROUP_LINES + i];
    }
}

/* Takes the stretch's next samples from `in` to `out`, whose data is NULL while running in. */
static void advance(const solver *solve, segment *s, lines in, lines out) {
    if (!in.offset) {
        s->in = in.data + s->first * in.step;
        s->out = out.data ? out.data + s->first * out.step : NULL;
        s->in_step = s->direction * in.step;
        s->out_step = s->direction * out.step;
        solve->sweep(s);
        return;
    }
    _Alignas(ff_vec) ff_real tile[TILE_SAMPLES * GROUP_LINES];
    const ff_index lowest = s->direction > 0 ? s->first : s->first - (s->count - 1);
    pack(tile, in, lowest, s->count);
    s->in = s->out = &tile[(s->first - lowest) * GROUP_LINES];
    s->in_step = s->out_step = s->direction * GROUP_LINES;
    solve->sweep(s);
    if (out.data) unpack(out, tile, lowest, s->count);
}

static void sweep(const solver *solve, bool backward, int groups, lines in, lines out) {
    const ff_splinc_job *job = solve->job;
    const ff_index n = (ff_index)job->length;
    const int most = groups > 1 ? PANEL_SAMPLES : TILE_SAMPLES;
    group_state state[PANEL_GROUPS];
    memset(state, 0, groups * sizeof *state);
    segment s = {.table = solve->table[backward],
                 .direction = backward ? -1 : 1,
                 .length = n,
                 .order = job->order,
                 .bound = job->bound,
                 .groups = groups,
                 .starts = true,
                 .lead = (ff_real)job->lead,
                 .state = state};
    for (ff_index step = job->bound == FF_BOUND_DFT ? -job->horizon : 0; step < n;
         step += s.count) {
        const ff_index wrapped = step < 0 ? (step % n + n) % n : step;
        s.first = backward ? n - 1 - wrapped : wrapped;
        s.count = (int)ff_min(n - wrapped, most);
        advance(solve, &s, in, step < 0 ? (lines){0} : out);
        s.starts = false;
    }
}

static void solve_lines(const solver *solve, int groups, lines in, lines out) {
    sweep(solve, false, groups, in, out);
    if (solve->job->order > 1) sweep(solve, true, groups, out, out);
}

/* Short lines stay in their tile for both sweeps. */
static void solve_group(const solver *solve, lines in, lines out) {
    const int64_t n = solve->job->length;
    if (n > TILE_SAMPLES) {
        solve_lines(solve, 1, in, out);
        return;
    }
    _Alignas(ff_vec) ff_real tile[TILE_SAMPLES * GROUP_LINES];
    const lines packed = {tile, GROUP_LINES, NULL};
    pack(tile, in, 0, (int)n);
    solve_lines(solve, 1, packed, packed);
    unpack(out, tile, 0, (int)n);
}

static void read_factors(solver *solve) {
    const ff_splinc_job *job = solve->job;
    const int64_t rows =
        job->bound == FF_BOUND_DFT ? FF_FACTOR_ROWS : ff_min(job->length, FF_FACTOR_ROWS);
    for (int backward = 0; backward < 2; backward++)
        for (int i = 0; job->order > 1 && i < rows; i++)
            solve->table[backward][i] = ff_recursion_of(&job->factors[backward][i]);
}

/* Lines from `line` up to `end` that are adjacent in both arrays, in whole strands. */
static int adjacent_groups(const ff_splinc_job *job, ff_index line, ff_index end) {
    if (job->in_stride[2] != 1 || job->out_stride[2] != 1 || job->lines[2] < GROUP_LINES) return -1;
    const int64_t count = ff_min(end - line, job->lines[2] - line % job->lines[2]);
    return (int)ff_min(count / GROUP_LINES, PANEL_GROUPS);
}

FF_INLINE void filter_lines(int ndim, const ff_splinc_job *job,
                            void (*sweep_of_leaf)(const segment *), ff_index line, ff_index end) {
    solver solve;
    solve.job = job;
    solve.sweep = sweep_of_leaf;
    read_factors(&solve);
    while (line < end) {
        lines in = {(ff_real *)job->in, job->in_step, NULL}, out = {job->out, job->out_step, NULL};
        const int groups = adjacent_groups(job, line, end);
        if (groups > 0) {
            in.data += ff_line_offset(ndim, job, job->in_stride, line);
            out.data += ff_line_offset(ndim, job, job->out_stride, line);
            solve_lines(&solve, groups, in, out);
            line += groups * GROUP_LINES;
            continue;
        }
        /* Spare lanes repeat the last line. A strand stops where adjacent lines start again. */
        ff_index count = (ff_index)ff_min(end - line, GROUP_LINES), in_offset[GROUP_LINES],
                 out_offset[GROUP_LINES];
        if (groups == 0) count = (ff_index)ff_min(count, job->lines[2] - line % job->lines[2]);
        for (int i = 0; i < GROUP_LINES; i++) {
            const ff_index lane_line = line + (ff_index)ff_min(i, count - 1);
            in_offset[i] = ff_line_offset(ndim, job, job->in_stride, lane_line);
            out_offset[i] = ff_line_offset(ndim, job, job->out_stride, lane_line);
        }
        in.offset = in_offset;
        out.offset = out_offset;
        solve_group(&solve, in, out);
        line += count;
    }
}

/* An image's zero background makes the recursion decay through the subnormal numbers, which many
 * x86 processors compute a hundred times more slowly. A leaf flushes them to zero. */
static unsigned flush_subnormals(void) {
#ifdef __x86_64__
    const unsigned mode = _MM_GET_FLUSH_ZERO_MODE();
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
    return mode;
#else
    return 0;
#endif
}

static void restore_subnormals(const unsigned *mode) {
#ifdef __x86_64__
    _MM_SET_FLUSH_ZERO_MODE(*mode);
#else
    (void)mode;
#endif
}

#define LINES_STAGE(unused, ndim)                                                                  \
    static void filter_##ndim##d(const ff_splinc_job *job, void (*sweep_of_leaf)(const segment *), \
                                 int64_t begin, int64_t end) {                                     \
        FF_SCOPED(restore_subnormals) const unsigned mode = flush_subnormals();                    \
        filter_lines(ndim, job, sweep_of_leaf, (ff_index)begin, (ff_index)end);                    \
    }
#define SWEEP_STAGE(unused, order, bound)                   \
    static void sweep_##order##_##bound(const segment *s) { \
        sweep_segment(FF_LEAF(0, order, bound), s);         \
    }
#define LEAF(ndim, order, bound)                                                            \
    static void splinc_##ndim##d_##order##_##bound(const ff_splinc_job *job, int64_t begin, \
                                                   int64_t end) {                           \
        filter_##ndim##d(job, sweep_##order##_##bound, begin, end);                         \
    }
#define SLOT(ndim, order, bound) splinc_##ndim##d_##order##_##bound,

FF_EACH_NDIM(LINES_STAGE, ~)
FF_EACH_ORDER(FF_EACH_BOUND, SWEEP_STAGE, ~)
FF_SPLINC_LEAVES(LEAF)
static ff_splinc_leaf *const leaves[] = {FF_SPLINC_LEAVES(SLOT)};
const ff_splinc_table FF_VARIANT(ff_splinc, FF_TARGET) = {leaves};
