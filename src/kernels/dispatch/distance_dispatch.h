/* Distance transforms: the job of one pass, which src/lib hands to a back end. */
#ifndef FF_KERNELS_DISTANCE_DISPATCH_H
#define FF_KERNELS_DISTANCE_DISPATCH_H

#include "driver.h"
#include "kernels/common/lanes.h"
#include "leaves.h"

/* X(..., real, index): one leaf each, from one compilation of a template. */
#define FF_DISTANCE_VARIANTS(X, ...) FF_EACH_REAL(FF_WIDE_INDEX, X, __VA_ARGS__)

/* Lines of one array. Strides are in elements. */
typedef struct {
    void *data;
    int64_t step, stride[3];
} ff_lines;

/* Between passes a Euclidean value is squared, and a signed one is negative inside the mask. `in`
 * is `out` after the first. Loops over lines are sorted by the stride of `out`, the smallest last.
 */
typedef struct {
    int real_bits, mask_bytes; /* the second is 0 if `in` holds reals */
    bool is_euclidean, is_signed, takes_root;
    double spacing;
    int64_t length, count[3];
    ff_lines out, in;

    /* `nearest` points to this pass's component, and those of earlier passes are at these offsets.
     */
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

/* The doubles that an envelope needs for each sample. */
enum { FF_ENVELOPE_DOUBLES = 3 };

typedef struct {
    ff_status (*reserve)(ff_context *ctx, const ff_distance_job *job);
    ff_status (*run)(ff_context *ctx, const ff_distance_job *job);
} ff_distance_driver;

FF_DECLARE_DRIVERS(distance)

#endif
