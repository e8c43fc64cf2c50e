/* The arguments that every similarity measure takes. */
#ifndef FF_LIB_SIMILARITY_CHECK_H
#define FF_LIB_SIMILARITY_CHECK_H

#include "kernels/dispatch/similarity_dispatch.h"
#include "lib/core/field.h"

/* `first` and `second` are d_a and d_b, or else the gradient and Hessian. */
typedef struct {
    bool is_gauss_newton;
    const DLTensor *value, *first, *second, *a, *b, *weight;
    const ff_similarity_options *options;
    bool is_backward; /* `value` is an input, d_value */
} ff_similarity_arguments;

enum { FF_PAIR_VALUE, FF_PAIR_FIRST, FF_PAIR_SECOND, FF_PAIR_A, FF_PAIR_B, FF_PAIR_WEIGHT };
enum { FF_PAIR_ARRAYS = FF_PAIR_WEIGHT + 1 };

/* Checked arguments. It points into itself, so it must not be copied. */
typedef struct {
    bool is_gauss_newton;
    ff_similarity_options options;
    ff_array array[FF_PAIR_ARRAYS];
    DLDevice device;

    /* `value` with spatial and channel axes of size 1, so that an ff_batch can step through it. */
    DLTensor value;
    int64_t value_shape[FF_MAX_RANK], value_strides[FF_MAX_RANK];
} ff_similarity_request;

/* Checks the tensors and ndim. Each measure checks its own options. */
ff_status ff_similarity_check(ff_similarity_request *request,
                              const ff_similarity_arguments *arguments);

/* Begins the call, and opens a batch on the request's arrays. It has no parts if they are empty. */
ff_status ff_similarity_begin(ff_call *call, ff_batch *batch, ff_context *ctx,
                              const ff_similarity_request *request);

/* The pair for one part of that batch. */
ff_image_pair ff_similarity_pair(const ff_similarity_request *request, const ff_field *fields);

/* The pair with axis 2 as long as it can be, for work that needs no neighbours. */
ff_image_pair ff_joined_pair(ff_image_pair pair);

#endif
