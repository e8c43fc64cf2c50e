/* pushpull refuses a bad argument with a status and a message that names it, and writes nothing. */
#include "support/problems/pushpull_builder.h"

#define EACH_OPERATION(op) for (operation op = 0; op < OPERATIONS; op++)

#define REFUSED(p, status, words)                 \
    do {                                          \
        const subject refused = subject_of(&(p)); \
        EXPECT_REFUSAL(refused, status, words);   \
    } while (0)

/* The field is (3, 4, 5, C) and the points are (3, 6, 7, 2). */
static problem valid_problem(operation op, source from) {
    pushpull_params r = plain_params(op, SHAPE(4, 5), SHAPE(6, 7), 1, FF_BOUND_DCT2);
    r.source = from;
    r.batch = SHAPE(3);
    r.channels = 2;
    r.arrangement = FORTRAN_ORDER;
    return build_problem(&r);
}

static bool counts(operation op) {
    return op == COUNT || op == COUNT_BACKWARD;
}

/* Changes an axis of an input and of the output of its shape. Returns the name of one. */
static const char *set_axis_size(const problem *p, role input, int axis, int64_t size) {
    const role output = OUTPUT_OF(input);
    if (p->array[input]) p->array[input]->tensor.shape[axis] = size;
    if (p->array[output]) p->array[output]->tensor.shape[axis] = size;
    return subject_of(p).name[p->array[input] ? input : output];
}

TARGET_TEST(malformed_tensors) {
    EACH_OPERATION(op) {
        problem p = valid_problem(op, op % 2 ? AFFINE_GRID : AFFINE_DISPLACEMENT);
        subject s = subject_of(&p);
        if (counts(op)) s.array[FIELD] = s.array[TO_FIELD] = NULL; /* their last axis is 1 */
        expect_malformed_tensors_are_refused(&s);
    }
}

TARGET_TEST(overlapping_outputs) {
    EACH_OPERATION(op) {
        const problem p = valid_problem(op, AFFINE_GRID);
        const subject s = subject_of(&p);
        expect_overlaps_are_refused(&s);
    }
}

TARGET_TEST(missing_tensors) {
    static const role needed[] = {FIELD, VALUES, TO_FIELD, TO_VALUES};
    EACH_OPERATION(op) {
        for (int i = 0; i < (is_backward(op) ? 2 : 4); i++) {
            problem p = valid_problem(op, GRID);
            if (!p.array[needed[i]]) continue;
            p.array[needed[i]] = NULL;
            REFUSED(p, FF_ERROR_ARGUMENT, traits[op].argument[needed[i]]);
        }
    }
}

TARGET_TEST(missing_options) {
    const problem p = valid_problem(PULL, GRID);
    const DLTensor *out = &p.array[TO_VALUES]->tensor, *field = &p.array[FIELD]->tensor;
    EXPECT_FAILURE(ff_pull(target.ctx, out, field, NULL, &p.sampling), FF_ERROR_ARGUMENT,
                   "at is NULL");
    EXPECT_FAILURE(ff_pull(target.ctx, out, field, &p.at, NULL), FF_ERROR_ARGUMENT,
                   "sampling is NULL");
    expect_untouched(p.array[TO_VALUES]);
}

/* Returns the words that the message must hold, or NULL when there are no more flaws. */
static const char *invalidate_options(problem *p, int flaw) {
    ff_sampling *s = &p->sampling;
    switch (flaw) {
    case 0: s->size = 0; return "sampling.size";
    case 1: s->size = UINT64_MAX; return "sampling.size";
    case 2: s->order[0] = -1; return "sampling.order[0] is -1";
    case 3: s->order[1] = FF_MAX_ORDER + 1; return "sampling.order[1] is 8";
    case 4: s->bound[0] = -1; return "sampling.bound[0] is -1";
    case 5: s->bound[1] = BOUNDS; return "sampling.bound[1] is 7";
    case 6: s->extrapolate = -1; return "sampling.extrapolate";
    case 7: s->extrapolate = 5; return "sampling.extrapolate";
    case 8: s->mode = -1; return "sampling.mode";
    case 9: s->mode = 3; return "sampling.mode";
    case 10: s->margin = -0.01; return "sampling.margin";
    case 11: s->margin = NAN; return "sampling.margin";
    case 12: s->margin = INFINITY; return "sampling.margin";
    case 13: p->at.size = 8; return "at.size";
    case 14: p->at.grid = NULL; return "at is empty";
    case 15: p->at.displacement = p->at.grid; return "both a grid and a displacement";
    case 16: s->ties = -1; return "sampling.ties";
    case 17: s->ties = 3; return "sampling.ties";
    case 18: p->at.units = -1; return "at.units is -1";
    case 19: p->at.units = 3; return "at.units is 3";
    case 20:
        p->at = (ff_coords){.size = p->at.size, .displacement = p->at.grid, .units = 1};
        return "need a grid";
    default: return NULL;
    }
}

TARGET_TEST(options_out_of_range) {
    EACH_OPERATION(op) {
        const problem good = valid_problem(op, GRID);
        for (int flaw = 0;; flaw++) {
            problem p = good;
            const char *words = invalidate_options(&p, flaw);
            if (!words) break;
            REFUSED(p, FF_ERROR_ARGUMENT, words);
        }
    }
}

TARGET_TEST(shapes_that_do_not_fit) {
    static const struct {
        source from;
        role role;
        int axis, size;
        const char *words;
    } flaws[] = {
        {GRID, FIELD, 1, 0, "no spatial axis of length 0"},
        {GRID, POINTS, 3, 0, "grid"},
        {DISPLACEMENT, POINTS, 3, 0, "displacement"},
        {AFFINE_GRID, AFFINE, 1, 1, "affine"},
        {AFFINE_GRID, AFFINE, 2, 2, "affine"},
        {AFFINE_ALONE, AFFINE, 2, 1, "affine"},
        {GRID, POINTS, 0, 2, "batch"},
        {AFFINE_DISPLACEMENT, AFFINE, 0, 2, "batch"},
    };
    EACH_OPERATION(op) {
        for (int i = 0; i < LENGTH(flaws); i++) {
            problem p = valid_problem(op, flaws[i].from);
            set_axis_size(&p, flaws[i].role, flaws[i].axis, flaws[i].size);
            REFUSED(p, FF_ERROR_SHAPE, flaws[i].words);
        }
    }
}

TARGET_TEST(four_dimensions) {
    problem p = valid_problem(COUNT, GRID);
    p.at = ff_coords_grid(&random_array(SHAPE(3, 6, 4), 64, random_layout())->tensor);
    REFUSED(p, FF_ERROR_SHAPE, "grid: shape is (3, 6, 4), expected a last axis of 1 to 3");
    p.at = ff_coords_affine(&random_array(SHAPE(4, 5), 64, random_layout())->tensor);
    REFUSED(p, FF_ERROR_SHAPE, "affine: shape is (4, 5)");
}

TARGET_TEST(values_that_do_not_fit) {
    EACH_OPERATION(op) {
        for (int axis = 1; !counts(op) && axis < (traits[op].derivative ? 5 : 4); axis++) {
            const problem p = valid_problem(op, axis % 2 ? GRID : DISPLACEMENT);
            const char *name = set_axis_size(&p, VALUES, axis, 1);
            REFUSED(p, FF_ERROR_SHAPE, name);
        }
    }
}

TARGET_TEST(too_few_axes) {
    EACH_OPERATION(op) {
        problem p = valid_problem(op, DISPLACEMENT);
        for (int r = FIELD; r < ROLES; r += TO_FIELD)
            if (p.array[r]) p.array[r]->tensor.ndim = 2;
        REFUSED(p, FF_ERROR_SHAPE, "(*batch, *spatial, channel)");
    }
    problem p = valid_problem(COUNT, DISPLACEMENT);
    DLTensor *displacement = &p.array[POINTS]->tensor;
    displacement->ndim = 2;
    displacement->shape[1] = 2;
    REFUSED(p, FF_ERROR_SHAPE, "displacement");
}

TARGET_TEST(a_result_that_lacks_a_batch_axis) {
    for (operation op = PULL; op <= HESS; op++) {
        const problem p = valid_problem(op, DISPLACEMENT);
        const char *name = set_axis_size(&p, VALUES, 0, 1);
        REFUSED(p, FF_ERROR_SHAPE, name);
    }
}

TARGET_TEST(counts_without_one_channel_or_a_shape_of_points) {
    static const operation ops[] = {COUNT, COUNT_BACKWARD};
    for (int i = 0; i < LENGTH(ops); i++) {
        problem p = valid_problem(ops[i], AFFINE_ALONE);
        p.at.points_shape[0] = p.at.points_shape[1] = INT64_C(1) << 40;
        REFUSED(p, FF_ERROR_SHAPE, "past the limit");
        p.at = ff_coords_affine(p.at.affine);
        REFUSED(p, FF_ERROR_SHAPE, "at.points_shape");
        p = valid_problem(ops[i], GRID);
        set_axis_size(&p, FIELD, 3, 0);
        REFUSED(p, FF_ERROR_SHAPE, "a channel axis of 1");
    }
}

TARGET_TEST(types_that_differ) {
    EACH_OPERATION(op) {
        for (role r = TO_FIELD; op != COUNT && r < ROLES; r++) {
            const problem p = valid_problem(op, AFFINE_GRID);
            if (!p.array[r]) continue;
            p.array[r]->tensor.dtype = ff_float32();
            REFUSED(p, FF_ERROR_DTYPE, traits[op].argument[r]);
        }
    }
}

TARGET_TEST(gradients_unlike_their_inputs) {
    for (operation op = PULL_BACKWARD; op < OPERATIONS; op++) {
        for (role r = TO_FIELD; r < ROLES; r++) {
            const problem p = valid_problem(op, AFFINE_GRID);
            if (!p.array[r]) continue;
            p.array[r]->tensor.shape[0] = 1;
            REFUSED(p, FF_ERROR_SHAPE, traits[op].argument[r]);
        }
    }
}

TARGET_TEST(gradients_that_do_not_exist) {
    for (operation op = PULL_BACKWARD; op < OPERATIONS; op++) {
        problem p = valid_problem(op, AFFINE_GRID);
        const ff_coords at = p.at;
        p.at = ff_coords_grid(at.grid);
        REFUSED(p, FF_ERROR_ARGUMENT, "d_affine");
        p.at = ff_coords_affine(at.affine);
        REFUSED(p, FF_ERROR_ARGUMENT, "d_points");
    }
    problem p = valid_problem(GRAD_BACKWARD, GRID);
    p.sampling.abs = 1;
    REFUSED(p, FF_ERROR_ARGUMENT, "sampling.abs");
}
