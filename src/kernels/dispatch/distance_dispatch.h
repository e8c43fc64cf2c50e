/* Separable distance transforms: the job that src/lib hands to a back end, which is one pass along
 * one axis. */
#ifndef FF_KERNELS_DISTANCE_DISPATCH_H
#define FF_KERNELS_DISTANCE_DISPATCH_H

#include <fastfields/api/distance.h>

#include "driver.h"
#include "kernels/common/lanes.h"
#include "leaves.h"

/* X(..., real, index): one leaf each, from one compilation of a template. */
#define FF_DISTANCE_VARIANTS(X, ...) FF_EACH_REAL(FF_WIDE_INDEX, X, __VA_ARGS__)

/* The lines of one array: `step` is along a line, and `stride` between lines, both in elements. */
typedef struct {
    void *data;
    int64_t step, stride[3];
} ff_lines;

/* Between passes, Euclidean distances are squared, and signed ones are negative inside the mask.
 * After the first pass, `in` is `out`. The loops over lines are sorted by the stride of `out`, with
 * the smallest last. */
typedef struct {
    int real_bits, mask_bytes; /* mask_bytes is 0 if `in` holds reals */
    bool is_euclidean, is_signed, takes_root;
    double spacing;
    int64_t length, count[3];
    ff_lines out, in;

    /* The feature transform: the index of the nearest feature along each axis. `nearest` points to
     * this pass's component, and those of earlier passes are at the offsets in `earlier`. */
    ff_lines nearest;
    int nearest_bytes, earlier_count;
    int64_t earlier[FF_MAX_CHOSEN_AXES];
} ff_distance_job;

FF_INLINE int64_t ff_distance_lines(const ff_distance_job *job) {
    return job->count[0] * job->count[1] * job->count[2];
}

FF_INLINE int64_t ff_line_offset(const ff_distance_job *job, const ff_lines *lines, int64_t line) {
    const int64_t row = line / job->count[2];
    return row / job->count[1] * lines->stride[0] + row % job->count[1] * lines->stride[1] +
           line % job->count[2] * lines->stride[2];
}

/* The scratch of a lower envelope, in doubles for each sample. */
enum { FF_ENVELOPE_DOUBLES = 3 };

typedef struct {
    ff_status (*reserve)(ff_context *ctx, const ff_distance_job *job);
    ff_status (*run)(ff_context *ctx, const ff_distance_job *job);
} ff_distance_driver;

FF_DECLARE_DRIVERS(distance)

#endif
