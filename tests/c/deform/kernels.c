/* Small deform problems that between them launch every CUDA kernel. */
#include "support/kernels.h"
#include "support/estimate.h"

KERNEL_TEST(deform) {
    for (int ndim = 1; ndim <= FF_MAX_DIM; ndim++) {
        release_arrays();
        const shape grid = {ndim, {3, 3, 3}};
        const ff_deforming options = ff_deforming_make(ndim, FF_BOUND_DFT);
        array *u = array_new(join(grid, SHAPE(ndim)), bits, (layout){.span = span}),
              *out = random_array(u->shape, bits, (layout){0});
        array *determinant = random_array(join(grid, SHAPE(1)), bits, (layout){0});
        array_fill(u, 1);
        EXPECT_OK(ff_invert(target.ctx, &out->tensor, &u->tensor, &options, NULL));
        EXPECT_OK(ff_exp(target.ctx, &out->tensor, &u->tensor, &options));
        expect_values(out, u->value, 0);
        EXPECT_OK(ff_jacobian_det(target.ctx, &determinant->tensor, &u->tensor, &options));
        expect_values(determinant, u->value, 0);
        EXPECT_OK(ff_compose_backward(target.ctx, &out->tensor, NULL, &u->tensor, &u->tensor,
                                      &u->tensor, &options));
        expect_values(out, u->value, 0);
        EXPECT_OK(ff_jacobian_det_backward(target.ctx, &out->tensor, &determinant->tensor,
                                           &u->tensor, &options));
        expect_values(out, scratch(out->count, sizeof(double)), 0);
    }
}
