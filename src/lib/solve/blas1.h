/* Level-1 BLAS on fields, with each batch item as one vector.
 *
 * Unless a function says otherwise, its fields have one shape, and are planar: they come from
 * ff_field_make, or are slices of such fields. */
#ifndef FF_LIB_SOLVE_BLAS1_H
#define FF_LIB_SOLVE_BLAS1_H

#include "kernels/dispatch/blas1_dispatch.h"
#include "lib/core/field.h"

/* Reserves the workspace for dot products of fields that are no larger than this one. */
ff_status ff_field_reserve_dots(const ff_call *call, const ff_field *field);

/* A job that sets out = x + y, until its coefficients are changed. `out` and y may be NULL. */
ff_axpby_job ff_axpby_make(const ff_field *out, const ff_field *x, const ff_field *y);

static inline ff_status ff_axpby_run(const ff_call *call, const ff_axpby_job *job, ff_dots *dots) {
    return FF_DRIVER(call, blas1)->axpby(call->ctx, job, dots);
}

/* Each item's a . b, or its sum if b is NULL, and a . c if c is not NULL. */
ff_status ff_field_dots(const ff_call *call, ff_dots *dots, const ff_field *a, const ff_field *b,
                        const ff_field *c);

/* Each item's mean, as its first dot, and its minimum and maximum, in one channel of a map of any
 * strides. It overwrites `scratch`, which is no smaller than that channel. */
ff_status ff_field_statistics(const ff_call *call, ff_dots *dots, const ff_field *map,
                              int64_t channel, const ff_field *scratch);

ff_status ff_field_scale(const ff_call *call, const ff_field *field, double factor);

/* Copies from, and to, a field of any strides. */
ff_status ff_field_load(const ff_call *call, const ff_field *out, const ff_field *strided);
ff_status ff_field_store(const ff_call *call, const ff_field *strided, const ff_field *in);

#endif
