/* pull from and to compact types, against the reference. */
#include <float.h>

#include "support/problems/pushpull_builder.h"

static const int float32_or_compact[] = {32, COMPACT_TYPES};

static pushpull_params typed_params(int ndim) {
    pushpull_params r = random_params(PULL, ndim);
    r.bits = RANDOM_ITEM(float32_or_compact);
    r.result_bits = one_in(2) ? r.bits : RANDOM_ITEM(float32_or_compact);
    r.points_bits = one_in(4) ? 64 : 32;
    return r;
}

TARGET_TEST(every_type_with_random_shapes_strides_and_options) {
    for (int trial = 0; trial < trials(600); trial++) {
        const pushpull_params r = typed_params(random_int(1, FF_MAX_DIM));
        check_pushpull(&r);
    }
}

TARGET_TEST(every_typed_leaf) {
    static const int orders[] = {0, 1, 2, 3};
    for (int trial = 0; trial < LENGTH(orders) * FF_MAX_DIM * SOURCES * LENGTH(float32_or_compact);
         trial++) {
        const int ndim = 1 + trial % 3, type = trial / 12 / SOURCES;
        pushpull_params r =
            plain_params(PULL,
                         ndim == 3   ? SHAPE(5, 6, 21)
                         : ndim == 2 ? SHAPE(6, 21)
                                     : SHAPE(21),
                         ndim == 3   ? SHAPE(2, 2, 16)
                         : ndim == 2 ? SHAPE(3, 16)
                                     : SHAPE(19),
                         orders[trial / 3 % 4], random_int(FF_BOUND_ZERO, FF_BOUND_DCT2));
        r.source = trial / 12 % SOURCES;
        r.bits = float32_or_compact[type];
        r.result_bits = r.bits == 32 ? UINT8 : one_in(2) ? r.bits : 32;
        r.points_bits = 32;
        r.spread = one_in(2) ? SMOOTH : AROUND;
        r.channels = random_int(1, 5);
        r.arrangement = one_in(2) ? C_ORDER : CHANNEL_FIRST;
        r.far_role = FIELD;
        r.span = r.source == AFFINE_DISPLACEMENT && one_in(2) ? WIDE_SPAN : 0;
        check_pushpull(&r);
    }
}

/* The identity at order 0 or 1, from one type to another, on rows of 16 values. */
static void expect_conversion(int from, int to, int order, int count, const double *values,
                              const double *expected) {
    pushpull_params r =
        plain_params(PULL, SHAPE(count / 16, 16), SHAPE(count / 16, 16), order, FF_BOUND_DCT2);
    r.source = DISPLACEMENT;
    r.bits = from;
    r.result_bits = to;
    r.points_bits = 32;
    const problem p = build_problem(&r);
    array_set(p.array[FIELD], values);
    array_fill(p.array[POINTS], 0);
    EXPECT_OK(call_in(target.ctx, &p));
    expect_values(p.array[TO_VALUES], expected, 0);
}

TARGET_TEST(every_compact_value_survives_the_identity) {
    static const int types[] = {COMPACT_TYPES};
    static double values[1 << 16];
    const int count = target.is_emulated ? 1 << 10 : 1 << 16;
    for (int t = 0; t < LENGTH(types); t++) {
        for (int order = 0; order <= 1; order++) {
            for (int i = 0; i < count; i++) {
                const uint16_t code = (uint16_t)(i * 40503); /* odd, so a permutation */
                values[i] = read_element(types[t], &code);
                if (order == 1 && !isfinite(values[i])) values[i] = 0;
            }
            expect_conversion(types[t], types[t], order, count, values, values);
            expect_conversion(types[t], 32, order, count, values, values);
        }
    }
}

TARGET_TEST(results_are_rounded_to_even_and_saturated) {
    static const double inf = INFINITY, top = 0x1.fep127;
    static const double values[16] = {0.5,  1.5,   2.5,  -0.5,    -1.5,      255.5, 257,  2049,
                                      2051, 65520, -1e5, FLT_MAX, 0x1.8p-24, inf,   -inf, NAN};
    static const struct {
        int type;
        double expected[16];
    } cases[] = {
        {UINT8, {0, 2, 2, 0, 0, 255, 255, 255, 255, 255, 0, 255, 0, 255, 0, 0}},
        {INT16, {0, 2, 2, 0, -2, 256, 257, 2049, 2051, 32767, -32768, 32767, 0, 32767, -32768, 0}},
        {UINT16, {0, 2, 2, 0, 0, 256, 257, 2049, 2051, 65520, 0, 65535, 0, 65535, 0, 0}},
        {FLOAT16,
         {0.5, 1.5, 2.5, -0.5, -1.5, 255.5, 257, 2048, 2052, 65504, -65504, 65504, 0x1p-23, inf,
          -inf, NAN}},
        {BFLOAT16,
         {0.5, 1.5, 2.5, -0.5, -1.5, 256, 256, 2048, 2048, 65536, -99840, top, 0x1.8p-24, inf, -inf,
          NAN}},
    };
    for (int i = 0; i < LENGTH(cases); i++)
        expect_conversion(32, cases[i].type, 0, 16, values, cases[i].expected);
}

TARGET_TEST(a_compact_field_keeps_the_precision_of_its_coordinates) {
    pushpull_params r = plain_params(PULL, SHAPE(2, 3001), SHAPE(1), 1, FF_BOUND_ZERO);
    r.bits = FLOAT16;
    r.result_bits = r.points_bits = 32;
    const problem p = build_problem(&r);
    array_fill(p.array[FIELD], 0);
    p.array[FIELD]->value[3000] = 1024;
    array_store(p.array[FIELD]);
    array_set(p.array[POINTS], LIST(0, 2999 + 0x1p-10));
    EXPECT_OK(call_in(target.ctx, &p));
    expect_values(p.array[TO_VALUES], LIST(1), 0);
}

TARGET_TEST(types_that_do_not_go_together_are_refused) {
    static const struct {
        operation op;
        int from, to;
        const char *words;
    } cases[] = {{PULL, UINT8, 64, "out: type is float64, expected float32 or a compact type"},
                 {PULL, 32, INT32, "out: type is int32"},
                 {PULL, 64, UINT8, "out: type is uint8, expected float64"},
                 {PULL, INT32, 32, "field: type is int32, which can only be copied"},
                 {GRAD, UINT8, 32, "field: type is uint8, expected float32 or float64"}};
    for (int i = 0; i < LENGTH(cases); i++) {
        pushpull_params r = plain_params(cases[i].op, SHAPE(4), SHAPE(3), 1, FF_BOUND_ZERO);
        r.bits = cases[i].from;
        r.result_bits = cases[i].to;
        const problem p = build_problem(&r);
        const subject s = subject_of(&p);
        EXPECT_REFUSAL(s, FF_ERROR_DTYPE, cases[i].words);
    }
}
