/* Mutual information on CUDA: what a kernel is given. Each stage of wave.h is a kernel, in which a
 * block takes one part, or one slot. */
#ifndef FF_CUDA_MUTUAL_INFORMATION_PLAN_H
#define FF_CUDA_MUTUAL_INFORMATION_PLAN_H

#include "kernels/mutual_information/wave.h"
#include "lib-cuda/runtime/launch.h"

/* Histograms are in fixed point, so the order of their atomic sums does not matter. A count has a
 * digit of 32 bits in float32 and two in float64, the first in units of 2^-FF_MI_FRACTION_BITS. A
 * thread adds up at most FF_MI_RUN voxels first, each below 2 (2/3)^2, which fits that digit.
 *
 * In global memory, each digit is summed in a 64-bit word. In shared memory, where only 32-bit
 * atomics are native, each carries into the one before it, and an extra one comes first. */
enum { FF_MI_FRACTION_BITS = 28, FF_MI_RUN = 16 };

typedef unsigned long long ff_mi_word;

FF_INLINE int ff_mi_digits(int real_bits) {
    return real_bits / 32;
}

typedef struct {
    ff_mi_wave wave;
    bool uses_shared; /* for the histogram and the table, which otherwise have too many bins */
} ff_mi_args;

/* A kernel over voxels has a second form after it, for a joined pair that is one row. */
enum {
    FF_MI_SCAN_KERNEL,
    FF_MI_COUNT_KERNEL = FF_MI_SCAN_KERNEL + 2,
    FF_MI_GRADIENT_KERNEL = FF_MI_COUNT_KERNEL + 2,
    FF_MI_CORRECT_KERNEL = FF_MI_GRADIENT_KERNEL + 2,
    FF_MI_SYSTEM_KERNEL = FF_MI_CORRECT_KERNEL + 2,
    FF_MI_PLACE_KERNEL,
    FF_MI_SUMMARISE_KERNEL,
    FF_MI_AVERAGE_KERNEL,
    FF_MI_TRANSFER_KERNEL
};

FF_BEGIN_C
FF_MI_CUDA_VARIANTS(FF_DECLARE_TABLE, ff_kernel, ff_mutual_information_kernels)
FF_END_C

#endif
