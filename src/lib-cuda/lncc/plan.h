/* LNCC on CUDA. A *round* is some channels of some items, and each row of a grid is one of their
 * images. Its kernels scan the images, store three coefficients for each box, and sum those into
 * the derivatives by b. The gradient by a takes another job, with the images swapped.
 *
 * A block takes a tile of one plane at a time. It sums along axis 0 from global memory, for the
 * tile and its halo, and then along the other two axes in its scratch. */
#ifndef FF_CUDA_LNCC_PLAN_H
#define FF_CUDA_LNCC_PLAN_H

#include <assert.h>

#include "kernels/lncc/statistics.h"
#include "lib-cuda/runtime/tiles.h"

/* A thread sums this many consecutive windows together. Any window but 1 is at least as long. */
enum { FF_LNCC_GROUP = 3 };

FF_INLINE int ff_lncc_group(int radius) {
    return radius > 0 ? FF_LNCC_GROUP : 1;
}

/* The statistics of one image, with space for its ff_lncc_constants in either type. */
typedef struct {
    ff_lncc_statistics statistics;
    double constants[16];
} ff_lncc_state;

static_assert(sizeof(ff_lncc_constants) <= 16 * sizeof(double), "the constants must fit");

typedef struct {
    int64_t tiles[3], total;
    int extent[3];        /* of a tile; along axis 0, the planes that a block takes in turn */
    int groups[3];        /* that cover it, along axes 1 and 2 */
    int width, height;    /* of the tile with its halo */
    int64_t block_reals;  /* of scratch */
    void *global_scratch; /* NULL if it is in shared memory */
} ff_lncc_tiling;

typedef enum { FF_LNCC_RANGE, FF_LNCC_SPREAD, FF_LNCC_TOTALS } ff_lncc_reduction;

typedef struct {
    ff_lncc_job job;
    int64_t first_item, first_channel;
    int items, channels;

    ff_tiling scan; /* the scans' operands have their strides in its order */
    ff_operand scanned[3];
    ff_lncc_tiling tiling;
    bool has_multiplicities; /* some boundary is dct1 */

    ff_lncc_state *states;
    ff_lncc_partial *partials; /* `parts` for each image */
    int parts, reduction;
    double *value_sums; /* for each item, over the channels so far */

    /* NULL without derivatives. A plane has whole warps of boxes, and a warp's alphas, betas and
     * gammas follow one another. */
    void *coefficients;
    int64_t plane_reals;
} ff_lncc_args;

enum {
    FF_LNCC_FIND_RANGE,
    FF_LNCC_FIND_SPREAD,
    FF_LNCC_REDUCE,
    FF_LNCC_WRITE_VALUES,
    FF_LNCC_FORWARD, /* each of these two needs shared scratch, and the next takes any */
    FF_LNCC_BACKWARD = FF_LNCC_FORWARD + 2
};

FF_BEGIN_C
FF_LNCC_CUDA_VARIANTS(FF_DECLARE_TABLE, ff_kernel, ff_lncc_kernels)
FF_END_C

#endif
