/* resize: the table of vector leaves. The tap tables hold the order and the boundary, and offsets
 * are found once a row, so one function fills every slot, for both index widths. */
#include "kernels/common/variant.h"
#include "leaf.h"

#define LEAF FF_VARIANT_OF(ff_resize_sheets, FF_REAL_BITS, 64, FF_TARGET)
ff_resize_leaf LEAF;

#if FF_INDEX_BITS == 64
#include "passes.h"

void LEAF(const ff_resize_job *job, const ff_cpu_resize_plan *plan, void *scratch, int64_t begin,
          int64_t end) {
    resize_tiles(job, plan, scratch, begin, end);
}
#endif

#define SLOT(ndim, order, bound) LEAF,
static ff_resize_leaf *const leaves[] = {FF_RESIZE_LEAVES(SLOT)};
const ff_resize_table FF_VARIANT(ff_resize, FF_TARGET) = {leaves};
