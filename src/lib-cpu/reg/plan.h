/* Regularisers: how a job is cut into tiles, and what the loop over them asks of a leaf. */
#ifndef FF_CPU_REG_PLAN_H
#define FF_CPU_REG_PLAN_H

#include "kernels/dispatch/reg_dispatch.h"
#include "lib-cpu/runtime/threads.h"

enum {
    /* In three dimensions, the rows of a ring are a constant apart, which frees their registers.
     * Each has a cache line of padding on either side. */
    FF_REG_ROW_BYTES = 1024,
    FF_REG_PITCH_BYTES = FF_REG_ROW_BYTES + 2 * FF_CACHE_LINE,
    FF_REG_MAX_GROUP = 16,
    FF_REG_FACTOR_ROWS = 14 /* rows of factors, in reg_ring.h */
};

typedef struct {
    int64_t tiles[3]; /* along each axis */
    bool is_scalar;   /* too many channels are coupled for the vector leaves */
    ff_team team;

    /* The vector leaves take a group of channels at a time. Their scratch is rows of `pitch`
     * elements, and each of these parts starts at the row with that number. */
    int64_t group, pitch;
    int64_t ring_rows, ring_planes; /* for each channel */
    int64_t x_ring, other_ring, weight_ring, factor_rows, diagonal, rhs, solver;
} ff_reg_tile_plan;

typedef struct {
    int64_t item, begin[3], end[3];
} ff_reg_tile;

/* The tiles of FF_REG_ENERGY and FF_REG_RELAX depend on the job's shape and type alone. */
ff_reg_tile_plan ff_reg_plan_tiles(const ff_context *ctx, const ff_reg_job *job);

ff_reg_tile ff_reg_tile_at(const ff_reg_job *job, const ff_reg_tile_plan *plan, int64_t item,
                           const int64_t number[3]);

/* Whether the two ends of a tile's rows are neighbours. */
static inline bool ff_reg_tile_wraps(const ff_reg_job *job, const ff_reg_tile_plan *plan) {
    return job->axis[2].bound == FF_BOUND_DFT && plan->tiles[2] == 1;
}

/* Returns the tile's part of an energy. A relaxation takes its rows in order, and in each the
 * colours of ff_colour_of, with a period one more than the job's radius. */
typedef double ff_reg_leaf(const ff_reg_job *job, const ff_reg_tile_plan *plan,
                           const ff_reg_tile *tile, void *scratch);

typedef struct {
    ff_reg_leaf *const *leaves;
} ff_reg_table;

#endif
