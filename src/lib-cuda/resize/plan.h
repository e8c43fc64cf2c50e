/* resize: how a job is cut into tiles, and the kernels of a leaf.
 *
 * Resize and restrict both gather: each axis has a sparse matrix, with a row for each index of the
 * output. A block takes a tile of rows on each axis, and keeps their weights in shared memory. */
#ifndef FF_CUDA_RESIZE_PLAN_H
#define FF_CUDA_RESIZE_PLAN_H

#include "kernels/dispatch/resize_dispatch.h"
#include "lib-cuda/runtime/launch.h"

/* A thread works on this many rows of axis 0 at once. */
enum { FF_RESIZE_PLANES = 8 };

/* A spatial axis, or a loop as an identity matrix. */
typedef struct {
    ff_resize_axis map;
    bool transposes;
    void *totals; /* ff_resize_total of each sample, or NULL to find them as needed */
    int64_t size, tiles;
    int rows;     /* of a tile */
    int taps;     /* the most weights that a row can store */
    int capacity; /* the most input positions that a tile can store; not on axis 0 */
    int windows_at, slices_at, weights_at, offsets_at; /* bytes into shared memory */
} ff_resize_matrix;

/* Consecutive threads take `channels` of the inner loop, then rows of axis 2, then of axis 1. */
typedef struct {
    const void *in;
    void *out;
    ff_type in_type, out_type;
    int mode;
    float zero; /* the initial value of sums: +0 or -0 */
    ff_resize_matrix axis[FF_MAX_DIM];
    ff_resize_loop inner, outer[2];
    int64_t inner_tiles, tiles;
    int channels;
    bool skips_axis_1;       /* it is a loop, so it has no pass and no buffer */
    int line;                /* channels times the capacity of axis 2 */
    uint32_t line_inverse;   /* 2^31 / line, rounded up */
    int buffer_at[2], bytes; /* in shared memory: the results of axes 0 and 1, and the end */
} ff_resize_args;

/* Over a tile's rows: the lowest first position, the highest last one, and the widest window. */
enum { FF_RESIZE_FIRST, FF_RESIZE_LAST, FF_RESIZE_WIDEST, FF_RESIZE_EXTREMES };

typedef struct {
    ff_kernel resample;
    ff_kernel totals; /* runs first, and fills the `totals` of the antialiased axes */
    ff_kernel copy;   /* in place of `resample`, for a job that copies */
} ff_resize_leaf;

FF_BEGIN_C
FF_RESIZE_VARIANTS(FF_DECLARE_TABLE, ff_resize_leaf, ff_resize_leaves)

/* Sizes the tiles of `args`, whose axes and loops are set, and lays out their shared memory. */
void ff_resize_choose_tiles(ff_resize_args *args, const ff_resize_job *job, int index_bytes);
FF_END_C

#endif
