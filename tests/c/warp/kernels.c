/* A small warp that launches every CUDA kernel of its own: vectors, one of them missing, through an
 * inverted field. */
#include "support/kernels.h"
#include "support/reference/warp.h"

KERNEL_TEST(warp) {
    const ff_affine identity = ff_affine_identity();
    test_chain steps = {.ndim = 2};
    add_field(&steps, RAS_DISPLACEMENTS, SHAPE(3, 3), identity, identity, 0, bits, (layout){0});
    steps.steps[0].inverse = 1;
    array *image = random_array(SHAPE(3, 3, 2), bits, (layout){.span = span}),
          *out = random_array(image->shape, bits, (layout){0});
    image->value[0] = image->value[1] = NAN;
    array_store(image);
    const ff_chain chain = chain_of(&steps);
    ff_warping warping = ff_warping_make(identity, identity, 1);
    warping.content = FF_CONTENT_VECTORS;
    EXPECT_OK(ff_warp(target.ctx, &out->tensor, &image->tensor, &chain, &warping, NULL));
    expect_values(out, image->value, 0);
}
