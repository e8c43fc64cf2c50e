#include "pairs.h"

ff_status call_measure(__typeof__(ff_lncc) *measure, ff_context *ctx, const subject *s) {
    array *const *t = s->array;
    return measure(ctx, tensor_of(t[PAIR_VALUE]), tensor_of(t[PAIR_D_A]), tensor_of(t[PAIR_D_B]),
                   tensor_of(t[PAIR_A]), tensor_of(t[PAIR_B]), tensor_of(t[PAIR_WEIGHT]),
                   s->options);
}

subject pair_subject(ff_status (*call)(ff_context *, const subject *), pair_outputs outputs,
                     array *a, array *b, array *weight, const ff_similarity_options *options) {
    const bool is_system = outputs == WITH_SYSTEM;
    const int ndim = options->ndim;
    subject s = {call,
                 options,
                 {a, b, weight},
                 {"a", "b", "weight", "value", is_system ? "gradient" : "d_a",
                  is_system ? "hessian" : "d_b"},
                 PAIR_VALUE};
    shape batch = a->shape;
    batch.rank -= ndim + 1;
    s.array[PAIR_VALUE] = random_array(batch, a->bits, random_layout());
    for (int side = 0; side < 2; side++) {
        shape own = a->shape;
        if (is_system) own.size[own.rank - 1] = side == 0 ? ndim : ndim * (ndim + 1) / 2;
        if (is_system || outputs & (WITH_D_A << side))
            s.array[PAIR_D_A + side] = random_array(own, a->bits, random_layout());
    }
    return s;
}

void run_pair(const subject *s) {
    EXPECT_OK(s->call(target.ctx, s));
    for (int i = PAIR_VALUE; i <= PAIR_D_B; i++)
        if (s->array[i]) array_load(s->array[i]);
}

void random_pair(shape s, int bits, layout how, array **a, array **b) {
    *a = array_new(s, bits, how);
    how.span = 0;
    *b = array_new(s, bits, how);
    for (int64_t i = 0; i < (*a)->count; i++) {
        (*a)->value[i] = random_real(-1, 1);
        (*b)->value[i] = random_real(-1, 1) - 2 * (*a)->value[i];
    }
    array_store(*a);
    array_store(*b);
}

static void expect_all(array *a, double value) {
    double *expected = scratch(a->count, sizeof *expected);
    for (int64_t i = 0; i < a->count; i++) expected[i] = value;
    expect_values(a, expected, 0);
}

void expect_outputs(const subject *s, double value) {
    EXPECT_OK(s->call(target.ctx, s));
    for (int i = PAIR_VALUE; i <= PAIR_D_B; i++) expect_all(s->array[i], value);
}

array *random_weight(array *a, array *b, int ndim) {
    const int kind = random_int(0, 3);
    if (kind == 0) return NULL;
    shape s = a->shape;
    const bool has_holes = kind == 3 && b->count == a->count;
    if (!has_holes && one_in(2)) s.size[s.rank - 1] = 1;
    if (!has_holes && s.rank > ndim + 1 && one_in(2)) s.size[0] = 1;
    array *weight = array_new(s, a->bits, random_layout());
    for (int64_t i = 0; i < weight->count; i++) {
        weight->value[i] = kind == 1 ? random_real(0, 3) : !one_in(3);
        if (has_holes && weight->value[i] == 0 && !one_in(3))
            (one_in(2) ? a : b)->value[i] = LIST(NAN, INFINITY, -INFINITY)[random_int(0, 2)];
    }
    array_store(a);
    array_store(b);
    array_store(weight);
    return weight;
}

array *mapped(const array *x, double scale, double shift) {
    array *y = array_new(x->shape, x->bits, (layout){0});
    for (int64_t i = 0; i < x->count; i++) y->value[i] = scale * x->value[i] + shift;
    array_store(y);
    return y;
}

array *waves(const double shift[2], double scale) {
    array *image = array_new(SHAPE(36, 40, 1), 32, (layout){0});
    for (int64_t i = 0; i < image->count; i++) {
        const double y = (double)index_along(&image->shape, 0, i) + shift[0];
        const double x = (double)index_along(&image->shape, 1, i) + shift[1];
        image->value[i] = scale * (5 + sin(0.7 * x + 0.2 * y) + sin(0.65 * y - 0.3 * x));
    }
    array_store(image);
    return image;
}

void add_newton_step(const subject *s, double shift[2]) {
    double g[2] = {0}, h[3] = {0};
    for (int64_t p = 0; p < s->array[PAIR_A]->count; p++) {
        for (int c = 0; c < 2; c++) g[c] += s->array[PAIR_GRADIENT]->value[2 * p + c];
        for (int c = 0; c < 3; c++) h[c] += s->array[PAIR_HESSIAN]->value[3 * p + c];
    }
    const double determinant = h[0] * h[1] - h[2] * h[2];
    shift[0] += (h[1] * g[0] - h[2] * g[1]) / determinant;
    shift[1] += (h[0] * g[1] - h[2] * g[0]) / determinant;
}

void expect_bad_items_are_nan(subject_maker *make, const ff_similarity_options *options) {
    for (int trial = 0; trial < 20; trial++) {
        release_arrays();
        array *input[3] = {0};
        const int which = trial % 3, voxels = 5 * 21;
        random_pair(SHAPE(2, 5, 21, 1), random_bits(), random_layout(), &input[0], &input[1]);
        if (which == PAIR_WEIGHT || one_in(2)) {
            input[PAIR_WEIGHT] = array_new(input[0]->shape, input[0]->bits, (layout){0});
            array_fill(input[PAIR_WEIGHT], 1);
        }
        input[which]->value[random_int(0, voxels - 1)] =
            LIST(NAN, INFINITY, -INFINITY, -1)[random_int(0, 2 + (which == PAIR_WEIGHT))];
        array_store(input[which]);
        const subject s = make(WITH_BOTH, input[0], input[1], input[2], options);
        run_pair(&s);
        for (int i = PAIR_VALUE; i <= PAIR_D_B; i++)
            for (int64_t k = 0; k < s.array[i]->count; k++)
                EXPECT(k < s.array[i]->count / 2 ? isnan(s.array[i]->value[k])
                                                 : isfinite(s.array[i]->value[k]),
                       "trial %d: %s[%d] is %g", trial, s.name[i], (int)k, s.array[i]->value[k]);
    }
}
