/* Regularisers: a kernel's arguments, with the terms in one variant's type. */
#ifndef FF_CUDA_REG_ARGS_H
#define FF_CUDA_REG_ARGS_H

#include "kernels/reg/stencils.h"
#include "lib-cuda/runtime/kernel.h"
#include "plan.h"

typedef struct {
    ff_reg_kernel_plan plan;
    ff_reg_terms terms[FF_REG_INLINE_TERMS];
} ff_reg_args;

FF_DEVICE const ff_reg_terms *ff_args_terms(const ff_reg_args *args) {
    return args->plan.terms ? (const ff_reg_terms *)args->plan.terms : args->terms;
}

FF_DEVICE ff_index ff_args_terms_step(const ff_reg_args *args) {
    return ff_reg_distinct_channels(&args->plan.job) > 1;
}

#endif
