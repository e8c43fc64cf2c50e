/* warp: resamples one image through one chain. */
#ifndef FF_LIB_WARP_PLAN_H
#define FF_LIB_WARP_PLAN_H

#include <fastfields/api/pushpull.h>

#include "evaluate.h"
#include "image.h"

/* Its arrays are in the scratch of the context that prepared it. */
typedef struct {
    ff_warping options;
    ff_chain_plan chain;
    ff_image image;
    ff_sampling sampling;
    ff_affine before, after; /* make the stages' Jacobian that of the world, for vectors */
    ff_slabs slabs;
} ff_warp_plan;

static inline bool ff_holds_vectors(const ff_warping *options) {
    return options->content >= FF_CONTENT_VECTORS;
}

/* Checks the options and the image, for a chain of this many axes. */
ff_status ff_warp_check(ff_warp_plan *plan, const ff_array *image, int ndim,
                        const ff_warping *warping);
ff_status ff_warp_check_out(const ff_warp_plan *plan, const ff_array *out);

/* Prepares the image, and buffers for outputs of at most this many elements. */
ff_status ff_warp_prepare(ff_warp_plan *plan, const ff_call *call, const ff_chain *chain,
                          int64_t max_elements);

ff_status ff_warp_run(const ff_warp_plan *plan, const ff_call *call, const ff_array *out,
                      const int64_t *first, ff_chain_report *report);
void ff_warp_plan_release(ff_warp_plan *plan);

#endif
