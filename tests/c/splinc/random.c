/* splinc against its definition, on every leaf and on random problems. */
#include "support/reference/splinc.h"

static ff_prefilter along(int axis, int order, ff_bound bound) {
    ff_prefilter prefilter = ff_prefilter_make(1, order, bound);
    prefilter.axis[0] = axis;
    prefilter.transpose = one_in(2);
    return prefilter;
}

static void check(shape s, int bits, const ff_prefilter *prefilter, int64_t span) {
    release_arrays();
    const bool in_place = one_in(3), out_is_far = one_in(2);
    layout in = random_layout(), out = one_in(2) ? in : random_layout();
    in.may_repeat = !in_place;
    *(out_is_far && !in_place ? &out.span : &in.span) = span;
    array *field = random_array(s, bits, in);
    expect_prefilter(in_place ? field : random_array(s, bits, out), field, prefilter);
}

/* The two arrays have opposite memory orders, so the axes that enumerate the lines are not merged.
 */
static void check_leaf(int line_axes, int order, ff_bound bound, int bits, int64_t span) {
    release_arrays();
    shape s = {.rank = line_axes + 1};
    for (int a = 0; a < s.rank; a++) s.size[a] = random_int(2, a == 0 || a == line_axes ? 18 : 3);
    const ff_prefilter prefilter = along(random_int(0, line_axes), order, bound);
    const arrangement out = one_in(2) ? C_ORDER : FORTRAN_ORDER;
    const array *field =
        random_array(s, bits, (layout){C_ORDER + FORTRAN_ORDER - out, false, span});
    expect_prefilter(random_array(s, bits, (layout){.arrangement = out}), field, &prefilter);
    check(s, bits, &prefilter, span);
}

TARGET_TEST(every_leaf) {
    for (int line_axes = 1; line_axes <= 3; line_axes++)
        for (int order = 0; order <= FF_MAX_ORDER; order++)
            for (int bound = 0; bound < BOUNDS; bound++)
                for (int variant = 0; variant < 4; variant++)
                    check_leaf(line_axes, order, bound, variant % 2 ? 32 : 64,
                               variant / 2 * WIDE_SPAN);
}

TARGET_TEST(every_length_with_every_order_and_boundary) {
    for (int length = 1; length <= (target.is_emulated ? 10 : 66); length++) {
        for (int order = 2; order <= FF_MAX_ORDER; order++) {
            for (int bound = 0; bound < BOUNDS; bound++) {
                const ff_prefilter prefilter = along(0, order, bound);
                check(SHAPE(length, random_int(1, 5)), one_in(4) ? 32 : 64, &prefilter, 0);
            }
        }
    }
}

static ff_prefilter any_along(int axis) {
    const int order = one_in(3) ? 3 : random_int(2, FF_MAX_ORDER);
    return along(axis, order, random_int(0, FF_BOUND_DFT));
}

TARGET_TEST(every_number_of_adjacent_lines_and_samples) {
    for (int size = 1; size <= 135; size++) {
        for (int axis = 0; axis < 2; axis++) {
            const ff_prefilter prefilter = any_along(axis);
            const shape s = SHAPE(random_int(1, 35), size);
            check(s, random_bits(), &prefilter, 0);
        }
    }
}

TARGET_TEST(long_lines) {
    for (int trial = 0; trial < trials(48); trial++) {
        const ff_prefilter prefilter = any_along(1);
        shape s = SHAPE(1, random_int(601, 2100), 1);
        s.size[one_in(2) ? 0 : 2] = random_int(1, 19);
        check(s, random_bits(), &prefilter, 0);
    }
}

TARGET_TEST(an_axis_of_40000) {
    for (int bound = 0; bound < BOUNDS; bound++) {
        const ff_prefilter prefilter = along(0, 3, bound);
        check(SHAPE(40000, 1 + bound % 2), random_bits(), &prefilter, 0);
    }
}

/* A GPU cuts these lines into chunks. The last may be shorter than the halo that it reads. */
TARGET_TEST(cut_lines_in_place_and_out_of_place) {
    for (int trial = 0; trial < 8; trial++) {
        release_arrays();
        const ff_prefilter prefilter = along(0, 3, trial % 4 < 2 ? FF_BOUND_DFT : FF_BOUND_DCT1);
        array *field = random_array(SHAPE(1664 + random_int(-50, 50), 17), 32, (layout){0});
        expect_prefilter(trial % 2 ? field : random_array(field->shape, 32, (layout){0}), field,
                         &prefilter);
    }
}

static ff_prefilter on_random_axes(int rank) {
    ff_prefilter prefilter = ff_prefilter_make(0, 0, FF_BOUND_ZERO);
    const int first = random_int(0, MAX_RANK);
    for (int i = 0; i < rank && prefilter.ndim < FF_MAX_CHOSEN_AXES; i++) {
        if (one_in(3)) continue;
        const int d = prefilter.ndim++;
        prefilter.axis[d] = (first + i) % rank - (one_in(2) ? rank : 0);
        prefilter.order[d] = random_int(0, FF_MAX_ORDER);
        prefilter.bound[d] = random_int(0, FF_BOUND_DFT);
    }
    prefilter.transpose = one_in(2);
    return prefilter;
}

TARGET_TEST(random_ranks_axes_and_strides) {
    static const int longest[] = {0, 200, 40, 16, 7, 4, 3, 3, 2, 2, 2};
    for (int trial = 0; trial < trials(500); trial++) {
        shape s = {.rank = random_int(0, one_in(3) ? LENGTH(longest) - 1 : 4)};
        for (int a = 0; a < s.rank; a++) s.size[a] = random_int(1, longest[s.rank]);
        const ff_prefilter prefilter = on_random_axes(s.rank);
        check(s, s.rank > 3 ? 64 : random_bits(), &prefilter, 0);
    }
}

TARGET_TEST(offsets_around_2_to_the_31) {
    static const int64_t spans[] = {NARROW_SPAN, WIDE_SPAN, 2 * WIDE_SPAN};
    for (int trial = 0; trial < 60; trial++) {
        const ff_prefilter prefilter = any_along(trial % 3);
        const int64_t span = RANDOM_ITEM(spans);
        check(SHAPE(3, 20, 19), span > WIDE_SPAN ? 32 : random_bits(), &prefilter, span);
    }
}
