/* posdef against the definitions, for every form, number of channels and layout. */
#include "support/problems/matrices.h"

typedef struct {
    shape leading, vectors;
    int channels, bits;
    matrix_form form;
    arrangement arrangement; /* ARRANGEMENTS mixes them */
    int64_t span;            /* of the output */
} params;

static layout layout_of(const params *r, bool is_output) {
    return (layout){r->arrangement == ARRANGEMENTS ? random_layout().arrangement : r->arrangement,
                    false, is_output ? r->span : 0};
}

static shape input_axes(const params *r) {
    return one_in(4) ? shrink_for_broadcast(r->leading) : r->leading;
}

static array *random_vectors(const params *r) {
    return random_array(join(input_axes(r), SHAPE(r->channels)), r->bits, layout_of(r, false));
}

static array *matrices_of(const params *r, matrix_form form) {
    return random_matrices(input_axes(r), form, r->channels, r->bits, layout_of(r, false));
}

static estimate *estimates_for(const array *a) {
    return scratch(a->count, sizeof(estimate));
}

static void check_matvec(const params *r) {
    array *out = random_array(r->vectors, r->bits, layout_of(r, true));
    const array *matrix = matrices_of(r, r->form), *vector = one_in(3) ? out : random_vectors(r);
    const ff_mode mode = random_int(FF_MODE_SET, FF_MODE_SUBTRACT);
    estimate *expected = estimates_for(out);
    add_matrix_products(expected, matrix, broadcast_values(vector, r->vectors), r->vectors);
    apply_mode(expected, out, mode);
    EXPECT_OK(ff_sym_matvec(target.ctx, &out->tensor, &matrix->tensor, &vector->tensor, mode));
    expect_estimates(out, "out", expected, epsilon(r->bits));
    expect_untouched(matrix);
}

/* The gradient by an entry is g' E x, where E is 1 at that entry's positions and 0 elsewhere. */
static void check_backward(const params *r) {
    const int n = r->channels, entries = entries_of(r->form, n);
    array *out = random_array(join(r->leading, SHAPE(entries)), r->bits, layout_of(r, true));
    const array *grad = random_vectors(r), *vector = random_vectors(r);
    const double *g = broadcast_values(grad, r->vectors), *x = broadcast_values(vector, r->vectors);
    double *numbers = scratch(entries, sizeof *numbers);
    for (int k = 0; k < entries; k++) numbers[k] = k + 1;
    estimate *expected = estimates_for(out);
    for (int i = 0; i < n * n; i++) {
        const int k = (int)matrix_entry(numbers, entries, n, i / n, i % n) - 1;
        for (int64_t v = 0; k >= 0 && v < volume(&r->leading); v++)
            add_term(&expected[v * entries + k], g[v * n + i / n], x[v * n + i % n], 0);
    }
    const ff_mode mode = random_int(FF_MODE_SET, FF_MODE_SUBTRACT);
    apply_mode(expected, out, mode);
    EXPECT_OK(
        ff_sym_matvec_backward(target.ctx, &out->tensor, &grad->tensor, &vector->tensor, mode));
    expect_estimates(out, "d_matrix", expected, epsilon(r->bits));
}

/* The factorisation is backward stable: L D L' is within about 3 n epsilon of the matrix, whose
 * entries are below 4. */
static void expect_solved(const params *r, const array *matrix, const array *diagonal,
                          const double *x, const double *g) {
    const int n = r->channels;
    estimate *back = scratch(volume(&r->vectors), sizeof *back);
    add_matrix_products(back, matrix, x, r->vectors);
    add_matrix_products(back, diagonal, x, r->vectors);
    for (int64_t first = 0; first < volume(&r->vectors); first += n) {
        double largest = 0;
        for (int k = 0; k < n; k++) largest = fmax(largest, fabs(x[first + k]));
        for (int64_t i = first; i < first + n; i++)
            EXPECT(back[i].outcome == FINITE &&
                       fabs(back[i].value - g[i]) <= 12 * n * epsilon(r->bits) * largest,
                   "element %ld is %g, which gives %.17g for %.17g", (long)i, x[i], back[i].value,
                   g[i]);
    }
}

static void check_solve(const params *r) {
    array *out = random_array(r->vectors, r->bits, layout_of(r, true));
    const array *matrix = matrices_of(r, r->form), *vector = one_in(3) ? out : random_vectors(r);
    const array *diagonal = matrices_of(r, random_int(NO_MATRIX, DIAGONAL));
    const double *g = broadcast_values(vector, r->vectors);
    EXPECT_OK(ff_sym_solve(target.ctx, &out->tensor, &matrix->tensor, &vector->tensor,
                           diagonal ? &diagonal->tensor : NULL));
    array_load(out);
    expect_solved(r, matrix, diagonal, out->value, g);
    expect_untouched(matrix);
}

static void check_invert(const params *r) {
    const int n = r->channels, entries = entries_of(PACKED, n);
    array *out = random_matrices(r->leading, PACKED, n, r->bits, layout_of(r, true));
    const array *given = one_in(3) ? out : matrices_of(r, PACKED);
    const array *matrix = array_of(given->shape, 64, given->value);
    EXPECT_OK(ff_sym_invert(target.ctx, &out->tensor, &given->tensor));
    array_load(out);
    double *column = scratch(volume(&r->vectors), sizeof *column);
    double *unit = scratch(volume(&r->vectors), sizeof *unit);
    for (int j = 0; j < n; j += 1 + n / 8) {
        for (int64_t i = 0; i < volume(&r->vectors); i++) {
            column[i] = matrix_entry(out->value + i / n * entries, entries, n, (int)(i % n), j);
            unit[i] = i % n == j;
        }
        expect_solved(r, matrix, NULL, column, unit);
    }
}

static void check_all(shape leading, int channels, matrix_form form, int bits, int64_t span) {
    void (*const checks[])(const params *) = {check_matvec, check_backward, check_solve,
                                              check_invert};
    for (int i = 0; i < LENGTH(checks) - (form != PACKED); i++) {
        const params r = {leading,  join(leading, SHAPE(channels)),
                          channels, bits,
                          form,     one_in(2) ? C_ORDER : random_int(0, ARRANGEMENTS),
                          span};
        note("check %d, %ld voxels x %d, form %d, float%d, arrangement %d", i,
             (long)volume(&leading), channels, form, bits, r.arrangement);
        checks[i](&r);
        release_arrays();
    }
}

TARGET_TEST(every_leaf) {
    for (int channels = 1; channels <= 7; channels++)
        for (int form = SCALAR; form <= PACKED; form++)
            for (int variant = 0; variant < 4; variant++)
                check_all(SHAPE(2, 19), channels, form, variant % 2 ? 32 : 64,
                          variant / 2 * WIDE_SPAN);
}

TARGET_TEST(every_length_of_a_run) {
    for (int length = 1; length <= 600; length += 1 + length / (target.is_emulated ? 2 : 30))
        check_all(SHAPE(length), random_int(1, 5), random_int(SCALAR, PACKED), random_bits(), 0);
}

TARGET_TEST(any_leading_axes) {
    for (int trial = 0; trial < trials(120); trial++) {
        shape leading = {.rank = random_int(0, 5)};
        for (int a = 0; a < leading.rank; a++)
            leading.size[a] = random_int(1, leading.rank > 3 ? 2 : 5);
        check_all(leading, random_int(1, 5), random_int(SCALAR, PACKED), random_bits(), 0);
    }
}

TARGET_TEST(many_channels) {
    check_all(SHAPE(21), 17, PACKED, 32, 0);
    check_all(SHAPE(300), 9, PACKED, 64, 0);
    check_all(SHAPE(2), 130, PACKED, 64, 0);
    check_all(SHAPE(18), 300, DIAGONAL, 32, 0);
    check_all(SHAPE(18), 300, SCALAR, 64, 0);
}
