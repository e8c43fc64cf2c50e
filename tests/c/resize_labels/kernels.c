/* Small resize_labels problems that between them launch every CUDA kernel. */
#include "support/kernels.h"
#include "support/reference/labels.h"

/* Pairs, small windows and large ones, for each size of label. */
KERNEL_TEST(resize_labels) {
    const ff_resize_labels_options options = ff_resize_labels_options_make(1);
    const int types[] = {UINT8, INT16, INT32, UINT64}, sizes[] = {6, 10, 1600};
    for (int i = 0; i < 2 * LENGTH(sizes) && !span; i++) {
        release_arrays();
        const int type = types[i % 2 + (bits == 64 ? 2 : 0)];
        array *labels = array_new(SHAPE(sizes[i / 2], 1), type, (layout){0});
        fill_with_labels(labels, 3, 2);
        expect_resized_labels(random_array(SHAPE(3, 1), type, (layout){0}), labels, &options);
    }
}
