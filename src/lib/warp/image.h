/* warp: an image that is ready to be sampled. It may have been smoothed and prefiltered.
 *
 * If it has voxels that are not finite, a mask of them is sampled too. They are replaced by 0, and
 * the result is renormalised. A prefiltered spline has negative weights, which cannot be
 * renormalised, so then the gaps are bridged instead. */
#ifndef FF_LIB_WARP_IMAGE_H
#define FF_LIB_WARP_IMAGE_H

#include "view.h"

/* The caller sets the first four members, and then calls the next three functions in order. */
typedef struct {
    ff_field source;
    int prefilter_order[FF_MAX_DIM], bound[FF_MAX_DIM];
    double smoothing[FF_MAX_DIM]; /* the triangle's half width, or 0 */
    bool prefilters, smooths, has_mask;
    ff_field values, mask, spare;
} ff_image;

/* `blends` says whether a sample may combine several voxels. */
ff_status ff_image_inspect(ff_image *image, const ff_call *call, bool blends);
void ff_image_allocate(ff_image *image, ff_arena *arena);
ff_status ff_image_prepare(ff_image *image, const ff_call *call);

/* Changes the orders and boundary conditions of the values to those of the mask. */
void ff_image_mask_spline(const ff_image *image, int32_t order[FF_MAX_DIM],
                          int32_t bound[FF_MAX_DIM]);

/* Combines samples of the values and of the mask. */
ff_status ff_image_restore(const ff_image *image, const ff_call *call, const ff_field *out,
                           const ff_field *values, const ff_field *mask);

/* For a filter that skips the voxels that are not finite: they get a value and a weight of 0, and
 * the others a weight of 1. */
ff_status ff_image_weigh(const ff_image *image, const ff_call *call, const ff_field *values,
                         const ff_field *weights);

/* out is sums / totals, with those voxels put back. `sums` is overwritten. */
ff_status ff_image_normalise(const ff_image *image, const ff_call *call, const ff_field *out,
                             const ff_field *sums, const ff_field *totals);

#endif
