/* The regularisers against the reference, on every leaf and on random problems. */
#include "support/problems/reg.h"

static shape random_shape(int ndim, int low, int high) {
    shape s = {.rank = ndim};
    for (int d = 0; d < ndim; d++) s.size[d] = random_int(low, high);
    return s;
}

static reg_params any_params(int trial, shape spatial) {
    return random_reg_params(trial % REG_OPERATIONS, one_in(2), spatial);
}

TARGET_TEST(every_leaf) {
    for (int variant = 0; variant < 4; variant++)
        check_reg_leaves(variant % 2 ? 32 : 64, variant / 2 * WIDE_SPAN);
}

TARGET_TEST(axes_as_short_as_1) {
    for (int trial = 0; trial < trials(2400); trial++) {
        const reg_params r = any_params(trial, random_shape(random_int(1, 3), 1, 5));
        check_reg(&r);
    }
}

TARGET_TEST(every_length_of_a_row) {
    for (int length = 1; length <= 70; length++) {
        for (int trial = 0; trial < (target.is_emulated ? 1 : REG_OPERATIONS); trial++) {
            const shape across = random_shape(random_int(0, 2), 1, 3);
            reg_params r = any_params(trial + length, join(across, SHAPE(length)));
            r.layout.arrangement = one_in(2) ? C_ORDER : CHANNEL_FIRST;
            check_reg(&r);
        }
    }
}

/* Each axis in turn is long enough for several tiles. */
TARGET_TEST(several_tiles) {
    static const int longest[3][3] = {{2300}, {150, 1100}, {70, 40, 300}};
    for (int trial = 0; trial < trials(216); trial++) {
        const int ndim = 1 + trial / REG_OPERATIONS % 3, d = random_int(0, ndim - 1);
        shape spatial = random_shape(ndim, 2, ndim == 3 ? 3 : 5);
        spatial.size[d] = random_int(longest[ndim - 1][d] / 2, longest[ndim - 1][d]);
        reg_params r = any_params(trial, spatial);
        if (one_in(3)) r.reg.bound[d] = FF_BOUND_DFT;
        r.layout.arrangement = one_in(2) ? C_ORDER : CHANNEL_FIRST;
        check_reg(&r);
    }
}

TARGET_TEST(several_tiles_on_two_axes) {
    for (int trial = 0; trial < REG_OPERATIONS; trial++) {
        reg_params r = random_reg_params(trial, FF_REG_FLOW, SHAPE(19, 18, 21));
        r.reg.bending = r.reg.div = 0.5;
        check_reg(&r);
    }
}

TARGET_TEST(relaxing_odd_periodic_sizes) {
    for (int trial = 0; trial < trials(240); trial++) {
        const int ndim = 1 + trial % 3;
        reg_params r =
            random_reg_params(RELAX, one_in(2), random_shape(ndim, 1, ndim == 3 ? 7 : 20));
        for (int d = 0; d < ndim; d++) r.reg.bound[d] = FF_BOUND_DFT;
        r.bits = trial % 2 ? 32 : 64;
        check_reg(&r);
    }
}

/* CUDA relaxes float32 by bricks, of which this grid has two or more on every axis. */
TARGET_TEST(relaxing_several_bricks_on_every_axis) {
    for (int trial = 0; trial < 4; trial++) {
        reg_params r = plain_reg_params(RELAX, FF_REG_FLOW, SHAPE(15, 7, 21), 32);
        if (trial >= 2) r.reg.bending = 0;
        if (trial == 3) r.reg.shears = r.reg.div = 0;
        for (int d = 0; d < 3; d++) r.reg.bound[d] = trial % 2 ? FF_BOUND_DFT : FF_BOUND_SLIDING;
        r.hessian = PACKED;
        r.layout.arrangement = trial == 0 ? SHUFFLED : C_ORDER;
        check_reg(&r);
    }
}

TARGET_TEST(any_number_of_channels) {
    for (int trial = 0; trial < trials(150); trial++) {
        const shape spatial = join(random_shape(random_int(0, 2), 1, 2), random_shape(1, 2, 20));
        reg_params r = random_reg_params(trial % REG_OPERATIONS, FF_REG_FIELD, spatial);
        r.channels = random_int(4, one_in(3) ? 40 : 18);
        r.reg.per_channel = NULL;
        if (one_in(2)) vary_penalties(&r);
        check_reg(&r);
    }
}

TARGET_TEST(batch_axes_broadcast) {
    for (int trial = 0; trial < trials(240); trial++) {
        reg_params r = any_params(trial, random_shape(random_int(1, 3), 1, 3));
        r.batch = random_shape(random_int(1, 3), 1, 3);
        check_reg(&r);
    }
}

TARGET_TEST(offsets_around_2_to_the_31) {
    static const int64_t spans[] = {NARROW_SPAN, WIDE_SPAN, 2 * WIDE_SPAN};
    for (int trial = 0; trial < trials(60); trial++) {
        reg_params r = any_params(trial, SHAPE(3, 4, 19));
        r.layout.span = RANDOM_ITEM(spans);
        if (r.layout.span > WIDE_SPAN) r.bits = 32;
        check_reg(&r);
    }
}
