/* posdef: the public functions. */
#include "kernels/dispatch/posdef_dispatch.h"
#include "lib/core/clear.h"
#include "lib/core/loops.h"
#include "lib/core/options.h"

enum { OUT, MATRIX, VECTOR, DIAGONAL, ARGUMENTS };

static ff_status check_channels(const ff_array *array, int64_t channels, bool may_be_one) {
    const int64_t given = ff_size(array, 1);
    if (!array->tensor || (array->rank > 0 && (given == channels || (may_be_one && given == 1))))
        return FF_OK;
    return FF_FAIL(FF_ERROR_SHAPE, "%s: shape is %s, expected a last axis of %" PRId64 "%s",
                   array->name, ff_shape_of(array).text, channels, may_be_one ? " or 1" : "");
}

static ff_status find_channels(ff_posdef_job *job, const ff_array *array) {
    const ff_array *vector = &array[VECTOR], *matrix = &array[MATRIX];
    if (job->operation == FF_SYM_INVERT) {
        job->channels = (int64_t)sqrt(2 * (double)ff_size(matrix, 1));
        if (matrix->rank == 0 || ff_sym_entries(job->channels) != ff_size(matrix, 1))
            return FF_FAIL(
                FF_ERROR_SHAPE,
                "matrix: shape is %s, expected a last axis of C (C + 1) / 2: 1, 3, 6, ...",
                ff_shape_of(matrix).text);
        return check_channels(&array[OUT], ff_size(matrix, 1), false);
    }
    if (vector->rank == 0) return FF_FAIL(FF_ERROR_SHAPE, "vector: shape is (), expected (..., C)");
    const bool is_outer = job->operation == FF_SYM_OUTER;
    job->channels = ff_size(vector, 1);
    FF_TRY(ff_check_matrix(&array[is_outer ? OUT : MATRIX], job->channels));
    FF_TRY(check_channels(&array[is_outer ? MATRIX : OUT], job->channels, false));
    return check_channels(&array[DIAGONAL], job->channels, true);
}

/* Puts the three innermost loops in the job, and the others in `loops`. */
static void describe(ff_posdef_job *job, ff_operand *const *operand, ff_loops *loops,
                     const ff_array *array) {
    for (int back = array[OUT].rank; back > 1; back--) {
        ff_loop loop = {ff_size(&array[OUT], back), {0}, ff_abs(ff_stride(&array[OUT], back))};
        for (int a = 0; a < ARGUMENTS; a++) loop.stride[a] = ff_stride(&array[a], back);
        ff_loops_add(loops, &loop);
    }
    job->real_bits = array[OUT].bits;
    job->fits_32_bits = true;
    for (int a = 0; a < ARGUMENTS; a++) {
        *operand[a] = ff_operand_of(&array[a]);
        job->fits_32_bits &= !array[a].tensor || array[a].fits_32_bits;
    }
    job->fits_32_bits &= job->channels < FF_SYM_NARROW_CHANNELS;
    ff_loops_give(loops, job->size, operand, ARGUMENTS);
}

static ff_status run(ff_context *ctx, ff_sym_operation operation, int mode, ff_array *array) {
    ff_posdef_job job = {.operation = operation, .mode = mode};
    FF_TRY(ff_check_mode("mode", mode));
    FF_TRY(find_channels(&job, array));
    for (int a = MATRIX; a < ARGUMENTS; a++) {
        FF_TRY(ff_check_same_type(&array[a], &array[OUT]));
        FF_TRY(ff_check_broadcast(&array[a], &array[OUT], 2));
    }
    if (operation != FF_SYM_OUTER)
        ff_merge_in_place(&array[OUT], &array[operation == FF_SYM_INVERT ? MATRIX : VECTOR]);
    DLDevice device;
    FF_TRY(ff_check_placement(array, ARGUMENTS, &device));

    FF_SCOPED(ff_call_end) ff_call call = {0};
    FF_TRY(ff_call_begin(&call, ctx, device));
    if (array[OUT].count == 0) return FF_OK;
    if (job.channels == 0) return mode == FF_MODE_SET ? ff_clear(&call, &array[OUT]) : FF_OK;
    FF_SCOPED(ff_loops_release) ff_loops loops = {0};
    FF_TRY(ff_loops_reserve(&loops, call.ctx, array[OUT].rank));
    ff_operand *const operand[ARGUMENTS] = {&job.out, &job.matrix, &job.vector, &job.diagonal};
    describe(&job, operand, &loops, array);
    FF_TRY(FF_DRIVER(&call, posdef)->reserve(call.ctx, &job));
    for (int64_t i = 0, total = ff_loops_total(&loops); i < total; i++) {
        ff_loops_move(&loops, i, operand, array, ARGUMENTS);
        FF_TRY(FF_DRIVER(&call, posdef)->run(call.ctx, &job));
    }
    return FF_OK;
}

ff_status ff_sym_matvec(ff_context *ctx, const DLTensor *out, const DLTensor *matrix,
                        const DLTensor *vector, ff_mode mode) {
    ff_array array[ARGUMENTS] = {0};
    FF_TRY(ff_array_from(&array[OUT], out, "out", FF_OUTPUT));
    FF_TRY(ff_array_from(&array[MATRIX], matrix, "matrix", FF_INPUT));
    FF_TRY(ff_array_from(&array[VECTOR], vector, "vector", FF_INPUT));
    return run(ctx, FF_SYM_MATVEC, (int)mode, array);
}

ff_status ff_sym_matvec_backward(ff_context *ctx, const DLTensor *d_matrix, const DLTensor *d_out,
                                 const DLTensor *vector, ff_mode mode) {
    ff_array array[ARGUMENTS] = {0};
    FF_TRY(ff_array_from(&array[OUT], d_matrix, "d_matrix", FF_OUTPUT));
    FF_TRY(ff_array_from(&array[MATRIX], d_out, "d_out", FF_INPUT));
    FF_TRY(ff_array_from(&array[VECTOR], vector, "vector", FF_INPUT));
    return run(ctx, FF_SYM_OUTER, (int)mode, array);
}

ff_status ff_sym_solve(ff_context *ctx, const DLTensor *out, const DLTensor *matrix,
                       const DLTensor *vector, const DLTensor *diagonal) {
    ff_array array[ARGUMENTS];
    FF_TRY(ff_array_from(&array[OUT], out, "out", FF_OUTPUT));
    FF_TRY(ff_array_from(&array[MATRIX], matrix, "matrix", FF_INPUT));
    FF_TRY(ff_array_from(&array[VECTOR], vector, "vector", FF_INPUT));
    FF_TRY(ff_array_from(&array[DIAGONAL], diagonal, "diagonal", FF_OPTIONAL));
    return run(ctx, FF_SYM_SOLVE, FF_MODE_SET, array);
}

ff_status ff_sym_invert(ff_context *ctx, const DLTensor *out, const DLTensor *matrix) {
    ff_array array[ARGUMENTS] = {0};
    FF_TRY(ff_array_from(&array[OUT], out, "out", FF_OUTPUT));
    FF_TRY(ff_array_from(&array[MATRIX], matrix, "matrix", FF_INPUT));
    return run(ctx, FF_SYM_INVERT, FF_MODE_SET, array);
}
