/* Regularisers: the SIMD leaves. Each has the loader of its bound, and the stencils of its kind
 * and ndim. */
#include "loader.h"
#include "row_stencils.h"
#include "sweep.h"

#define LOADER_STAGES(unused, bound)                                                           \
    static void load_row_##bound(const ff_cursor *cur, const ff_ring *ring, ff_index plane,    \
                                 ff_index row) {                                               \
        ff_load_row(FF_BOUND_##bound, cur, ring, plane, row);                                  \
    }                                                                                          \
    static void refresh_halo_##bound(const ff_cursor *cur) {                                   \
        ff_refresh_halo(FF_BOUND_##bound, cur);                                                \
    }                                                                                          \
    static void find_factors_##bound(const ff_cursor *cur, int d, ff_index i, ff_planar out) { \
        ff_find_factors(FF_BOUND_##bound, cur, d, i, out);                                     \
    }
FF_EACH_BOUND(LOADER_STAGES, ~)

#define STENCIL_STAGE(name, kind, ndim)                                          \
    static void name##_##kind##_##ndim##d(const ff_cursor *cur, ff_planar out) { \
        ff_##name##_rows(FF_REG_KIND_##kind, ndim, cur, out);                    \
    }
FF_EACH_REG_KIND(FF_EACH_NDIM, STENCIL_STAGE, product)
FF_EACH_REG_KIND(FF_EACH_NDIM, STENCIL_STAGE, diagonal)
FF_EACH_REG_KIND(FF_EACH_NDIM, STENCIL_STAGE, density)

#define LEAF(kind, ndim, bound)                                                        \
    static const ff_reg_leaf leaf_##kind##_##ndim##d_##bound = {                       \
        load_row_##bound,           refresh_halo_##bound,        find_factors_##bound, \
        product_##kind##_##ndim##d, diagonal_##kind##_##ndim##d, density_##kind##_##ndim##d};
FF_REG_LEAVES(LEAF)

#define SLOT(kind, ndim, bound) &leaf_##kind##_##ndim##d_##bound,
static const ff_reg_leaf *const leaves[] = {FF_REG_LEAVES(SLOT)};
const ff_reg_table FF_VARIANT(ff_reg, FF_TARGET) = {sweep_tile, leaves};
