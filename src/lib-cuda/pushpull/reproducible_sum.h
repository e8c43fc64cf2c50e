/* A reproducible sum of floats by atomics: its result does not depend on their order. It takes one
 * 64-bit word.
 *
 * A first pass finds the largest exponent among the contributions. Each later pass adds one digit
 * of every contribution, as an integer in fixed point below that exponent. The word holds the
 * exponent where a double does, and below it the sum of the digits, plus a bias that keeps it from
 * borrowing. With the exponent of NaN and infinity, it holds flags for their signs instead. */
#ifndef FF_CUDA_PUSHPULL_REPRODUCIBLE_SUM_H
#define FF_CUDA_PUSHPULL_REPRODUCIBLE_SUM_H

#include "lib-cuda/runtime/kernel.h"
#include "plan.h"

typedef unsigned long long ff_sum_word;

#define FF_EXPONENT_MASK (0x7ffULL << 52)
#define FF_SUM_BIAS (1ULL << FF_SUM_BITS)
enum { FF_PLUS_INFINITY = 1, FF_MINUS_INFINITY = 2 };

FF_DEVICE ff_sum_word ff_word_with_exponent(ff_sum_word bits) {
    return (bits & FF_EXPONENT_MASK) | FF_SUM_BIAS;
}

/* Every contribution to the word is below 2 to this power. */
FF_DEVICE int ff_word_exponent(ff_sum_word word) {
    return (int)(word >> 52) - 1022;
}

FF_DEVICE void ff_word_add_digit(const ff_scatter_pass *pass, ff_sum_word *word,
                                 double contribution) {
    const ff_sum_word seen = *(const volatile ff_sum_word *)word; /* its exponent is final */
    if (seen >= FF_EXPONENT_MASK) {
        if (!(contribution < INFINITY)) atomicOr(word, (ff_sum_word)FF_PLUS_INFINITY);
        if (!(contribution > -INFINITY)) atomicOr(word, (ff_sum_word)FF_MINUS_INFINITY);
        return;
    }
    const double scaled =
        ldexp(contribution, pass->digit * pass->digit_bits - ff_word_exponent(seen));
    const long long digit =
        (long long)((scaled - trunc(scaled)) * (double)(1LL << pass->digit_bits));
    if (digit != 0) atomicAdd(word, (ff_sum_word)digit);
}

FF_DEVICE void ff_word_add(const ff_scatter_pass *pass, ff_sum_word *word, double contribution) {
    if (pass->kind == FF_PASS_EXPONENT) {
        atomicMax(word, ff_word_with_exponent((ff_sum_word)__double_as_longlong(contribution)));
    } else {
        ff_word_add_digit(pass, word, contribution);
    }
}

/* The sum of the digits of one pass, for a word that has had a contribution. */
FF_DEVICE double ff_word_value(const ff_scatter_pass *pass, ff_sum_word word) {
    if (word >= FF_EXPONENT_MASK)
        return (word & FF_PLUS_INFINITY ? (double)INFINITY : 0) -
               (word & FF_MINUS_INFINITY ? (double)INFINITY : 0);
    const long long sum = (long long)(word & ~FF_EXPONENT_MASK) - (long long)FF_SUM_BIAS;
    return ldexp((double)sum, ff_word_exponent(word) - (pass->digit + 1) * pass->digit_bits);
}

#endif
