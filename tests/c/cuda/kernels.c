/* No CUDA kernel is left out of the tests. */
#include "support/kernels.h"

#include <cuda_runtime_api.h>

enum { FLOAT32 = 0, FLOAT64 = 1, INDEX32 = 0, INDEX64 = 2, VARIANTS = 4 };
static bool has_run[2][VARIANTS]; /* with determinism off and on */

static void run_variant(int variant) {
    run_kernel_tests(variant & FLOAT64 ? 64 : 32, variant & INDEX64 ? WIDE_SPAN : 0);
    has_run[target.is_deterministic][variant] = true;
}

/* Each variant is a test, so that compute-sanitizer can check them in separate processes. */
CUDA_TEST(all_kernels_float32_index32) {
    run_variant(FLOAT32 | INDEX32);
}

CUDA_TEST(all_kernels_float32_index64) {
    run_variant(FLOAT32 | INDEX64);
}

CUDA_TEST(all_kernels_float64_index32) {
    run_variant(FLOAT64 | INDEX32);
}

CUDA_TEST(all_kernels_float64_index64) {
    run_variant(FLOAT64 | INDEX64);
}

CUDA_TEST(every_kernel_is_launched) {
    for (int variant = 0; variant < VARIANTS; variant++)
        if (!has_run[target.is_deterministic][variant]) run_variant(variant);
#ifdef CUDA_HOST
    /* Where every order or boundary is static, nothing in one dimension takes the run-time leaf. */
    const bool all_static = strstr(ff_build_options(), "0 1 2 3 4 5 6 7") ||
                            strstr(ff_build_options(), "dct1 dct2 dft dst1 dst2 replicate zero");
    const char *missed = cuda_host_unlaunched_kernel();
    if (target.is_deterministic && !all_static) EXPECT(!missed, "%s was not launched", missed);
#endif
}
