/* The passes of reproducible_sum.h, for a driver that launches them. */
#ifndef FF_CUDA_PUSHPULL_PASSES_H
#define FF_CUDA_PUSHPULL_PASSES_H

#include "plan.h"

/* The widest digits whose sum cannot overflow, even if every contribution lands on one voxel. */
static inline int ff_digit_bits(int64_t contributions) {
    int bits = FF_SUM_BITS;
    for (int64_t capacity = 1; capacity < contributions; capacity *= 2) bits--;
    return bits;
}

/* The number of passes that follow the one for the exponents. */
static inline int ff_digit_count(int digit_bits, int real_bits) {
    return (int)ff_ceil_div(real_bits == 32 ? 40 : 63, digit_bits);
}

#endif
