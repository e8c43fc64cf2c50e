/* LNCC refuses bad arguments with a status and their name, and writes nothing. */
#include "support/reference/lncc.h"

static array *strided(shape s, int bits) {
    return random_array(s, bits, (layout){.arrangement = FORTRAN_ORDER});
}

static subject on_cubes(pair_outputs outputs, const ff_similarity_options *options) {
    release_arrays();
    const ff_similarity_options valid = ff_similarity_options_make(3);
    const shape s = SHAPE(2, 2, 3, 4, 4, 2);
    subject cubes = lncc_subject(outputs, strided(s, 32), strided(s, 32), strided(s, 32), &valid);
    for (int i = PAIR_VALUE; i <= PAIR_D_B; i++)
        cubes.array[i] = strided(cubes.array[i]->shape, 32);
    cubes.options = options;
    return cubes;
}

TARGET_TEST(malformed_missing_and_overlapping_arguments) {
    const ff_similarity_options options = ff_similarity_options_make(3);
    for (pair_outputs outputs = WITH_BOTH; outputs <= WITH_SYSTEM; outputs++) {
        subject s = on_cubes(outputs, &options);
        expect_malformed_tensors_are_refused(&s);
        expect_overlaps_are_refused(&s);
        s.options = NULL;
        EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, "options is NULL");
    }
    subject s = on_cubes(WITH_SYSTEM, &options);
    s.array[PAIR_HESSIAN] = NULL;
    EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, "hessian is NULL");
}

#define EXPECT_FLAW(change, words)                               \
    do {                                                         \
        ff_similarity_options o = ff_similarity_options_make(3); \
        change;                                                  \
        const subject s = on_cubes(WITH_BOTH, &o);               \
        EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, words);             \
    } while (0)

TARGET_TEST(bad_options) {
    EXPECT_FLAW(o.ndim = 4, "options.ndim is 4");
    EXPECT_FLAW(o.window[1] = 4, "options.window[1] is 4, expected an odd number");
    EXPECT_FLAW(o.window[1] = -1, "options.window[1] is -1");
    EXPECT_FLAW(o.window[2] = FF_MAX_WINDOW + 2, "from 1 to 4095");
    EXPECT_FLAW(o = lncc_options(3, 257, 0), "a box of 16974593 voxels");
    EXPECT_FLAW(o.bound[2] = BOUNDS, "options.bound[2] is 7");
    EXPECT_FLAW((o.eps_is_absolute = true, o.eps = -1), "options.eps is -1");
    EXPECT_FLAW((o.eps_is_absolute = true, o.eps = NAN), "options.eps is nan");
}

static void expect_misfit(pair_outputs outputs, int which, shape misfit, int bits, ff_status status,
                          const char *words) {
    const ff_similarity_options options = ff_similarity_options_make(3);
    subject s = on_cubes(outputs, &options);
    s.array[which] = strided(misfit, bits);
    EXPECT_REFUSAL(s, status, words);
}

TARGET_TEST(shapes_and_types_that_do_not_fit) {
    for (int which = PAIR_B; which <= PAIR_D_B; which++) {
        if (which == PAIR_VALUE) continue;
        expect_misfit(WITH_BOTH, which, SHAPE(2, 2, 3, 4, 5, 2), 32, FF_ERROR_SHAPE,
                      "(2, 2, 3, 4, 5, 2)");
        expect_misfit(WITH_SYSTEM, which, SHAPE(2, 2, 3, 4, 4, 4), 32, FF_ERROR_SHAPE,
                      "expected a last axis of");
        expect_misfit(WITH_BOTH, which, SHAPE(2, 2, 3, 4, 4, 2), 64, FF_ERROR_DTYPE, "float64");
    }
    expect_misfit(WITH_BOTH, PAIR_B, SHAPE(3, 3, 4, 4, 2), 32, FF_ERROR_SHAPE,
                  "do not broadcast to value");
    expect_misfit(WITH_BOTH, PAIR_D_B, SHAPE(3, 4, 4, 2), 32, FF_ERROR_SHAPE, "d_b");
}
