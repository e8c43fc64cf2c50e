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

enum { TABLE = PAIR_D_A };

static ff_status call_forward(ff_context *ctx, const subject *s) {
    array *const *t = s->array;
    return ff_mutual_information_forward(ctx, tensor_of(t[PAIR_VALUE]), tensor_of(t[TABLE]),
                                         tensor_of(t[PAIR_A]), tensor_of(t[PAIR_B]), NULL,
                                         s->options);
}

TARGET_TEST(bad_tables) {
    const ff_similarity_options options = mi_options(1, 4);
    array *a, *b;
    random_pair(SHAPE(3, 40, 2), 32, (layout){0}, &a, &b);
    subject s = pair_subject(call_forward, VALUE_ONLY, a, b, NULL, &options);
    s.name[TABLE] = "table";
    EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, "table is NULL");
    const shape fit = SHAPE(3, 2, 31),
                misfits[] = {SHAPE(3, 2, 30), SHAPE(3, 1, 31), SHAPE(2, 31), SHAPE(31)};
    for (int i = 0; i < LENGTH(misfits); i++) {
        s.array[TABLE] = random_array(misfits[i], 32, (layout){0});
        EXPECT_REFUSAL(s, FF_ERROR_SHAPE, "table: shape is");
    }
    s.array[TABLE] = random_array(fit, 64, (layout){0});
    EXPECT_REFUSAL(s, FF_ERROR_DTYPE, "table");
    s.array[TABLE] = random_array(fit, 32, (layout){.arrangement = FORTRAN_ORDER});
    EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, "not those of C order");
    s.array[TABLE] = random_array(fit, 32, (layout){0});
    s.array[TABLE]->tensor.data = a->tensor.data;
    s.array[TABLE]->tensor.byte_offset = a->tensor.byte_offset;
    EXPECT_REFUSAL(s, FF_ERROR_OVERLAP, "table");
}
