/* filter: the passes of a job, and the arguments of their kernels. */
#ifndef FF_CUDA_FILTER_PLAN_H
#define FF_CUDA_FILTER_PLAN_H

#include "kernels/filter/matrix.h"
#include "lib-cuda/runtime/launch.h"

enum {
    FF_FILTER_DIMS = FF_MAX_DIM + 2, /* a job's axes and loops */
    FF_WINDOW_TAPS = 33,             /* the most that a thread sums in one go */
    FF_TAP_GROUP = 4,                /* after the first, taps are taken this many at a time */
    FF_FILTER_SECTOR = 8,            /* global memory moves this many floats at a time */
    FF_ROW_GROUP = 4,                /* a thread of a fused pass loads this many rows at a time */
    FF_FUSED_RESULTS = 8             /* consecutive results that a thread of a fused pass sums */
};

/* The same for a pass over lines. It is odd, so that threads read different banks. */
#define FF_LINE_RESULTS(real_bytes) ((real_bytes) == 4 ? 17 : 9)

/* The most taps whose partial sums fit in registers. */
#define FF_RING_TAPS(real_bytes) ((real_bytes) == 4 ? 9 : 5)

/* One dimension of a pass, which makes `size` results from n samples. Result i has the taps at
 * i + first onwards. All the strides of a pass are in bytes. */
typedef struct {
    int64_t n, size, in_stride, out_stride, first, count;
    int64_t widest_stride; /* in any array that the pass may be given, once the plan places them */
    int bound;
    const ff_filter_axis *axis; /* for the host: its weights, or NULL if the pass only copies */
} ff_filter_dim;

typedef struct {
    const char *in;
    char *out;
    ff_type in_type, out_type;
} ff_filter_arrays;

/* A fused pass filters up to three dimensions. Any other filters the lines along one. */
typedef struct {
    ff_filter_arrays arrays;
    ff_filter_dim dim[FF_FILTER_DIMS]; /* the innermost first */
    int real_bytes, along; /* the dimension of the lines, or the outermost one that is filtered */
    bool is_fused;
    bool reorders; /* `dim` is in the input's order, and the output's rows run along `along` */
} ff_filter_pass;

/* The workspace holds two intermediate arrays, and then what a pass over lines needs. */
typedef struct {
    ff_filter_pass pass[FF_MAX_DIM + 1];
    int count, target[FF_MAX_DIM + 1]; /* which array each pass writes */
    int64_t second_offset, scratch_offset, bytes;
} ff_filter_plan;

/* Divides by multiplying. It is exact if the dividend times `value` is below 2^21, and the quotient
 * is below 2^11. */
typedef struct {
    int value;
    unsigned inverse;
} ff_small_divisor;

FF_INLINE ff_small_divisor ff_small_divisor_make(int64_t value) {
    const ff_small_divisor divisor = {(int)value, (1U << 21) / (unsigned)value + 1};
    return divisor;
}

FF_INLINE int ff_small_quotient(int dividend, ff_small_divisor divisor) {
    return (int)((unsigned)dividend * divisor.inverse >> 21);
}

/* Weights travel in a kernel's parameters, so that a graph keeps its own copy. */
#define FF_WEIGHTS(bytes)        \
    union {                      \
        float f32[(bytes) / 4];  \
        double f64[(bytes) / 8]; \
    }

enum { FF_PARAMETER_WEIGHT_BYTES = 2048 };

/* The dimensions of a fused pass. Only the first three are filtered. */
enum { FF_X, FF_Y, FF_Z, FF_CHANNEL, FF_BATCH };

/* Each axis has room for this many weights. Its first is at FF_FIRST_WEIGHT, which aligns the
 * groups after it. */
enum {
    FF_FIRST_WEIGHT = FF_TAP_GROUP - 1,
    FF_FUSED_WEIGHTS = FF_FIRST_WEIGHT + FF_WINDOW_TAPS,
    FF_FUSED_SAMPLES_AT = 2 * FF_FUSED_WEIGHTS /* in shared memory */
};

/* Numbers the columns of a tile, each of which is one x of one channel. */
typedef struct {
    ff_small_divisor total, fastest;
} ff_filter_columns;

typedef struct {
    ff_filter_arrays arrays;
    ff_filter_dim dim[FF_FILTER_DIMS];
    int32_t in_row_stride, out_row_stride; /* those of y, for narrow products */
    bool is_interleaved; /* channels are nearer in memory than the samples along x */

    /* A tile is one plane thick, and a block moves it `steps` times, along z or else along y. */
    int width, height, steps;
    ff_small_divisor channels;
    bool steps_along_y;
    unsigned tiles[FF_FILTER_DIMS], total;

    ff_filter_columns loaded, summed; /* with the halo, and without */
    int loaders;                      /* the threads that share a loaded column */
    ff_small_divisor rows;            /* of all the channels */
    int windows;                      /* along x, in all those rows */

    /* Shared memory has the weights of x and y, the samples as [y][channel][x], their sums along x
     * with y contiguous, and the tables of rows and of planes. */
    int row_pitch, y_pitch, group_pitch; /* of the samples; the last is between a thread's groups */
    int sums_at, x_pitch, channel_pitch;
    int tables_at, row_entries, shared_bytes;

    bool has_zeros[FF_MAX_DIM]; /* including those that complete the last group of taps */
    FF_WEIGHTS(8 * FF_MAX_DIM * FF_FUSED_WEIGHTS) weights;
} ff_filter_fused_args;

/* The lines along one dimension, numbered by the others. */
typedef struct {
    ff_filter_loop loop[FF_FILTER_DIMS - 1]; /* the innermost first */
    int rank;
    int64_t total, interleaved; /* the latter are nearer to each other than their samples are */
} ff_filter_lines;

/* A piece of an extended line. Position k, up to `end`, is `sign` times the sample at the offset
 * `offset + k * stride`. A boundary gives a piece on each side, and dst1 also one for each zero. */
typedef struct {
    int64_t end, offset, stride;
    int sign;
} ff_filter_piece;

enum { FF_FILTER_PIECES = 5 };

/* For a long box. Level 0 has a sum for each whole group of FF_LINE_RESULTS samples of the extended
 * line, and each level after it sums the one before in the same way. */
typedef struct {
    char *data;
    int64_t line_stride, stride, groups; /* groups: of level 0 */
} ff_filter_pyramid;

typedef struct {
    ff_filter_arrays arrays;
    ff_filter_dim dim;
    ff_filter_piece pieces[FF_FILTER_PIECES];
    ff_filter_lines lines;

    /* A tile is a part of `width` lines, which are `pitch` apart in shared memory. Consecutive
     * threads take `group` lines, then the `segments` of those, then further groups. */
    ff_small_divisor group, segments;
    bool reorders; /* to store, they take the segments of one line first */
    int width, pitch, shared_bytes;
    int chunk; /* the most taps whose samples it holds */
    unsigned parts, total;

    int64_t run_count[FF_FILTER_RUNS]; /* of a box, which has one weight for each run */
    ff_filter_pyramid pyramid;

    const void *stored_weights; /* in the workspace, if they do not fit here */
    FF_WEIGHTS(FF_PARAMETER_WEIGHT_BYTES) weights;
} ff_filter_line_args;

typedef struct {
    void *to;
    int64_t count;
    FF_WEIGHTS(FF_PARAMETER_WEIGHT_BYTES) weights;
} ff_filter_store_args;

/* Only the first `head` samples of a line, and the last `edges - head`, have images beyond it. */
typedef struct {
    char *data; /* sample 0 of the first line */
    ff_filter_axis axis;
    ff_filter_lines lines;
    int64_t head, edges;
} ff_filter_fold_args;

typedef struct {
    ff_kernel fused_plane, fused_volume, line_taps, line_box, line_long_box, sum_groups,
        store_weights, fold_edges;
} ff_filter_kernels;

FF_BEGIN_C

FF_FILTER_VARIANTS(FF_DECLARE_TABLE, ff_filter_kernels, ff_filter)

void ff_filter_plan_passes(ff_filter_plan *plan, const ff_filter_job *job);

/* Points each pass at its arrays, given a workspace of the plan's bytes. */
void ff_filter_place_arrays(ff_filter_plan *plan, char *workspace);

/* These set everything but the weights and the pyramid. They return an estimate of the instructions
 * that all the threads run, which is infinite if the pass cannot be fused. */
double ff_filter_tile_fused(ff_filter_fused_args *args, const ff_filter_pass *pass);
double ff_filter_tile_lines(ff_filter_line_args *args, const ff_filter_pass *pass);

ff_filter_lines ff_filter_lines_along(const ff_filter_pass *pass, int along);

/* Whether a pass over lines sums runs of samples, rather than taps. */
bool ff_filter_sums_runs(const ff_filter_dim *dim, int real_bytes);

/* The levels of the pyramid of a tiled box, and in `groups` the sums that they have for a line. */
int ff_filter_pyramid_levels(const ff_filter_line_args *args, int real_bytes, int64_t *groups);

FF_END_C

#endif
