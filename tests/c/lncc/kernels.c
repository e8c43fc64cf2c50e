/* Small LNCC problems that between them launch every CUDA kernel. */
#include "support/kernels.h"
#include "support/reference/lncc.h"

/* The halo of the longer window does not fit in shared memory. */
KERNEL_TEST(lncc) {
    for (int window = 3; window <= 51; window += 48) {
        release_arrays();
        const ff_similarity_options options = lncc_options(2, window, FF_BOUND_DCT2);
        array *a, *b;
        random_pair(SHAPE(3, 4, 1), bits, (layout){.span = span}, &a, &b);
        const subject s = lncc_subject(WITH_D_B, a, b, NULL, &options);
        check_lncc(&s);
    }
}
