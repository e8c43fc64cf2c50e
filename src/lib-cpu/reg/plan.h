/* Regularisers: how a job is cut into tiles, and what a leaf is given. */
#ifndef FF_CPU_REG_PLAN_H
#define FF_CPU_REG_PLAN_H

#include "kernels/dispatch/reg_dispatch.h"
#include "lib-cpu/runtime/threads.h"

enum {
    /* In three dimensions, the rows of a ring have a constant pitch, so that their offsets need
     * no registers. Each row has a cache line of padding on either side. */
    FF_REG_ROW_BYTES = 1024,
    FF_REG_PITCH_BYTES = FF_REG_ROW_BYTES + 2 * FF_CACHE_LINE,
    FF_REG_MAX_GROUP = 16,
    FF_REG_FACTOR_ROWS = 14 /* the boundary factors and colours of cursor.h */
};

typedef struct {
    int64_t tiles[3]; /* along each axis */
    bool is_scalar;   /* too many channels are coupled for the SIMD leaves */
    ff_team team;

    /* The SIMD leaves take a group of channels at a time. Their scratch is rows of `pitch`
     * elements, and x_ring to solver are the numbers of the rows at which its parts start. */
    int64_t group, pitch;
    int64_t ring_rows, ring_planes; /* for each channel */
    int64_t x_ring, other_ring, weight_ring, factor_rows, diagonal, rhs, solver;
} ff_reg_tile_plan;

typedef struct {
    int64_t item, begin[3], end[3];
} ff_reg_tile;

/* The tiles of FF_REG_ENERGY and FF_REG_RELAX depend only on the job's shape and type, so that
 * results do not depend on the number of threads. */
ff_reg_tile_plan ff_reg_plan_tiles(const ff_context *ctx, const ff_reg_job *job);

ff_reg_tile ff_reg_tile_at(const ff_reg_job *job, const ff_reg_tile_plan *plan, int64_t item,
                           const int64_t number[3]);

/* Whether the two ends of a tile's rows are neighbours. */
static inline bool ff_reg_tile_wraps(const ff_reg_job *job, const ff_reg_tile_plan *plan) {
    return job->axis[2].bound == FF_BOUND_DFT && plan->tiles[2] == 1;
}

/* A struct of stages. The scalar and SIMD templates each define their own. */
typedef struct ff_reg_leaf ff_reg_leaf;

typedef struct {
    /* Runs a leaf's stages on one tile, and returns the tile's contribution to an energy. A
     * relaxation takes the rows in order, and in each row the colours of ff_colour_of, with a
     * period one more than the stencil's radius. */
    double (*run_tile)(const ff_reg_leaf *leaf, const ff_reg_job *job, const ff_reg_tile_plan *plan,
                       const ff_reg_tile *tile, void *scratch);
    const ff_reg_leaf *const *leaves;
} ff_reg_table;

#endif
