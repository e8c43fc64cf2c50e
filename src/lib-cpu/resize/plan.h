/* resize: how the CPU goes through one job. It is chosen once, and lies in the job's tables.
 *
 * The output is planes of rows, and a row is columns of channels. Channels or batch items that are
 * not the innermost stand in for the axes that a job lacks. */
#ifndef FF_CPU_RESIZE_PLAN_H
#define FF_CPU_RESIZE_PLAN_H

#include "lib/core/context.h"
#include "taps.h"

enum {
    FF_BAND = 16,      /* rows whose columns are resampled together, one in each lane */
    FF_MAX_SUMMED = 8, /* rows that one pass adds up */
    FF_MAX_CACHED = 32 /* entries in the cache of rows */
};

typedef enum {
    FF_SCALAR,       /* the scalar leaf, which needs no memory */
    FF_COPY,         /* for a job that copies */
    FF_ROWS_ONLY,    /* these three resample planes first */
    FF_ROWS_FIRST,   /* then columns */
    FF_COLUMNS_FIRST /* then rows */
} ff_resize_method;

/* The buffers in a thread's scratch. Each has a count of rows, which may be 0. */
enum { FF_DECODED, FF_STAGED, FF_TRANSPOSED, FF_CACHED, FF_RESULTS, FF_SPARE, FF_BUFFERS };

/* A part is a band of rows. Then come planes, tiles of columns, tiles of channels, and the loops.
 */
typedef struct {
    ff_resize_method method;
    int isa_slot, threads;
    int64_t units;
    ff_tap_table planes, rows, columns;
    ff_resize_loop channels, loop[2];
    int64_t channel_tile;
    bool in_is_dense, out_is_dense; /* the elements of a tile's row follow one another */
    int cache_size;                 /* entries in the cache of rows: a power of 2 */
    struct {
        int64_t offset, pitch; /* in reals */
    } buffer[FF_BUFFERS];
    size_t scratch_bytes; /* of one thread: a multiple of 64 */
} ff_cpu_resize_plan;

/* Puts the route, with its tables filled, at the start of the job's tables. */
ff_status ff_cpu_resize_make_plan(ff_context *ctx, const ff_resize_job *job);

/* Fills the table of any axis whose shift has changed. */
void ff_resize_update_shifts(ff_cpu_resize_plan *plan, const ff_resize_job *job);

/* Where a range of parts starts, as far as the end of that plane. */
typedef struct {
    int64_t plane, row, end_row, column, columns, channels;
    int64_t in_offset, out_offset; /* of the batch item and the first channel */
    int64_t units;
} ff_plane_tile;

ff_plane_tile ff_plane_tile_at(const ff_cpu_resize_plan *plan, int64_t begin, int64_t end);

#endif
