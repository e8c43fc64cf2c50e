/* pushpull with a coarse displacement: how the points are cut into slabs, and the buffer for one
 * slab's dense displacement. */
#ifndef FF_LIB_PUSHPULL_SLAB_H
#define FF_LIB_PUSHPULL_SLAB_H

#include "plan.h"

typedef struct {
    int ndim, axis;
    int64_t points[FF_MAX_DIM], thickness, count;
    int64_t shape[FF_MAX_RANK], strides[FF_MAX_RANK], elements;
    DLTensor tensor[2];
    ff_array dense, d_dense;
} ff_dense_slab;

/* Chooses slabs whose displacement takes at most max_bytes, or else one plane. Its axes have the
 * same order in memory as those of `values`. */
void ff_slab_plan(ff_dense_slab *s, const ff_pushpull_step *step, const ff_pushpull_layout *layout,
                  int64_t max_bytes);

/* Reserves the context's scratch for `dense`, and for `d_dense` if the step has d_coords. They
 * start after skipped_bytes, which are left for the caller. */
ff_status ff_slab_reserve(ff_dense_slab *s, const ff_call *call, const ff_pushpull_step *step,
                          size_t skipped_bytes);

/* The thickness of the slab that starts at `first`. Only the last is thinner. */
static inline int64_t ff_slab_points(const ff_dense_slab *s, int64_t first) {
    return ff_min(s->thickness, s->points[s->axis] - first);
}

/* The stride of `values` along point axis d. */
static inline int64_t ff_values_stride(const ff_pushpull_step *step,
                                       const ff_pushpull_layout *layout, int d) {
    return ff_stride(step->array[FF_VALUES], layout->core_rank[FF_VALUES] - d);
}

#endif
