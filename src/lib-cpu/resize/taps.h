/* resize: the matrix of one axis in compressed sparse row form, transposed for restrict. The
 * boundary is already applied to its indices, and taps whose weight is 0 are left out. */
#ifndef FF_CPU_RESIZE_TAPS_H
#define FF_CPU_RESIZE_TAPS_H

#include "kernels/dispatch/resize_dispatch.h"

/* Result j takes taps start[j] up to start[j + 1]. Weights have the job's real type. */
typedef struct {
    int32_t *start, *index;
    void *weight;
} ff_tap_list;

/* Consecutive inputs, which may wrap around the end of the axis. */
typedef struct {
    int64_t first, count;
} ff_tap_window;

enum { FF_NO_TAP = -1 };

typedef struct {
    ff_resize_axis axis;
    int source;       /* which of the job's axes it is, or -1 for channels or batch items */
    bool is_identity; /* then there is no list */
    int64_t in_size, out_size;
    int64_t capacity; /* the most taps that the list can have, for any shift */

    /* If not 0, each tile of this many results has a window, which its indices count from, and
     * FF_NO_TAP pads the taps of each result to one pair or more. */
    int64_t tile;
    ff_tap_window *window;

    /* In a job that copies there is only `index`, with one entry or FF_NO_TAP for each result. */
    ff_tap_list list;
    ff_tap_list forward; /* for restrict: the matrix of the resize, before it is transposed */
    int64_t max_taps;    /* of one result, in a filled table with tiles */
} ff_tap_table;

/* Sets all but the tile and the lists. */
void ff_taps_describe(ff_tap_table *table, const ff_resize_job *job, int source);
void ff_taps_describe_loop(ff_tap_table *table, const ff_resize_loop *loop);

/* Places the lists at `memory`, unless it is NULL, and returns their size: a multiple of 8. */
size_t ff_taps_place(ff_tap_table *table, const ff_resize_job *job, char *memory);

/* The stages that fill a placed table, such as ff_taps_fill_f32_1_DCT2. They compute in float64 and
 * store 32-bit indices, so all instruction sets and index widths share them. */
typedef void ff_taps_fill(ff_tap_table *table, const ff_resize_job *job);
#define FF_TAPS_FILL(bits, order, bound) FF_TAPS_FILL_NAME(bits, order, bound)
#define FF_TAPS_FILL_NAME(bits, order, bound) ff_taps_fill_f##bits##_##order##_##bound
#define FF_EACH_TAPS_FILL(X) FF_EACH_ORDER(FF_EACH_BOUND, X, 32) FF_EACH_ORDER(FF_EACH_BOUND, X, 64)
#define FF_DECLARE_TAPS_FILL(bits, order, bound) ff_taps_fill FF_TAPS_FILL(bits, order, bound);
FF_EACH_TAPS_FILL(FF_DECLARE_TAPS_FILL)

/* The most inputs that one tile of a filled table reads, for any shift. */
int64_t ff_taps_widest_window(const ff_tap_table *table, const ff_resize_job *job);

#endif
