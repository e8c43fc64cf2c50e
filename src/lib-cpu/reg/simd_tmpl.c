/* Regularisers: the table of vector leaves. Rings hold the boundary, offsets are found once a row,
 * and only the stencils depend on ndim, so one function fills every slot, for both index widths. */
#include "plan.h"

#define LEAF FF_VARIANT_OF(ff_reg_sweep_tile, FF_REAL_BITS, 64, FF_TARGET)
ff_reg_leaf LEAF;

#if FF_INDEX_BITS == 64
#include "rows.h"

double LEAF(const ff_reg_job *job, const ff_reg_tile_plan *plan, const ff_reg_tile *tile,
            void *scratch) {
    return sweep_tile(job, plan, tile, scratch);
}
#endif

#define SLOT(kind, ndim, bound) LEAF,
static ff_reg_leaf *const leaves[] = {FF_REG_LEAVES(SLOT)};
const ff_reg_table FF_VARIANT(ff_reg, FF_TARGET) = {leaves};
