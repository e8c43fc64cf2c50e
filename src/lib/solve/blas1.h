/* Arithmetic on whole fields, item by item. */
#ifndef FF_LIB_SOLVE_BLAS1_H
#define FF_LIB_SOLVE_BLAS1_H

#include "kernels/dispatch/blas1_dispatch.h"
#include "lib/core/field.h"

/* A job on fields from ff_field_make that have one shape, or on slices of them. `out` and y may be
 * NULL. It sets out = x + y, until its coefficients are changed. */
ff_axpby_job ff_axpby_make(const ff_field *out, const ff_field *x, const ff_field *y);

/* Each item's a . b, or without b its sum, and a . c if there is a c. */
ff_status ff_field_dots(const ff_call *call, ff_dots *dots, const ff_field *a, const ff_field *b,
                        const ff_field *c);

/* Each item's mean, as its first dot, and its extremes, in one channel of a map of any strides. It
 * overwrites `spare`, which is from ff_field_make and no smaller. */
ff_status ff_field_summarise(const ff_call *call, ff_dots *dots, const ff_field *map,
                             int64_t channel, const ff_field *spare);

ff_status ff_field_scale(const ff_call *call, const ff_field *field, double factor);

/* Between fields of any strides. */
ff_status ff_field_copy(const ff_call *call, const ff_field *out, const ff_field *in);

#endif
