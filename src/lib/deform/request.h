/* deform: the arguments of one call. */
#ifndef FF_LIB_DEFORM_REQUEST_H
#define FF_LIB_DEFORM_REQUEST_H

#include "kernels/dispatch/deform_dispatch.h"
#include "lib/core/array.h"

/* The roles of the arrays, named as in ff_deform_job. A velocity is FF_U, and its gradient FF_OUT.
 * FF_FIRST repeats the first output, which sets the batch and the order of the axes. */
enum { FF_FIRST, FF_U, FF_V, FF_D_OUT, FF_OUT, FF_D_U, FF_HISTORY, FF_DEFORM_ROLES };

typedef struct {
    ff_deform_operation operation;
    bool is_exp;
    ff_deforming options;
    ff_array array[FF_DEFORM_ROLES];
    /* A checked history is described by its first squaring, and by these. */
    DLTensor squaring;
    int64_t squarings, squaring_stride;
} ff_deform_request;

/* Checks a request that has its operation and the caller's arrays, and fills in the rest. */
ff_status ff_deform_check(ff_deform_request *r, const ff_deforming *deforming, DLDevice *device);

#endif
