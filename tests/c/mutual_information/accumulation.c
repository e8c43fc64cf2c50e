/* Long float32 sums keep their accuracy. */
#include "support/reference/mutual_information.h"

/* A row that is nine tenths background, in runs or scattered, is repeated by a stride of 0. That
 * leaves its histogram as it was. */
TARGET_TEST(many_voxels_that_are_mostly_background) {
    enum { ROW = 1000 };
    ff_similarity_options options = mi_options(2, 32);
    const bool is_slow = target.is_emulated || strcmp(target.name, "scalar") == 0;
    for (int is_scattered = 0; is_scattered <= 1; is_scattered++) {
        array *image[2];
        random_pair(SHAPE(1, ROW, 1), 32, (layout){0}, &image[0], &image[1]);
        for (int i = 0; i < ROW; i++)
            if (is_scattered ? !one_in(10) : i > ROW / 10)
                image[0]->value[i] = image[1]->value[i] = 0.1234;
        DLTensor repeated[2];
        int64_t sizes[] = {is_slow ? 300 : trials(20000), ROW, 1}, strides[] = {0, 1, 1};
        for (int side = 0; side < 2; side++) {
            array_store(image[side]);
            repeated[side] = image[side]->tensor;
            repeated[side].shape = sizes;
            repeated[side].strides = strides;
        }
        const subject exact =
            mi_subject(VALUE_ONLY, array_of(image[0]->shape, 64, image[0]->value),
                       array_of(image[0]->shape, 64, image[1]->value), NULL, &options);
        check_mi(&exact);
        array *value = random_array((shape){0}, 32, (layout){0});
        EXPECT_OK(ff_mutual_information(target.ctx, &value->tensor, NULL, NULL, &repeated[0],
                                        &repeated[1], NULL, &options));
        expect_values(value, exact.array[PAIR_VALUE]->value, 4 * epsilon(32));
    }
}
