/* posdef's argument checks, and its use of threads and memory. */
#include "support/problems/matrices.h"
#include "support/subject.h"

enum { MATRIX, VECTOR, ADDED, OUT };
enum { MULTIPLY, BACKWARD, SOLVE, INVERT, FUNCTIONS };
static const int functions[] = {MULTIPLY, BACKWARD, SOLVE, INVERT};

static ff_status call(ff_context *ctx, const subject *s) {
    const DLTensor *t[OUT + 1];
    for (int i = 0; i <= OUT; i++) t[i] = tensor_of(s->array[i]);
    switch (*(const int *)s->options) {
    case MULTIPLY: return ff_sym_matvec(ctx, t[OUT], t[MATRIX], t[VECTOR], FF_MODE_ADD);
    case BACKWARD: return ff_sym_matvec_backward(ctx, t[OUT], t[MATRIX], t[VECTOR], FF_MODE_SET);
    case SOLVE: return ff_sym_solve(ctx, t[OUT], t[MATRIX], t[VECTOR], t[ADDED]);
    default: return ff_sym_invert(ctx, t[OUT], t[MATRIX]);
    }
}

static subject subject_of(int function, shape leading, int channels) {
    const layout how = {.arrangement = FORTRAN_ORDER};
    const bool is_backward = function == BACKWARD;
    subject s = {
        call,
        &functions[function],
        {0},
        {is_backward ? "d_out" : "matrix", "vector", "diagonal", is_backward ? "d_matrix" : "out"},
        OUT};
    const matrix_form forms[] = {[MATRIX] = is_backward ? DIAGONAL : PACKED,
                                 [VECTOR] = function == INVERT ? NO_MATRIX : DIAGONAL,
                                 [ADDED] = function == SOLVE ? DIAGONAL : NO_MATRIX,
                                 [OUT] = is_backward || function == INVERT ? PACKED : DIAGONAL};
    for (int i = 0; i <= OUT; i++)
        s.array[i] = random_matrices(leading, forms[i], channels, 64, how);
    return s;
}

TARGET_TEST(malformed_overlapping_and_missing_arguments) {
    for (int function = 0; function < FUNCTIONS; function++) {
        subject s = subject_of(function, SHAPE(4), 3);
        expect_malformed_tensors_are_refused(&s);
        expect_overlaps_are_refused(&s);
        s.array[MATRIX] = NULL;
        EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, "is NULL");
    }
    const DLTensor *t = &random_array(SHAPE(3), 32, random_layout())->tensor;
    EXPECT_FAILURE(ff_sym_matvec(target.ctx, t, t, t, 3), FF_ERROR_ARGUMENT, "mode is 3");
    EXPECT_FAILURE(ff_sym_matvec(target.ctx, t, t, t, FF_MODE_SET), FF_ERROR_OVERLAP, "matrix");
}

TARGET_TEST(shapes_and_types_that_do_not_fit) {
    const struct {
        int function, which;
        shape shape;
        const char *words;
    } cases[] = {{MULTIPLY, MATRIX, SHAPE(4, 9), "6 (packed), 3 (diagonal) or 1 (scalar)"},
                 {MULTIPLY, MATRIX, SHAPE(2, 6), "matrix: shape is (2, 6)"},
                 {MULTIPLY, VECTOR, {0}, "vector: shape is ()"},
                 {MULTIPLY, OUT, SHAPE(4, 2), "out: shape is (4, 2), expected a last axis of 3"},
                 {BACKWARD, OUT, SHAPE(4, 5), "d_matrix: shape is (4, 5)"},
                 {BACKWARD, MATRIX, SHAPE(4, 1), "d_out: shape is (4, 1)"},
                 {SOLVE, ADDED, SHAPE(4, 6), "expected a last axis of 3 or 1"},
                 {INVERT, MATRIX, SHAPE(4, 4), "C (C + 1) / 2"},
                 {INVERT, OUT, SHAPE(4, 3), "expected a last axis of 6"}};
    for (int i = 0; i < LENGTH(cases); i++) {
        subject s = subject_of(cases[i].function, SHAPE(4), 3);
        s.array[cases[i].which] = random_array(cases[i].shape, 64, random_layout());
        EXPECT_REFUSAL(s, FF_ERROR_SHAPE, cases[i].words);
    }
    subject s = subject_of(SOLVE, SHAPE(4), 3);
    s.array[ADDED] = random_array(SHAPE(1), 32, random_layout());
    EXPECT_REFUSAL(s, FF_ERROR_DTYPE, "diagonal: type is float32, expected float64");
}

TARGET_TEST(the_same_bits_on_any_threads) {
    for (int function = 0; function < FUNCTIONS; function++) {
        const subject s = subject_of(function, SHAPE(scaled_size(30011)), 3);
        expect_same_bits_on_any_threads(&s);
    }
}

TEST(voxels_are_shared_between_threads) {
    const subject s = subject_of(SOLVE, SHAPE(100000), 3);
    expect_threads_are_used(&s);
}

TARGET_TEST(each_allocation_can_fail) {
    for (int function = 0; function < FUNCTIONS; function++) {
        const subject s = subject_of(function, SHAPE(2, 1, 1, 1, 1, 1, 1, 1, 2), 12);
        expect_allocation_failures_are_clean(&s);
    }
}
