/* splinc: one SIMD sweep over a segment of some lines. The recursion along a line is serial, so
 * each lane is a different line. */
#ifndef FF_CPU_SPLINC_SEGMENT_H
#define FF_CPU_SPLINC_SEGMENT_H

#include "kernels/splinc/sweep.h"
#include "lib-cpu/simd/vector.h"

/* A group is the lines that are swept together. */
enum {
    GROUP_VECTORS = 2, /* independent recursions, which hide each other's latency */
    GROUP_LINES = GROUP_VECTORS * FF_LANES
};

typedef struct {
    ff_sweep vector[GROUP_VECTORS];
    bool in_gap; /* the latest sample of some lane is a hole */
} group_state;

/* `count` samples of a sweep, in the order that it takes them, for adjacent groups of lines. */
typedef struct {
    const ff_recursion *table;
    ff_index first, direction, length;
    int order, bound, count, groups;
    bool starts; /* at an end of the lines, which dft does not have */
    ff_real lead;
    const ff_real *in;
    ff_real *out; /* NULL during the warm-up */
    ptrdiff_t in_step, out_step;
    group_state *state;
    ff_vec (*widest_gap)[GROUP_VECTORS]; /* of each lane so far, by group; or NULL */
} segment;

FF_INLINE bool has_holes(const ff_vec value[GROUP_VECTORS]) {
    return !ff_all(ff_is_finite(value[0] + value[1]));
}

/* Sweeps from sample t of the segment, and returns where it stopped: at the end, or at the first
 * hole unless it `handles_holes`. */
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
    ff_vec *widest_gap = s->widest_gap ? s->widest_gap[group] : NULL;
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
        FF_UNROLL
        for (int v = 0; v < GROUP_VECTORS; v++)
            if (handles_holes && widest_gap)
                widest_gap[v] = ff_greater(widest_gap[v], state[v].gap);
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

FF_INLINE void sweep_segment(int radius, int bound, const segment *s) {
    for (int group = 0; group < s->groups; group++) {
        const int t = s->state[group].in_gap ? 0 : sweep_samples(radius, bound, false, s, group, 0);
        if (t < s->count) sweep_holes(s, group, t);
    }
}

#endif
