/* resize_labels: the job that src/lib hands to a back end. */
#ifndef FF_KERNELS_RESIZE_LABELS_DISPATCH_H
#define FF_KERNELS_RESIZE_LABELS_DISPATCH_H

#include <fastfields/api/resize.h>

#include "driver.h"
#include "resize_dispatch.h"

/* Lengths are whole numbers, `unit` to a voxel, so that sums of weights are exact in any order. */
typedef struct {
    ff_resize_axis grid; /* its order, bound and antialias are not used */
    int64_t unit;
    int64_t radius_voxels, radius_rest; /* half the width of a window */
    int64_t taps;                       /* the most that a window has */
    uint64_t rank_step;                 /* its multiplier in a voxel's tie-break rank */
    int component; /* its position in the caller's axis order, counting unused axes */
} ff_label_axis;

/* Axes and loops are sorted as in ff_resize_job. A window's whole weight is at most 2^62. */
typedef struct {
    const void *in;
    void *out;
    int bytes;
    ff_label_axis axis[FF_MAX_DIM];
    ff_resize_loop loop[2];
} ff_resize_labels_job;

/* The most voxels that a window has. */
static inline int64_t ff_window_volume(const ff_resize_labels_job *job) {
    return job->axis[0].taps * job->axis[1].taps * job->axis[2].taps;
}

/* Whether no window is over two voxels wide, as in upsampling and halving. */
static inline bool ff_has_pairs(const ff_resize_labels_job *job) {
    return job->axis[0].taps <= 2 && job->axis[1].taps <= 2 && job->axis[2].taps <= 2;
}

typedef struct {
    ff_status (*reserve)(ff_context *ctx, const ff_resize_labels_job *job);
    ff_status (*run)(ff_context *ctx, const ff_resize_labels_job *job);
} ff_resize_labels_driver;

FF_DECLARE_DRIVERS(resize_labels)

#endif
