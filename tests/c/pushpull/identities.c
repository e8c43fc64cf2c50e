/* Identities that need no reference implementation: adjoints, and finite differences. */
#include "support/problems/pushpull_builder.h"

static pushpull_params float64_params(operation op) {
    pushpull_params r = random_params(op, random_int(1, FF_MAX_DIM));
    r.bits = r.points_bits = r.affine_bits = 64;
    r.spread = one_in(2) ? AROUND : STRETCHED;
    r.broadcasts = op >= PUSH_BACKWARD; /* the result of a gather has the whole batch */
    r.omits = false;
    r.sampling.mode = FF_MODE_SET;
    r.sampling.fill = 0;
    return r;
}

static role d_out_of(const problem *backward) {
    return backward->op >= PUSH_BACKWARD ? FIELD : VALUES;
}

/* The forward call of a backward one, on the same inputs. */
static problem forward_of(const problem *backward) {
    static const operation forwards[] = {PULL, GRAD, PUSH, COUNT};
    const role d_out = d_out_of(backward);
    problem p = *backward;
    p.op = forwards[backward->op - PULL_BACKWARD];
    for (int r = TO_FIELD; r < ROLES; r++) p.array[r] = NULL;
    p.array[OUTPUT_OF(d_out)] = random_array(p.array[d_out]->shape, 64, random_layout());
    p.array[d_out] = NULL;
    return p;
}

static double loss(const problem *forward, const problem *backward) {
    const role d_out = d_out_of(backward);
    run(forward);
    return dot(forward->array[OUTPUT_OF(d_out)], backward->array[d_out]);
}

/* The loss sums this many products, each at most 2. */
static double products_in(const pushpull_params *r) {
    return (double)(volume(&r->batch) * volume(&r->points) * r->channels * r->field.rank);
}

/* Each product is rounded once for each tap and each other product, and a few times for weights. */
static double rounding_of_loss(const pushpull_params *r) {
    double taps = 1;
    for (int d = 0; d < r->field.rank; d++) taps *= r->sampling.order[d] + 1;
    return 2 * products_in(r) * (taps + products_in(r) + 8) * epsilon(64);
}

TARGET_TEST(push_and_the_backward_passes_are_adjoints) {
    for (int trial = 0; trial < trials(240); trial++) {
        const pushpull_params r = float64_params(PULL_BACKWARD + trial % 3);
        const problem backward = build_problem(&r), forward = forward_of(&backward);
        const role input = d_out_of(&backward) == FIELD ? VALUES : FIELD;
        run(&backward);
        ck_assert_double_eq_tol(loss(&forward, &backward),
                                dot(backward.array[input], backward.array[OUTPUT_OF(input)]),
                                2 * rounding_of_loss(&r));
    }
}

TARGET_TEST(push_is_the_adjoint_of_pull) {
    for (int trial = 0; trial < trials(80); trial++) {
        const pushpull_params r = float64_params(PULL_BACKWARD);
        problem push = build_problem(&r);
        const problem pull = forward_of(&push);
        push.op = PUSH;
        run(&pull);
        run(&push);
        ck_assert_double_eq_tol(dot(pull.array[TO_VALUES], push.array[VALUES]),
                                dot(pull.array[FIELD], push.array[TO_FIELD]),
                                2 * rounding_of_loss(&r));
    }
}

TARGET_TEST(count_sums_to_the_number_of_points) {
    static const ff_bound conserving[] = {FF_BOUND_REPLICATE, FF_BOUND_DCT1, FF_BOUND_DCT2,
                                          FF_BOUND_DFT};
    for (int trial = 0; trial < trials(40); trial++) {
        pushpull_params r = float64_params(COUNT);
        r.sampling.extrapolate = FF_EXTRAPOLATE_ALWAYS;
        for (int d = 0; d < r.field.rank; d++) r.sampling.bound[d] = RANDOM_ITEM(conserving);
        const problem p = build_problem(&r);
        run(&p);
        double sum = 0;
        for (int64_t i = 0; i < p.array[TO_FIELD]->count; i++) sum += p.array[TO_FIELD]->value[i];
        ck_assert_double_eq_tol(sum, (double)(volume(&r.batch) * volume(&r.points)),
                                rounding_of_loss(&r));
    }
}

/* No coordinate moves by more than this. */
#define STEP 0x1p-16

/* Returns the change in the loss that the gradient predicts. */
static double move_input(const problem *backward, role input, const double *start,
                         const double *step, int sign) {
    array *a = backward->array[input];
    for (int64_t i = 0; i < a->count; i++) a->value[i] = start[i] + sign * step[i];
    array_store(a);
    double predicted = 0;
    for (int64_t i = 0; i < a->count; i++)
        if (!isnan(start[i]))
            predicted += (a->value[i] - start[i]) * backward->array[OUTPUT_OF(input)]->value[i];
    return predicted;
}

static void expect_finite_difference(const pushpull_params *r, const problem *backward,
                                     role input) {
    const problem forward = forward_of(backward);
    const array *a = backward->array[input];
    const double *start = copy_values(a), sensitivity = input == AFFINE   ? 256
                                                        : input == POINTS ? 4
                                                                          : 1;
    double *step = copy_values(a), error = 0;
    for (int64_t i = 0; i < a->count; i++) step[i] = random_real(-STEP, STEP) / sensitivity;
    for (int sign = -1; sign <= 1; sign += 2) {
        const double predicted = move_input(backward, input, start, step, sign);
        error += sign * (loss(&forward, backward) - predicted);
    }
    array_set(backward->array[input], start);
    /* The remainder of a central difference, where no fourth derivative is above 16. */
    const double truncation = products_in(r) * 16 * pow(FF_MAX_DIM * STEP, 3) / 3;
    /* A coordinate below 256 is rounded once for each column of the affine. */
    const double position = products_in(r) * 4 * FF_MAX_DIM * 4 * 256 * epsilon(64);
    EXPECT(fabs(error) <= truncation + position + 2 * rounding_of_loss(r), "%s is off by %g steps",
           traits[r->op].argument[OUTPUT_OF(input)], error / STEP);
}

TARGET_TEST(backward_passes_match_finite_differences) {
    for (int trial = 0; trial < (target.is_emulated ? 1 : 6) * 4 * SOURCES; trial++) {
        pushpull_params r = float64_params(PULL_BACKWARD + trial % 4);
        r.source = trial % SOURCES;
        r.sampling.abs = r.sampling.extrapolate = r.units = 0;
        /* With an affine, points fall on knots, where low orders have no derivative. */
        for (int d = 0; r.source >= AFFINE_GRID && d < r.field.rank; d++)
            r.sampling.order[d] = random_int(r.op == GRAD_BACKWARD ? 4 : 3, 5);
        const problem backward = build_problem(&r);
        run(&backward);
        for (role input = FIELD; input <= AFFINE; input++)
            if (backward.array[OUTPUT_OF(input)]) expect_finite_difference(&r, &backward, input);
    }
}
