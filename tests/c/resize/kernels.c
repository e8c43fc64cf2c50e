/* Small resize problems that between them launch every CUDA kernel. */
#include "support/kernels.h"
#include "support/reference/resize.h"

/* Antialiasing launches the kernel for the totals too. Without it, order 0 copies. */
static void check_resize_leaf(int ndim, int order, ff_bound bound, int bits, int64_t span) {
    ff_resizing r = ff_resizing_make(ndim, order, bound);
    for (r.antialias[0] = order > 0; r.antialias[0] < 2; r.antialias[0]++) {
        release_arrays();
        const shape from = join((shape){ndim, {3, 2, 2}}, SHAPE(1));
        const shape to = join((shape){ndim, {2, 2, 2}}, SHAPE(1));
        array *in = random_array(from, bits, (layout){.span = span});
        expect_resized(RESIZE, random_array(to, bits, (layout){0}), in, &r);
    }
}

KERNEL_TEST(resize) {
    if (!target.is_deterministic) for_each_leaf(check_resize_leaf, bits, span);
}
