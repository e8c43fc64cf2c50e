/* filter: how the CPU cuts a job into sweeps through memory, and each sweep into units of work.
 *
 * A sweep views its arrays as loops x planes x rows x columns x channels. It filters across the
 * rows, then along them, and then across the planes, and keeps what lies between in the cache. */
#ifndef FF_CPU_FILTER_PLAN_H
#define FF_CPU_FILTER_PLAN_H

#include "kernels/filter/matrix.h"
#include "lib-cpu/runtime/threads.h"

enum { FF_PLANES, FF_ROWS, FF_COLUMNS };

enum {
    FF_FILTER_SWEEPS = 2,
    FF_FILTER_LOOPS = FF_MAX_DIM + 2,
    FF_FILTER_GROUP = 8,     /* rows that are filtered together, and share their loads */
    FF_LONGEST_TAP_BOX = 14, /* a longer box is quicker by prefix sums than tap by tap */
    FF_COMB_WIDTH = 128      /* the most channels in a tile, and reals in a row of a box's comb */
};

typedef struct {
    int64_t begin, end;
} ff_span;

/* An axis, in segments of `step` samples. The last one ends with the axis. */
typedef struct {
    ff_filter_axis axis;
    int64_t step, count;
} ff_segments;

FF_INLINE ff_span ff_segment(const ff_segments *cut, int64_t s) {
    return (ff_span){s * cut->step, s + 1 == cut->count ? cut->axis.n : (s + 1) * cut->step};
}

FF_INLINE bool ff_has_prefix_sums(const ff_filter_axis *axis) {
    return !axis->taps && axis->count > FF_LONGEST_TAP_BOX;
}

/* Whether a position beyond the axis is simply a sample near it. */
FF_INLINE bool ff_reuses_samples(const ff_filter_axis *axis) {
    return !axis->transposes && (axis->bound == FF_BOUND_REPLICATE ||
                                 axis->bound == FF_BOUND_DCT1 || axis->bound == FF_BOUND_DCT2);
}

/* The buffers in a thread's scratch. FF_TERMS + FF_ROWS is that of the rows, and so on. */
enum {
    FF_TERMS,                            /* each axis's nonzero taps */
    FF_POINTERS = FF_TERMS + FF_MAX_DIM, /* to the rows that each axis sums */
    FF_RING = FF_POINTERS + FF_MAX_DIM,  /* of planes, and of rows */
    FF_RESULTS = FF_RING + FF_COLUMNS,   /* of each axis, unless they go straight to their place */
    FF_PARTIALS = FF_RESULTS + FF_MAX_DIM, /* of a box along a row */
    FF_FILTER_BUFFERS
};

/* The most bytes that an entry of FF_TERMS takes. */
enum { FF_TERM_BYTES = 16 };

/* Units are numbered by segment of planes (fastest), band of rows, segment of columns, tile of
 * channels, and then the loops. Only `band` and the team depend on the number of threads, and no
 * result depends on those. */
typedef struct {
    const void *in;
    void *out;
    ff_type in_type, out_type;
    ff_segments cut[FF_MAX_DIM];
    ff_filter_loop channels, loop[FF_FILTER_LOOPS];
    int loops;
    int64_t channel_tile;
    int64_t band; /* the segments of rows in a unit, and in a plane of the ring */
    int64_t units;
    int ranges_per_thread;
    ff_team team;
    struct {
        int64_t offset, count, pitch; /* in bytes, rows and reals */
    } buffer[FF_FILTER_BUFFERS];
} ff_filter_sweep;

/* Returns the number of sweeps. A second one works in place, on the job's output. */
int ff_plan_sweeps(ff_filter_sweep sweeps[FF_FILTER_SWEEPS], const ff_context *ctx,
                   const ff_filter_job *job);

/* A SIMD leaf takes a sweep. The scalar leaf takes the job: its units are the planes across axis 0,
 * of every channel and item, and its scratch holds a plane and a row. */
typedef struct {
    ff_team_task *run;
} ff_filter_table;

#endif
