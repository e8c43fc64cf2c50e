/* resize: the SIMD leaves. The tap tables hold the order and the boundary, so the passes are built
 * for each ndim only. */
#include "passes.h"

#define RESAMPLE_STAGE(unused, ndim)                                                         \
    static void resample_##ndim##d(const ff_resize_job *job, const ff_cpu_resize_plan *plan, \
                                   void *scratch, int64_t begin, int64_t end) {              \
        resize_tiles(ndim, job, plan, scratch, begin, end);                                  \
    }
#define SLOT(ndim, order, bound) \
    {.resample = resample_##ndim##d, .fill_taps = FF_TAPS_FILL(FF_REAL_BITS, order, bound)},

FF_EACH_NDIM(RESAMPLE_STAGE, ~)
static const ff_resize_leaf leaves[] = {FF_RESIZE_LEAVES(SLOT)};
const ff_resize_table FF_VARIANT(ff_resize, FF_TARGET) = {leaves};
