/* pushpull: the compile-time constants that specialise a kernel, and the macros that define and
 * name each specialisation. */
#ifndef FF_CUDA_PUSHPULL_SPEC_H
#define FF_CUDA_PUSHPULL_SPEC_H

#include "lib-cuda/runtime/kernel.h"
#include "plan.h"

typedef struct {
    ff_leaf leaf;
    ff_source source;
    ff_kind kind;
    int derivative;
} ff_kernel_spec;

FF_DEVICE ff_kernel_spec ff_spec_make(ff_leaf leaf, ff_source source, int kind) {
    const ff_kernel_spec spec = {leaf, source, (ff_kind)kind, kind <= FF_KIND_HESSIAN ? kind : 0};
    return spec;
}

/* The same leaf, for points whose taps need no folding. */
FF_DEVICE ff_leaf ff_unbounded(ff_leaf leaf) {
    return ff_leaf_make(leaf.ndim, leaf.order, FF_BOUND_NONE);
}

/* Defines a kernel, with a name such as pull_3d_1_DCT2_DENSE_f32_i32_cuda. */
#define FF_SPEC_NAME(name, ndim, order, bound, source) \
    FF_CUDA_NAME(name##_##ndim##d_##order##_##bound##_##source)
#define FF_DEFINE_SPEC_KERNEL(body, name, kind, blocks, ndim, order, bound, source)     \
    FF_KERNEL(FF_SPEC_NAME(name, ndim, order, bound, source), blocks, ff_pushpull_args, \
              body(ff_spec_make(FF_LEAF(ndim, order, bound), FF_SOURCE_##source, kind), args))

/* The address of that kernel. The arguments may be FF_TUNED choices. */
#define FF_SPEC_KERNEL(...) (ff_kernel) FF_SPEC_NAME(__VA_ARGS__)

/* The same for a source other than ANY. Only static orders of the tuned variant have these, and the
 * rest get NULL. */
#define FF_TUNED_KERNEL(name, ndim, order, bound, source) \
    FF_TUNED(FF_IF_STATIC(order, FF_SPEC_KERNEL(name, ndim, order, bound, source)), NULL)

/* For the order ANY, the comma of FF_RUN_TIME_ANY puts NULL in second place. */
#define FF_IF_STATIC(order, kernel) FF_SECOND(FF_RUN_TIME_##order, kernel, )
#define FF_RUN_TIME_ANY , NULL
#define FF_SECOND(...) FF_SECOND_OF(__VA_ARGS__)
#define FF_SECOND_OF(first, second, ...) second

/* `low` for the orders 0 and 1, and otherwise `other`. */
#define FF_IF_LOW(order, low, other) FF_SECOND(FF_IS_LOW_##order(low), other, )
#define FF_IS_LOW_0(low) , low
#define FF_IS_LOW_1(low) , low

/* Lists like FF_EACH_ORDER, for kernels that more leaves share. */
#define FF_ANY_ORDER(X, ...) X(__VA_ARGS__, ANY)
#define FF_EACH_TUNED_ORDER FF_TUNED(FF_EACH_ORDER, FF_ANY_ORDER)

#endif
