/* splinc: the B-spline prefilter, which converts samples to spline coefficients.
 *
 * Sampling the coefficients at integer coordinates, with the same order and boundary condition,
 * returns the samples, for any length. Orders 0 and 1 only copy. A NaN or an infinity is treated as
 * missing: the filter interpolates across it, and it keeps its value in the coefficients, so it
 * affects only the points whose taps include it.
 */
#ifndef FF_API_SPLINC_H
#define FF_API_SPLINC_H

#include "../core/bound.h"
#include "../core/context.h"

FF_BEGIN_C

typedef struct ff_prefilter {
    uint64_t size;
    int32_t ndim;                      /* how many axes are filtered; 0 only copies */
    int32_t axis[FF_MAX_CHOSEN_AXES];  /* distinct; a negative one counts from the end */
    int32_t order[FF_MAX_CHOSEN_AXES]; /* 0 to FF_MAX_ORDER */
    int32_t bound[FF_MAX_CHOSEN_AXES]; /* an ff_bound */
    int32_t transpose;                 /* nonzero: the adjoint, which is the backward pass */
} ff_prefilter;

/* Filters the ndim spatial axes of a (*batch, *spatial, channel) tensor. Set .axis for others. */
static inline ff_prefilter ff_prefilter_make(int ndim, int order, ff_bound bound) {
    ff_prefilter prefilter = {sizeof(ff_prefilter), ndim, {0}, {0}, {0}, 0};
    for (int d = 0; d < ndim && d < FF_MAX_CHOSEN_AXES; d++) {
        prefilter.axis[d] = d - ndim - 1;
        prefilter.order[d] = order;
        prefilter.bound[d] = (int32_t)bound;
    }
    return prefilter;
}

/* out and field have the same shape and type, float32 or float64. It works in place if both have
 * the same first element and strides. */
FF_API ff_status ff_spline_coeff(ff_context *ctx, const DLTensor *out, const DLTensor *field,
                                 const ff_prefilter *prefilter);

FF_END_C

#endif
