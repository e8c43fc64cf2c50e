/* resize: the matrix of one axis as a table, transposed for restrict. It leaves out every tap whose
 * weight is 0, so no loop over it meets a boundary. */
#ifndef FF_CPU_RESIZE_TAPS_H
#define FF_CPU_RESIZE_TAPS_H

#include "kernels/dispatch/resize_dispatch.h"

/* Result j takes taps start[j] up to start[j + 1]. Weights have the job's real type. */
typedef struct {
    int32_t *start, *index;
    void *weight;
} ff_tap_list;

/* Inputs that follow one another, and may wrap round the end of the axis. */
typedef struct {
    int64_t first, count;
} ff_tap_window;

enum { FF_NO_TAP = -1 };

typedef struct {
    ff_resize_axis axis;
    int source;       /* which of the job's axes it is, or -1 for channels or batch items */
    bool is_identity; /* then there is no list */
    int64_t in_size, out_size;
    int64_t capacity; /* of taps, whatever the shift */

    /* If not 0, each tile of this many results has a window, which its indices count from, and
     * FF_NO_TAP pads the taps of each result to one pair or more. */
    int64_t tile;
    ff_tap_window *window;

    /* In a job that copies there is only `index`, with one entry or FF_NO_TAP for each result. */
    ff_tap_list list;
    ff_tap_list forward; /* what restrict transposes */
    int64_t max_taps;    /* of one result, in a filled table with tiles */
} ff_tap_table;

/* Sets all but the tile and the lists. */
void ff_taps_describe(ff_tap_table *table, const ff_resize_job *job, int source);
void ff_taps_describe_loop(ff_tap_table *table, const ff_resize_loop *loop);

/* Returns the bytes that the lists take, a multiple of 8. They go at `memory`, unless it is NULL.
 */
size_t ff_taps_place(ff_tap_table *table, const ff_resize_job *job, char *memory);

void ff_taps_fill(ff_tap_table *table, const ff_resize_job *job);

/* Of a filled table. It holds for any shift. */
int64_t ff_taps_widest_window(const ff_tap_table *table, const ff_resize_job *job);

#endif
