/* Small posdef problems that between them launch every CUDA kernel. */
#include "support/kernels.h"
#include "support/estimate.h"

KERNEL_TEST(posdef) {
    for (int channels = 1; channels <= 5; channels++) {
        release_arrays();
        array *x = random_array(SHAPE(2, channels), bits, (layout){.span = span});
        const array *one = array_of(SHAPE(1), bits, LIST(1));
        EXPECT_OK(
            ff_sym_matvec(target.ctx, &x->tensor, &one->tensor, &x->tensor, FF_MODE_SUBTRACT));
        expect_values(x, scratch(x->count, sizeof(double)), 0);
    }
}
