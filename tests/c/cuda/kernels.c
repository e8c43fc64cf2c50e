/* No CUDA kernel is left out of the tests. */
#include "support/kernels.h"

#include <cuda_runtime_api.h>

CUDA_TEST(every_kernel_is_launched) {
    run_kernel_tests();
#ifdef CUDA_HOST
    /* Where every order or boundary is static, nothing in one dimension takes the run-time leaf. */
    const bool all_static = strstr(ff_build_options(), "0 1 2 3 4 5 6 7") ||
                            strstr(ff_build_options(), "dct1 dct2 dft dst1 dst2 replicate zero");
    const char *missed = cuda_host_unlaunched_kernel();
    if (target.is_deterministic && !all_static) EXPECT(!missed, "%s was not launched", missed);
#endif
}
