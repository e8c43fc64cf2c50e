/* splinc: the SIMD leaves. Lines that are adjacent in memory are swept directly, a panel of groups
 * at a time. Any others are transposed into a small tile, one group at a time. */
#include "lib-cpu/simd/transpose.h"
#include "lib/core/fail.h"
#include "plan.h"
#include "segment.h"

enum {
    PANEL_GROUPS = 4096 / (GROUP_LINES * sizeof(ff_real)), /* a page of each sample's row */
    PANEL_SAMPLES = 8, /* rows of a panel that are streamed at once */
    TILE_SAMPLES = 32768 / (GROUP_LINES * sizeof(ff_real))
};

typedef struct {
    const ff_splinc_job *job;
    ff_splinc_sweep *sweep;
    ff_recursion table[2][FF_FACTOR_ROWS]; /* forward, then backward */
} solver;

/* The start of some lines: one group at these offsets, or adjacent lines if `offset` is NULL. */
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

/* Sweeps the segment from `in` to `out`, whose data is NULL during the warm-up. */
FF_INLINE void advance(const solver *solve, segment *s, lines in, lines out) {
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

/* Steps below 0 are the warm-up of dft, and store nothing. */
FF_INLINE void sweep_steps(const solver *solve, segment *s, ff_index begin, ff_index end, lines in,
                           lines out) {
    const ff_index n = s->length;
    const int most = s->groups > 1 ? PANEL_SAMPLES : TILE_SAMPLES;
    for (ff_index step = begin; step < end; step += s->count) {
        const ff_index wrapped = step < 0 ? (step % n + n) % n : step;
        s->first = s->direction < 0 ? n - 1 - wrapped : wrapped;
        s->count = (int)ff_min(n - wrapped, most);
        advance(solve, s, in, step < 0 ? (lines){0} : out);
        s->starts = false;
    }
}

/* Repeats a group's warm-up from further back. Only the lanes that need it take the new state, so
 * that no line's result depends on the others in its group. */
FF_RARE void lengthen_warm_up(const solver *solve, const segment *first, int group,
                              const lines *panel) {
    group_state longer = {0};
    segment s = *first;
    s.groups = 1;
    s.state = &longer;
    s.widest_gap = NULL;
    const lines in = {panel->data + group * GROUP_LINES, panel->step, panel->offset};
    sweep_steps(solve, &s, -FF_HORIZONS_WITH_GAPS * solve->job->horizon, 0, in, (lines){0});
    for (int v = 0; v < GROUP_VECTORS; v++) {
        const ff_vec needs = ff_needs_long_warm_up(first->widest_gap[group][v]);
        ff_vec *past = first->state[group].vector[v].past;
        for (int j = 0; j < FF_SPLINC_MAX_RADIUS; j++)
            past[j] = ff_lanes_choose(needs, ff_lanes_of(0), longer.vector[v].past[j], past[j]);
    }
}

FF_INLINE void warm_up(const solver *solve, segment *s, lines in) {
    ff_vec widest_gap[PANEL_GROUPS][GROUP_VECTORS];
    for (int group = 0; group < s->groups; group++)
        widest_gap[group][0] = widest_gap[group][1] = ff_lanes_of(0);
    s->widest_gap = widest_gap;
    sweep_steps(solve, s, -solve->job->horizon, 0, in, (lines){0});
    for (int group = 0; group < s->groups; group++) {
        const ff_vec *gap = widest_gap[group];
        if (!ff_all(ff_needs_long_warm_up(gap[0]) + ff_needs_long_warm_up(gap[1]) == 0))
            lengthen_warm_up(solve, s, group, &in);
    }
    s->widest_gap = NULL;
}

static void sweep_lines(const solver *solve, bool backward, int groups, lines in, lines out) {
    const ff_splinc_job *job = solve->job;
    group_state state[PANEL_GROUPS];
    memset(state, 0, groups * sizeof *state);
    segment s = {.table = solve->table[backward],
                 .direction = backward ? -1 : 1,
                 .length = (ff_index)job->length,
                 .order = job->order,
                 .bound = job->bound,
                 .groups = groups,
                 .starts = job->bound != FF_BOUND_DFT,
                 .lead = (ff_real)job->lead,
                 .state = state};
    if (job->bound == FF_BOUND_DFT) warm_up(solve, &s, in);
    sweep_steps(solve, &s, 0, s.length, in, out);
}

static void solve_lines(const solver *solve, int groups, lines in, lines out) {
    sweep_lines(solve, false, groups, in, out);
    if (solve->job->order > 1) sweep_lines(solve, true, groups, out, out);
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

/* Lines from `line` up to `end` that are adjacent in both arrays, in whole groups. It is -1 if
 * the layout has no such group anywhere. */
static int adjacent_groups(const ff_splinc_job *job, ff_index line, ff_index end) {
    if (job->in_stride[2] != 1 || job->out_stride[2] != 1 || job->lines[2] < GROUP_LINES) return -1;
    const int64_t count = ff_min(end - line, job->lines[2] - line % job->lines[2]);
    return (int)ff_min(count / GROUP_LINES, PANEL_GROUPS);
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

FF_INLINE void filter_lines(int ndim, const ff_splinc_job *job, ff_splinc_sweep *sweep,
                            ff_index line, ff_index end) {
    FF_SCOPED(restore_subnormals) const unsigned mode = flush_subnormals();
    solver solve;
    solve.job = job;
    solve.sweep = sweep;
    read_factors(&solve);
    while (line < end) {
        lines in = {(ff_real *)job->in, job->in_step, NULL}, out = {job->out, job->out_step, NULL};
        const int groups = adjacent_groups(job, line, end);
        if (groups > 0) {
            in.data += ff_line_offset(ndim, job->lines, job->in_stride, line);
            out.data += ff_line_offset(ndim, job->lines, job->out_stride, line);
            solve_lines(&solve, groups, in, out);
            line += groups * GROUP_LINES;
            continue;
        }
        /* Spare lanes repeat the last line. A group stops where adjacent lines start again. */
        ff_index count = (ff_index)ff_min(end - line, GROUP_LINES), in_offset[GROUP_LINES],
                 out_offset[GROUP_LINES];
        if (groups == 0) count = (ff_index)ff_min(count, job->lines[2] - line % job->lines[2]);
        for (int i = 0; i < GROUP_LINES; i++) {
            const ff_index lane_line = line + (ff_index)ff_min(i, count - 1);
            in_offset[i] = ff_line_offset(ndim, job->lines, job->in_stride, lane_line);
            out_offset[i] = ff_line_offset(ndim, job->lines, job->out_stride, lane_line);
        }
        in.offset = in_offset;
        out.offset = out_offset;
        solve_group(&solve, in, out);
        line += count;
    }
}

#include "leaves.h"
