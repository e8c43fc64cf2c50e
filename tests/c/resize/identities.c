/* Identities of resize and restrict, which do not depend on the reference. */
#include "support/reference/resize.h"

static shape random_shape(int ndim, int channels) {
    shape s = {.rank = ndim + 1};
    for (int d = 0; d < ndim; d++) s.size[d] = random_int(1, ndim == 3 ? 7 : 30);
    s.size[ndim] = channels;
    return s;
}

static array *resized(const array *field, shape s, int bits, const ff_resizing *r) {
    array *out = random_array(s, bits, random_layout());
    EXPECT_OK(ff_resize(target.ctx, &out->tensor, &field->tensor, r));
    return out;
}

static void expect_adjoint(ff_resizing r) {
    release_arrays();
    r.mode = FF_MODE_SET;
    const int channels = random_int(1, 3);
    const array *x = random_array(random_shape(r.ndim, channels), 64, random_layout());
    const array *y = random_array(random_shape(r.ndim, channels), 64, random_layout());
    array *forward = resized(x, y->shape, 64, &r);
    array *back = random_array(x->shape, 64, random_layout());
    EXPECT_OK(ff_restrict(target.ctx, &back->tensor, &y->tensor, &r));
    array_load(forward);
    array_load(back);
    /* The magnitudes in each row sum to at most 1, and no value is above 1. */
    const double terms = (double)(x->count + y->count + r.ndim * FF_MAX_ORDER * 8);
    ck_assert_double_eq_tol(dot(forward, y), dot(x, back), terms * (double)y->count * epsilon(64));
}

TARGET_TEST(restrict_is_the_adjoint_for_every_option) {
    for (int order = 0; order <= FF_MAX_ORDER; order++) {
        for (int bound = 0; bound < BOUNDS; bound++) {
            for (int choice = 0; choice < 2 * (FF_ANCHOR_NONE + 1); choice++) {
                ff_resizing r = random_resizing(one_in(8) ? 3 : random_int(1, 2));
                const int d = random_int(0, r.ndim - 1);
                r.order[d] = order;
                r.bound[d] = bound;
                r.anchor[d] = choice / 2;
                r.antialias[d] = choice % 2;
                r.scale[d] = random_real(0, 4);
                r.shift[d] = random_real(-9, 9);
                expect_adjoint(r);
            }
        }
    }
}

TARGET_TEST(an_identity_returns_the_input_bit_for_bit) {
    static const int types[] = {32, 64, COMPACT_TYPES};
    static const double awkward[] = {0, 1000, -0.0, INFINITY, 1e-40};
    for (int trial = 0; trial < trials(140); trial++) {
        release_arrays();
        ff_resizing r = ff_resizing_make(random_int(1, 3), trial % 2, trial % BOUNDS);
        r.anchor[0] = random_int(0, FF_ANCHOR_NONE);
        r.antialias[0] = one_in(2);
        const int bits = RANDOM_ITEM(types);
        array *in = random_array(random_shape(r.ndim, random_int(1, 3)), bits, random_layout());
        for (int64_t i = 0; i < in->count; i += 2) in->value[i] = RANDOM_ITEM(awkward);
        array_store(in);
        expect_bits(resized(in, in->shape, bits, &r), in->value);
    }
}

TARGET_TEST(ones_stay_ones) {
    for (int trial = 0; trial < trials(100); trial++) {
        release_arrays();
        ff_resizing r = ff_resizing_make(trial ? random_int(1, 3) : 1, 1, FF_BOUND_ZERO);
        for (int d = 0; d < r.ndim; d++) r.anchor[d] = FF_ANCHOR_CENTERS;
        const int bits = trial % 2 ? 64 : 32;
        array *in = array_new(trial ? random_shape(r.ndim, 1) : SHAPE(8, 1), bits, random_layout());
        array *ones = array_new(trial ? random_shape(r.ndim, 1) : SHAPE(26, 1), bits, (layout){0});
        array_fill(in, 1);
        array_fill(ones, 1);
        expect_bits(resized(in, ones->shape, bits, &r), ones->value);
    }
}

/* A float64 resize gives the index of the source of each result. */
TARGET_TEST(order_0_copies_every_integer_type) {
    static const int types[] = {INTEGER_TYPES};
    static const int bounds[] = {FF_BOUND_ZERO, FF_BOUND_REPLICATE, FF_BOUND_DCT1, FF_BOUND_DCT2,
                                 FF_BOUND_DFT};
    for (int trial = 0; trial < trials(240); trial++) {
        release_arrays();
        ff_resizing r = random_resizing(random_int(1, 3));
        for (int d = 0; d < r.ndim; d++) {
            r.order[d] = r.antialias[d] = 0;
            r.bound[d] = RANDOM_ITEM(bounds);
        }
        const int bits = types[trial % LENGTH(types)], channels = random_int(1, one_in(5) ? 20 : 3);
        const array *in = random_array(random_shape(r.ndim, channels), bits, random_layout());
        array *model = random_array(random_shape(r.ndim, channels), 64, random_layout());
        expect_resized(RESIZE, model, array_of(in->shape, 64, in->value), &r);
        expect_values(resized(in, model->shape, bits, &r), model->value, 0);
    }
}
