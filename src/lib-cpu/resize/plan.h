/* resize: how a job is cut into units of work, and what a leaf is given. The plan is made once,
 * and is stored in the job's `tables`.
 *
 * The output is viewed as planes x rows x columns x channels. If a job has fewer than three axes,
 * batch items or channels that are not innermost take the place of the missing ones. */
#ifndef FF_CPU_RESIZE_PLAN_H
#define FF_CPU_RESIZE_PLAN_H

#include "lib/core/context.h"
#include "taps.h"

enum {
    FF_BAND = 16,       /* rows whose columns are resampled together, one in each lane */
    FF_MAX_DECODED = 8, /* rows that are converted for one sum */
    FF_MAX_CACHED = 32  /* entries in the cache of rows */
};

typedef enum {
    FF_SCALAR,       /* the scalar leaf, which needs no memory */
    FF_COPY,         /* for a job that copies */
    FF_ROWS_ONLY,    /* planes, then rows */
    FF_ROWS_FIRST,   /* planes, rows, then columns */
    FF_COLUMNS_FIRST /* planes, columns, then rows */
} ff_resize_method;

/* The buffers in a thread's scratch. Each has a count of rows, which may be 0. */
enum { FF_DECODED, FF_STAGED, FF_TRANSPOSED, FF_CACHED, FF_RESULTS, FF_SPARE, FF_BUFFERS };

/* A unit is a band of rows, or for FF_SCALAR one element. Units are numbered by band (fastest),
 * plane, tile of columns, tile of channels, and then the loops. */
typedef struct {
    const struct ff_resize_leaf *leaf;
    ff_resize_method method;
    int threads;
    int64_t units;
    ff_tap_table planes, rows, columns;
    ff_resize_loop channels, loop[2];
    int64_t channel_tile;
    bool in_is_dense, out_is_dense; /* a tile's row is contiguous */
    int cache_size;                 /* entries in the cache of rows: a power of 2 */
    struct {
        int64_t offset, pitch; /* in reals */
    } buffer[FF_BUFFERS];
    size_t scratch_bytes; /* of one thread: a multiple of 64 */
} ff_cpu_resize_plan;

/* Computes units [begin, end) of the output. No result depends on the range that it is in. */
typedef void ff_resize_pass(const ff_resize_job *job, const ff_cpu_resize_plan *plan, void *scratch,
                            int64_t begin, int64_t end);

/* One element of the output: the sum over the taps of axes d and later, from an input offset. */
struct ff_resize_cursor;
typedef double ff_resize_gather(struct ff_resize_cursor *cursor, int d, int64_t offset);

/* `resample` is built for an ndim, and the other stage for an order and a boundary. */
typedef struct ff_resize_leaf {
    ff_resize_pass *resample;
    ff_taps_fill *fill_taps;  /* in SIMD leaves */
    ff_resize_gather *gather; /* in scalar leaves, which have no tables */
} ff_resize_leaf;

typedef struct {
    const ff_resize_leaf *leaves;
} ff_resize_table;

/* Takes the place of `resample` in a job that copies. It depends on no type or instruction set. */
ff_resize_pass ff_resize_copy;

/* Stores the plan at the start of the job's `tables`, followed by its filled tap tables. */
ff_status ff_cpu_resize_make_plan(ff_context *ctx, const ff_resize_job *job);

/* Refills the tap table of any axis whose shift has changed. */
void ff_resize_update_shifts(ff_cpu_resize_plan *plan, const ff_resize_job *job);

/* The first units of a range, up to the end of their plane. */
typedef struct {
    int64_t plane, row, end_row, column, columns, channels;
    int64_t in_offset, out_offset; /* of the batch item and the first channel */
    int64_t units;
} ff_plane_tile;

ff_plane_tile ff_plane_tile_at(const ff_cpu_resize_plan *plan, int64_t begin, int64_t end);

#endif
