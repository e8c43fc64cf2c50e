/* pushpull: the compile-time constants that specialise a fast kernel, and the macros that define
 * and list each specialisation. */
#ifndef FF_CUDA_PUSHPULL_SPEC_H
#define FF_CUDA_PUSHPULL_SPEC_H

#include "lib-cuda/runtime/kernel.h"
#include "plan.h"

/* The order is never ANY. */
typedef struct {
    ff_kind kind;
    ff_source source;
    ff_leaf leaf;
    int derivative; /* of the field that it reads */
} ff_kernel_spec;

FF_DEVICE ff_kernel_spec ff_spec_make(ff_kind kind, ff_source source, ff_leaf leaf) {
    const ff_kernel_spec spec = {kind, source, leaf,
                                 kind == FF_KIND_GRADIENT || kind == FF_KIND_BACKWARD};
    return spec;
}

/* A list of kernels calls X(kind, source, ndim, order, bound). Names are such as
 * fast_PULL_DENSE_3d_1_DCT2_f32_i32_cuda. */
#define FF_FAST_NAME(kind, source, ndim, order, bound) \
    FF_CUDA_NAME(fast_##kind##_##source##_##ndim##d_##order##_##bound)

#define FF_DEFINE_FAST_KERNEL(body, blocks, kind, source, ndim, order, bound)     \
    FF_KERNEL(                                                                    \
        FF_FAST_NAME(kind, source, ndim, order, bound), blocks, ff_pushpull_args, \
        body(ff_spec_make(FF_KIND_##kind, FF_SOURCE_##source, FF_LEAF(ndim, order, bound)), args))

#define FF_LIST_FAST_KERNEL(kind, source, ndim, order, bound)   \
    {(ff_kernel)FF_FAST_NAME(kind, source, ndim, order, bound), \
     FF_KIND_##kind,                                            \
     FF_SOURCE_##source,                                        \
     {ndim, order, FF_BOUND_##bound}},

/* More axes for those lists. */
#define FF_2D_AND_3D(X, ...) X(__VA_ARGS__, 2) X(__VA_ARGS__, 3)
#define FF_LOW_ORDERS(X, ...) X(__VA_ARGS__, 0) X(__VA_ARGS__, 1)
#define FF_ALL_ORDERS(X, ...)     \
    FF_LOW_ORDERS(X, __VA_ARGS__) \
    X(__VA_ARGS__, 2)             \
    X(__VA_ARGS__, 3) X(__VA_ARGS__, 4) X(__VA_ARGS__, 5) X(__VA_ARGS__, 6) X(__VA_ARGS__, 7)
#define FF_LINEAR(X, ...) X(__VA_ARGS__, 1)
#define FF_ANY_BOUND(X, ...) X(__VA_ARGS__, ANY)

/* Runs `statement` `count` times, unrolled if `unrolls`. An array that a rolled loop indexes would
 * go to local memory, so these loops use element 0, and rotate the array. */
#define FF_REPEAT(unrolls, count, statement)               \
    if (unrolls) { /* NOLINT(bugprone-branch-clone) */     \
        FF_UNROLL                                          \
        for (int repeat = 0; repeat < (count); repeat++) { \
            statement;                                     \
        }                                                  \
    } else {                                               \
        FF_NO_UNROLL                                       \
        for (int repeat = 0; repeat < (count); repeat++) { \
            statement;                                     \
        }                                                  \
    }

#define FF_ROTATE(type, array, count)                                         \
    do {                                                                      \
        const type was_first = (array)[0];                                    \
        FF_UNROLL                                                             \
        for (int to = 0; to < (count)-1; to++) (array)[to] = (array)[to + 1]; \
        (array)[(count)-1] = was_first;                                       \
    } while (0)

#endif
