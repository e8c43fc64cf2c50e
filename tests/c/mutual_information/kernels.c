/* Small problems of mutual information that between them launch every CUDA kernel. */
#include "support/kernels.h"
#include "support/reference/mutual_information.h"

KERNEL_TEST(mutual_information) {
    const ff_similarity_options options = mi_options(2, 8);
    array *a, *b;
    release_arrays();
    random_pair(SHAPE(5, 7, 1), bits, (layout){.span = span}, &a, &b);
    for (int is_row = 0; is_row <= 1; is_row++) {
        subject s = mi_subject(WITH_D_B, is_row ? mapped(a, 1, 0) : a, b, NULL, &options);
        s.array[PAIR_D_B] =
            random_array(a->shape, bits, (layout){.arrangement = is_row ? C_ORDER : FORTRAN_ORDER});
        check_mi(&s);
    }
    for (pair_outputs outputs = WITH_BOTH; outputs <= WITH_SYSTEM; outputs++) {
        const subject s = mi_subject(outputs, a, b, NULL, &options);
        check_mi(&s);
        if (outputs == WITH_BOTH) check_mi_in_two_steps(&s);
    }
}
