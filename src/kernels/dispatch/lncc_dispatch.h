/* Local normalised cross-correlation: the job that src/lib hands to a back end. */
#ifndef FF_KERNELS_LNCC_DISPATCH_H
#define FF_KERNELS_LNCC_DISPATCH_H

#include "similarity_dispatch.h"

/* X(..., real, index). Windows and boundaries are read at run time, so there are no leaves. */
#define FF_LNCC_CPU_VARIANTS(X, ...) FF_EACH_REAL(FF_WIDE_INDEX, X, __VA_ARGS__)
#define FF_LNCC_CUDA_VARIANTS(X, ...) FF_EACH_REAL(FF_EACH_INDEX, X, __VA_ARGS__)

/* Each channel of each item is one *image* pair, with its own statistics. The axes are the pair's,
 * except that a short axis 2 has been swapped with a longer one. */
typedef struct {
    ff_image_pair pair;
    ff_image_pair joined; /* for the scans */
    int radius[3], bound[3];
    bool has_floors; /* relative to the images' variances; then eps is 0 */
    double eps;
} ff_lncc_job;

/* Side 0 is a, and side 1 is b. */
FF_INLINE const ff_operand *ff_lncc_input(const ff_image_pair *pair, int side) {
    return side == 0 ? &pair->a : &pair->b;
}

FF_INLINE const ff_operand *ff_lncc_output(const ff_image_pair *pair, int side) {
    return side == 0 ? &pair->d_a : &pair->d_b;
}

FF_INLINE bool ff_lncc_differentiates(const ff_lncc_job *job, int side) {
    return ff_lncc_output(&job->pair, side)->data || (side == 1 && job->pair.gradient.data);
}

/* Whether the gradients have a term for the floors' dependence on the images. */
FF_INLINE bool ff_lncc_differentiates_floors(const ff_lncc_job *job) {
    return job->has_floors && (job->pair.d_a.data || job->pair.d_b.data);
}

/* Whether it needs the total weight, or the images' means and variances. */
FF_INLINE bool ff_lncc_needs_spread(const ff_lncc_job *job) {
    return job->has_floors || job->pair.weight.data;
}

typedef struct {
    /* No later job of a call needs more workspace than the first. */
    ff_status (*run)(ff_context *ctx, const ff_lncc_job *job);
} ff_lncc_driver;

FF_DECLARE_DRIVERS(lncc)

#endif
