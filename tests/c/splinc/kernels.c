/* Small splinc problems that between them launch every CUDA kernel. */
#include "support/kernels.h"
#include "support/reference/splinc.h"

/* Opposite memory orders keep `ndim` axes of lines from being merged. A copy has no other axis. */
static void check_splinc_leaf(int ndim, int order, ff_bound bound, int bits, int64_t span) {
    release_arrays();
    const shape s = {ndim + (order > 1), {3, 2, 2, 2}};
    ff_prefilter prefilter = ff_prefilter_make(1, order, bound);
    prefilter.axis[0] = 0;
    const array *field = random_array(s, bits, (layout){C_ORDER, false, span});
    expect_prefilter(random_array(s, bits, (layout){.arrangement = FORTRAN_ORDER}), field,
                     &prefilter);
}

KERNEL_TEST(splinc) {
    if (!target.is_deterministic) for_each_leaf(check_splinc_leaf, bits, span);
}
