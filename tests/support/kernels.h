/* Each surface's kernels.c launches all its CUDA kernels. The test cuda/every_kernel_is_launched
 * runs them all, and then asks the emulator whether any kernel was missed. */
#ifndef TESTS_KERNELS_H
#define TESTS_KERNELS_H

#include "array.h"

/* Defines a function that is called for each variant: `bits` is 32 or 64, and `span` is 0 or what
 * an array's layout needs to take the 64-bit leaves. */
#define KERNEL_TEST(surface)                                            \
    static kernel_test launch_##surface;                                \
    __attribute__((constructor)) static void register_##surface(void) { \
        register_kernel_test(launch_##surface);                         \
    }                                                                   \
    static void launch_##surface(int bits, int64_t span)

typedef void kernel_test(int bits, int64_t span);
void register_kernel_test(kernel_test *test);
void run_kernel_tests(int bits, int64_t span);

/* Every ndim and order, with each static boundary and one that is not. */
void for_each_leaf(void (*check)(int ndim, int order, ff_bound bound, int bits, int64_t span),
                   int bits, int64_t span);

#endif
