/* restrict: long float32 sums over batch axes. */
#ifndef FF_LIB_RESIZE_BATCH_H
#define FF_LIB_RESIZE_BATCH_H

#include "plan.h"

/* A tensor in the context's scratch. */
typedef struct {
    DLTensor tensor;
    int64_t shape[FF_MAX_RANK];
} ff_batch_sum;

/* A plan adds the items of a batch to `out` one by one, and rounds after each. If there are many,
 * this sums them first, and leaves `values` describing that sum. */
ff_status ff_sum_long_batch(const ff_call *call, const ff_array *out, ff_array *values, int ndim,
                            ff_batch_sum *sum);

#endif
