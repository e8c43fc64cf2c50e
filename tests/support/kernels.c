#include "kernels.h"

#include <stdlib.h>

static kernel_test *tests[64];
static int test_count;

void register_kernel_test(kernel_test *test) {
    if (test_count == LENGTH(tests)) abort();
    tests[test_count++] = test;
}

void run_kernel_tests(int bits, int64_t span) {
    for (int i = 0; i < test_count; i++) tests[i](bits, span);
}

void for_each_leaf(void (*check)(int ndim, int order, ff_bound bound, int bits, int64_t span),
                   int bits, int64_t span) {
    bool has_run_time = false;
    for (int bound = 0; bound < BOUNDS; bound++) {
        const bool is_static = strstr(ff_build_options(), ff_bound_name(bound));
        if (!is_static && has_run_time) continue;
        has_run_time |= !is_static;
        for (int i = 0; i < FF_MAX_DIM * (FF_MAX_ORDER + 1); i++)
            check(1 + i % FF_MAX_DIM, i / FF_MAX_DIM, bound, bits, span);
    }
}
