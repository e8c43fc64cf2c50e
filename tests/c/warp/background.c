/* The default fill value. */
#include "support/reference/warp.h"

/* A cube whose faces hold `border`, but for those of the first two axes, which hold `sides`. */
static double background_of(int bits, double sides, double border, double low, double high) {
    const shape grid = SHAPE(6, 6, 6);
    array *image = array_new(join(SHAPE(2), join(grid, SHAPE(1))), bits, random_layout());
    for (int64_t i = 0; i < volume(&grid); i++) {
        const bool is_side = index_along(&grid, 0, i) % 5 == 0 || index_along(&grid, 1, i) % 5 == 0;
        image->value[i] = is_side ? sides : i % 6 % 5 == 0 ? border : i % 2 ? low : high;
    }
    array_store(image);
    double fill = 1;
    EXPECT_OK(ff_background(target.ctx, &fill, &image->tensor, 3));
    return fill;
}

TARGET_TEST(air_and_nan_are_backgrounds) {
    static const int types[] = {32, 64, INT16, INT32, INT64};
    for (int t = 0; t < LENGTH(types); t++) {
        ck_assert(background_of(types[t], -1000, -1000, -1024, 1500) == -1000);
        ck_assert(background_of(types[t], -3024, -1000, -2000, 1500) == -1000);
    }
    ck_assert(background_of(32, -2000, -2000, 0, 40) == -2000);
    ck_assert(isnan(background_of(32, NAN, 1, 2, 3)));
    ck_assert(background_of(32, -1000, NAN, 0, INFINITY) == -1000);
}

TARGET_TEST(other_backgrounds_give_0) {
    ck_assert(background_of(UINT16, 30, 30, 100, 2000) == 0);
    ck_assert(background_of(32, -3, -3, 0, 5) == 0);
    ck_assert(background_of(32, -600, -600, -5000, 5000) == 0);
    ck_assert(background_of(INT16, -3024, 40, -1000, 1500) == 0);
    ck_assert(background_of(32, 1, NAN, NAN, NAN) == 0);
}
