/* Mutual information refuses bad arguments with a status and their name, and writes nothing. The
 * suite of lncc has more on the tensors, whose checks are the same. */
#include "support/reference/mutual_information.h"

TARGET_TEST(bad_options_and_shapes) {
    for (pair_outputs outputs = WITH_BOTH; outputs <= WITH_SYSTEM; outputs++) {
        ff_similarity_options options = mi_options(2, FF_MIN_BINS - 1);
        array *a, *b;
        random_pair(SHAPE(4, 5, 2), 32, (layout){0}, &a, &b);
        subject s = mi_subject(outputs, a, b, NULL, &options);
        EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, "options.bins is 3, expected 4 to 256");
        options.bins = FF_MAX_BINS + 1;
        EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, "options.bins is 257");

        const double ranges[][2] = {{1, 1}, {2, 1}, {NAN, 1}, {0, INFINITY}, {-INFINITY, 0}};
        for (int i = 0; i < LENGTH(ranges); i++) {
            options = mi_options(2, 32);
            set_range(&options, i % 2, ranges[i][0], ranges[i][1]);
            EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT,
                           i % 2 ? "options.range[1] is" : "options.range[0] is");
        }
        options = mi_options(2, 32);
        s.array[PAIR_B] = random_array(SHAPE(4, 6, 2), 32, (layout){0});
        EXPECT_REFUSAL(s, FF_ERROR_SHAPE, "(4, 6, 2)");
    }
}
