/* Displacement field operations with bad arguments or too little memory, and at any thread count.
 */
#include "support/problems/deform.h"

TARGET_TEST(bad_arguments) {
    const layout how = {.arrangement = FORTRAN_ORDER};
    for (deform_operation op = 0; op < OPERATIONS; op++) {
        deform_request r = {.operation = op, .options = ff_deforming_make(2, FF_BOUND_DCT2)};
        const ff_deforming valid = r.options;
        subject s =
            deform_subject(&r, random_array(SHAPE(4, 5, 2), 64, how),
                           op == COMPOSE ? random_array(SHAPE(4, 5, 2), 64, how) : NULL, how);
        if (op != JACOBIAN) expect_malformed_tensors_are_refused(&s);
        expect_overlaps_are_refused(&s);
        const struct {
            int32_t *option, value;
            const char *words;
        } bad_options[] = {{&r.options.ndim, 4, "deforming.ndim is 4"},
                           {&r.options.bound[1], 8, "deforming.bound[1] is 8"},
                           {&r.options.steps, 65, "deforming.steps is 65"},
                           {&r.options.max_iterations, -1, "max_iterations is -1"}};
        for (int i = 0; i < LENGTH(bad_options); i++, r.options = valid) {
            *bad_options[i].option = bad_options[i].value;
            EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, bad_options[i].words);
        }
        const struct {
            shape shape;
            const char *words;
        } bad_shapes[] = {{SHAPE(4, 5, 3), "expected a last axis of 2"},
                          {SHAPE(5, 5, 2), "spatial axes are not those"},
                          {SHAPE(3, 4, 5, 2), "shape is (3, 4, 5, 2)"},
                          {SHAPE(2), "expected (*batch, *spatial"}};
        for (int i = 0; i < LENGTH(bad_shapes); i++) {
            s.array[U] = random_array(bad_shapes[i].shape, 64, how);
            EXPECT_REFUSAL(s, FF_ERROR_SHAPE, bad_shapes[i].words);
        }
        s.array[U] = random_array(SHAPE(4, 5, 2), 32, how);
        EXPECT_REFUSAL(s, FF_ERROR_DTYPE, "expected float32");
    }
}

/* On fields of this shape. An exponential has three steps. */
static subject any_backward(deform_request *r, deform_operation op, shape s, layout how) {
    r->operation = op;
    r->options.steps = 3;
    array *u = random_array(s, 64, how), *v = NULL;
    if (op != JACOBIAN) v = random_array(op == EXP ? join(SHAPE(2), s) : s, 64, how);
    if (op == JACOBIAN) s.size[s.rank - 1] = 1;
    return backward_subject(r, random_array(s, 64, how), u, v, how);
}

TARGET_TEST(bad_arguments_of_a_backward_pass) {
    const layout how = {.arrangement = FORTRAN_ORDER};
    for (deform_operation op = 0; op < INVERT; op++) {
        deform_request r = {.options = ff_deforming_make(2, FF_BOUND_DCT2)};
        const subject valid = any_backward(&r, op, SHAPE(4, 5, 2), how);
        if (op != JACOBIAN) expect_malformed_tensors_are_refused(&valid);
        expect_overlaps_are_refused(&valid);
        const int channels = op == JACOBIAN ? 1 : 2;
        const struct {
            bool applies;
            int array;
            shape shape;
            const char *words;
        } bad_shapes[] = {{true, D_OUT, SHAPE(4, 5, 3 - channels), "expected a last axis of"},
                          {true, D_OUT, SHAPE(4, 6, channels), "spatial axes are not those"},
                          {true, D_OUT, SHAPE(3, 4, 5, channels), "does not broadcast"},
                          {true, D_U, SHAPE(4, 5, 1), "expected a last axis of 2"},
                          {op == COMPOSE, D_U, SHAPE(2, 4, 5, 2), "like d_v"},
                          {op == EXP, V, SHAPE(1, 4, 5, 2), "a first axis of 2 to 3 squarings"},
                          {op == EXP, V, SHAPE(4, 4, 5, 2), "a first axis of 2 to 3 squarings"},
                          {op == EXP, V, SHAPE(4, 5, 2), "a first axis of 2 to 3 squarings"},
                          {op == EXP, V, SHAPE(2, 3, 4, 5, 2), "does not broadcast"}};
        for (int i = 0; i < LENGTH(bad_shapes); i++) {
            subject s = valid;
            s.array[bad_shapes[i].array] = random_array(bad_shapes[i].shape, 64, how);
            if (bad_shapes[i].applies) EXPECT_REFUSAL(s, FF_ERROR_SHAPE, bad_shapes[i].words);
        }
        subject s = valid;
        s.array[D_OUT] = random_array(SHAPE(4, 5, channels), 32, how);
        EXPECT_REFUSAL(s, FF_ERROR_DTYPE, "d_out");
    }
}

TARGET_TEST(a_history_longer_than_the_steps_is_refused) {
    const ff_deforming options = ff_deforming_make(1, FF_BOUND_DCT2);
    const array *history = random_array(SHAPE(9, 4, 1), 32, (layout){0}),
                *velocity = random_array(SHAPE(4, 1), 32, (layout){0});
    EXPECT_FAILURE(ff_exp_history(target.ctx, &history->tensor, &velocity->tensor, &options),
                   FF_ERROR_SHAPE, "a first axis of 0 to 8 squarings");
    expect_untouched(history);
}

TARGET_TEST(threads_and_memory_of_a_backward_pass) {
    for (deform_operation op = 0; op < INVERT; op++) {
        release_arrays();
        deform_request r = random_deform_request(3);
        subject s =
            any_backward(&r, op, target.is_emulated ? SHAPE(3, 4, 5, 3) : SHAPE(48, 50, 20, 3),
                         random_flow_layout());
        expect_same_bits_on_any_threads(&s);
        s = any_backward(&r, op, SHAPE(2, 1, 1, 2, 3, 4, 5, 3), random_flow_layout());
        expect_allocation_failures_are_clean(&s);
    }
}

TARGET_TEST(threads_and_memory) {
    for (deform_operation op = 0; op < OPERATIONS; op++) {
        release_arrays();
        deform_request r = random_deform_request(3);
        r.operation = op;
        array *u =
            smooth_flow(target.is_emulated ? SHAPE(3, 4, 5, 3) : SHAPE(31, 26, 40, 3), 32, 2);
        subject s = deform_subject(&r, u, op == COMPOSE ? u : NULL, random_flow_layout());
        expect_same_bits_on_any_threads(&s);
        u = random_array(SHAPE(2, 1, 1, 2, 3, 4, 5, 3), 32, random_flow_layout());
        s = deform_subject(&r, u, op == COMPOSE ? u : NULL, random_flow_layout());
        expect_allocation_failures_are_clean(&s);
    }
}
