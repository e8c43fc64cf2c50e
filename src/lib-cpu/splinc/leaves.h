/* splinc: the stages and the table of a CPU template. The template includes this last, after it has
 * defined filter_lines(ndim, job, sweep, begin, end) and sweep_segment(radius, bound, segment). */
#ifndef FF_CPU_SPLINC_LEAVES_H
#define FF_CPU_SPLINC_LEAVES_H

#include "plan.h"

#define FILTER_STAGE(unused, ndim)                                                                \
    static void filter_##ndim##d(const ff_splinc_job *job, ff_splinc_sweep *sweep, int64_t begin, \
                                 int64_t end) {                                                   \
        filter_lines(ndim, job, sweep, (ff_index)begin, (ff_index)end);                           \
    }
#define SWEEP_STAGE(BOUND, radius)                                                 \
    static void sweep_radius##radius##_##BOUND(const void *argument) {             \
        const segment *s = argument;                                               \
        sweep_segment(radius, ff_leaf_bound(FF_LEAF(0, ANY, BOUND), s->bound), s); \
    }
#define SWEEP_STAGES(unused, bound) FF_EACH_SPLINC_RADIUS(SWEEP_STAGE, bound)
#define SWEEP(bound, radius) sweep_radius##radius##_##bound,
#define SLOT(ndim, bound) \
    {filter_##ndim##d, {sweep_radius0_ANY, FF_EACH_SPLINC_RADIUS(SWEEP, bound)}},

FF_EACH_NDIM(FILTER_STAGE, ~)
SWEEP_STAGE(ANY, 0)
FF_EACH_BOUND(SWEEP_STAGES, ~)
static const ff_splinc_leaf leaves[] = {FF_SPLINC_LEAVES(SLOT)};
const ff_splinc_table FF_VARIANT(ff_splinc, FF_TARGET) = {leaves};

#endif
