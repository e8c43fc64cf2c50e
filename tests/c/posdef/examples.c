/* posdef on matrices whose answers are known, singular ones among them. */
#include "support/problems/matrices.h"

TARGET_TEST(the_packed_order) {
    const array *matrix = array_of(SHAPE(6), 32, LIST(1, 2, 3, 10, 100, 1000));
    const array *units = array_of(SHAPE(3, 3), 32, LIST(1, 0, 0, 0, 1, 0, 0, 0, 1));
    array *out = random_array(SHAPE(3, 3), 32, random_layout());
    EXPECT_OK(
        ff_sym_matvec(target.ctx, &out->tensor, &matrix->tensor, &units->tensor, FF_MODE_SET));
    expect_values(out, LIST(1, 10, 100, 10, 2, 1000, 100, 1000, 3), 0);
}

TARGET_TEST(an_inverse_in_place) {
    array *matrix = array_of(SHAPE(6), 64, LIST(2, 2, 2, -1, 0, -1));
    EXPECT_OK(ff_sym_invert(target.ctx, &matrix->tensor, &matrix->tensor));
    expect_values(matrix, LIST(0.75, 1, 0.75, 0.5, 0.25, 0.5), 1e-15);
}

TARGET_TEST(singular_matrices_give_nan_in_their_own_voxel) {
    static const double singular[][6] = {{0},
                                         {1, 1, 0},
                                         {1, -1, 1},
                                         {1, 1, 1, 1, 1, 1},
                                         {1, 1, 1, 2, 0, 0},
                                         {NAN, 1, 1},
                                         {1, 1, 1, 0, 0, NAN},
                                         {1, 1, INFINITY},
                                         {1, 1, 1, INFINITY}};
    enum { VOXELS = 2 * LENGTH(singular) + 1 };
    for (int bits = 32; bits <= 64; bits *= 2) {
        double matrices[VOXELS * 6], inverses[VOXELS * 6], solutions[VOXELS * 3];
        for (int i = 0; i < VOXELS * 6; i++) {
            const bool is_singular = i / 6 % 2;
            matrices[i] = is_singular ? singular[i / 12][i % 6] : i % 6 < 3 ? 4 : 0;
            inverses[i] = is_singular ? NAN : matrices[i] / 16;
            solutions[i / 2] = is_singular ? NAN : 2;
        }
        array *matrix = array_of(SHAPE(VOXELS, 6), bits, matrices);
        array *out = random_array(SHAPE(VOXELS, 3), bits, random_layout());
        const array *vector = array_of(SHAPE(3), bits, LIST(8, 8, 8));
        EXPECT_OK(ff_sym_solve(target.ctx, &out->tensor, &matrix->tensor, &vector->tensor, NULL));
        expect_values(out, solutions, 0);
        EXPECT_OK(ff_sym_invert(target.ctx, &matrix->tensor, &matrix->tensor));
        expect_values(matrix, inverses, 0);
    }
}

/* A sum of fewer outer products than channels, like a Gauss-Newton Hessian from image gradients. */
TARGET_TEST(low_rank_matrices_are_singular_despite_rounding) {
    for (int trial = 0; trial < 10; trial++) {
        const int n = 2 + trial / 2, voxels = scaled_size(4000), entries = entries_of(PACKED, n);
        array *matrix = array_new(SHAPE(voxels, entries), trial % 2 ? 32 : 64, random_layout());
        for (double *h = matrix->value; h < matrix->value + matrix->count; h += entries) {
            for (int rank = random_int(1, n - 1); rank > 0; rank--) {
                double v[6];
                for (int i = 0; i < n; i++) v[i] = random_real(-1, 1);
                for (int i = 0, k = n; i < n; i++)
                    for (int j = i; j < n; j++) h[i == j ? i : k++] += v[i] * v[j];
            }
        }
        array_store(matrix);
        EXPECT_OK(ff_sym_invert(target.ctx, &matrix->tensor, &matrix->tensor));
        array_load(matrix);
        for (int64_t i = 0; i < matrix->count; i++)
            EXPECT(isnan(matrix->value[i]), "element %ld of %d channels is %g", (long)i, n,
                   matrix->value[i]);
    }
}

TARGET_TEST(the_scale_of_a_channel_does_not_matter) {
    const array *matrix = array_of(SHAPE(3), 32, LIST(0x2p60, 0x2p-60, 1));
    array *vector = array_of(SHAPE(2), 32, LIST(0x3p30, 0x3p-30));
    EXPECT_OK(ff_sym_solve(target.ctx, &vector->tensor, &matrix->tensor, &vector->tensor, NULL));
    array_load(vector);
    ck_assert_double_eq_tol(vector->value[0] * 0x1p30, 1, 1e-6);
    ck_assert_double_eq_tol(vector->value[1] * 0x1p-30, 1, 1e-6);
}

TARGET_TEST(an_added_diagonal_regularises_a_singular_matrix) {
    const array *matrix = array_of(SHAPE(3), 64, LIST(1, 1, 1)),
                *one = array_of(SHAPE(1), 64, LIST(1));
    array *vector = array_of(SHAPE(2), 64, LIST(3, 0));
    EXPECT_OK(
        ff_sym_solve(target.ctx, &vector->tensor, &matrix->tensor, &vector->tensor, &one->tensor));
    expect_values(vector, LIST(2, -1), 1e-15);
}
