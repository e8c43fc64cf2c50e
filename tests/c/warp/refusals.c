/* warp with bad arguments or too little memory, and at any thread count. */
#include "support/reference/warp.h"

enum { IMAGE, FIELD, OUT };

typedef struct {
    test_chain steps;
    ff_chain chain;
    ff_warping warping;
} request;

static ff_status call_warp(ff_context *ctx, const subject *s) {
    const request *r = s->options;
    ff_chain_report report;
    return ff_warp(ctx, tensor_of(s->array[OUT]), tensor_of(s->array[IMAGE]), &r->chain,
                   &r->warping, &report);
}

static ff_status call_warper(ff_context *ctx, const subject *s) {
    const request *r = s->options;
    ff_warper *warper;
    ff_status status =
        ff_warper_create(ctx, &warper, tensor_of(s->array[IMAGE]), &r->chain, &r->warping);
    if (status == FF_OK)
        status = ff_warper_run(warper, tensor_of(s->array[OUT]), (int64_t[3]){0}, NULL);
    ff_warper_destroy(warper);
    return status;
}

static ff_status call_displacement(ff_context *ctx, const subject *s) {
    const request *r = s->options;
    return ff_chain_displacement(ctx, tensor_of(s->array[OUT]), &r->warping.out_to_world, NULL,
                                 &r->chain, NULL);
}

static ff_status call_resize(ff_context *ctx, const subject *s) {
    const ff_resizing resizing = ff_resizing_make(3, 3, FF_BOUND_DCT2);
    return ff_resize_image(ctx, tensor_of(s->array[OUT]), tensor_of(s->array[IMAGE]), &resizing);
}

/* Vectors with a missing value, through an inverted field and an affine. */
static subject make_subject(request *r, shape grid, int bits) {
    const layout how = {.arrangement = FORTRAN_ORDER};
    const shape small = SHAPE(4, 5, 3);
    r->steps = (test_chain){.ndim = 3};
    add_field(&r->steps, LPS_DISPLACEMENTS, small, random_placement(&small, 3), random_affine(0.1),
              0.5, bits, how);
    add_affine(&r->steps, random_affine(0.1));
    r->steps.steps[0].inverse = 1;
    r->chain = chain_of(&r->steps);
    r->warping = ff_warping_make(random_placement(&small, 3),
                                 random_placement(&grid, 10.0 / (double)grid.size[0]), 2);
    r->warping.content = FF_CONTENT_VECTORS;
    array *image = random_array(join(small, SHAPE(3)), bits, how);
    image->value[80] = NAN;
    array_store(image);
    return (subject){call_warp,
                     r,
                     {image, r->steps.field[0], random_array(join(grid, SHAPE(3)), bits, how)},
                     {"image", "field", "out"},
                     OUT};
}

TARGET_TEST(bad_options) {
    request r;
    const subject s = make_subject(&r, SHAPE(3, 4, 2), 64);
    const request valid = r;
    const struct {
        int32_t *option, value;
        const char *words;
    } options[] = {{&r.chain.ndim, 1, "chain.ndim is 1"},
                   {&r.chain.count, -1, "chain.count is -1"},
                   {&r.chain.max_iterations, -1, "max_iterations is -1"},
                   {&r.warping.order, 8, "warping.order is 8"},
                   {&r.warping.bound, 7, "warping.bound is 7"},
                   {&r.warping.content, 4, "warping.content is 4"}};
    for (int i = 0; i < LENGTH(options); i++, r = valid) {
        *options[i].option = options[i].value;
        EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, options[i].words);
    }
    ff_transform *steps = r.steps.steps;
    const struct {
        ff_affine *matrix;
        double scale;
        const char *words;
    } matrices[] = {{&steps[1].matrix, 0, "steps[1] is a singular matrix"},
                    {&steps[1].matrix, NAN, "transform.matrix is not finite"},
                    {&steps[0].field_to_world, 0, "field_to_world is singular"},
                    {&r.warping.image_to_world, 0, "image_to_world is singular"},
                    {&r.warping.out_to_world, INFINITY, "out_to_world is not finite"}};
    for (int i = 0; i < LENGTH(matrices); i++, r = valid) {
        steps[1].inverse = 1;
        *matrices[i].matrix = rotation(1, matrices[i].scale);
        EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, matrices[i].words);
    }
    steps[0].matrix = steps[0].field_matrix = rotation(0, 0);
    EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, "steps[0] collapses the image");
}

TARGET_TEST(bad_arrays) {
    request r;
    const subject valid = make_subject(&r, SHAPE(3, 4, 2), 32);
    expect_malformed_tensors_are_refused(&valid);
    expect_overlaps_are_refused(&valid);
    const struct {
        int role, bits;
        shape shape;
        ff_status status;
        const char *words;
    } arrays[] = {{OUT, 64, SHAPE(3, 4, 2, 3), FF_ERROR_DTYPE, "expected float32"},
                  {OUT, INT16, SHAPE(3, 4, 2, 3), FF_ERROR_DTYPE, "for vectors"},
                  {OUT, 32, SHAPE(2, 3, 4, 2, 3), FF_ERROR_SHAPE, "1 volumes and 3 channels"},
                  {IMAGE, INT32, SHAPE(3, 4, 2, 3), FF_ERROR_DTYPE, "can only be copied"},
                  {IMAGE, 32, SHAPE(3, 4, 2, 2), FF_ERROR_SHAPE, "vectors of 3 components"},
                  {IMAGE, 32, SHAPE(1, 1, 3, 4, 2, 3), FF_ERROR_SHAPE, "one batch axis"}};
    for (int i = 0; i < LENGTH(arrays); i++) {
        subject s = valid;
        s.array[arrays[i].role] = random_array(arrays[i].shape, arrays[i].bits, (layout){0});
        EXPECT_REFUSAL(s, arrays[i].status, arrays[i].words);
    }
    r.warping.content = FF_CONTENT_LABELS;
    EXPECT_REFUSAL(valid, FF_ERROR_DTYPE, "expected integers for labels");
    r.chain.ndim = 2;
    EXPECT_REFUSAL(valid, FF_ERROR_SHAPE, "expected (*spatial, D) with D = 2");
}

TARGET_TEST(allocation_failures) {
    ff_status (*const calls[])(ff_context *, const subject *) = {call_warp, call_warper,
                                                                 call_displacement, call_resize};
    for (int i = 0; i < LENGTH(calls); i++) {
        request r;
        subject s = make_subject(&r, SHAPE(3, 4, 2), 32);
        s.call = calls[i];
        expect_allocation_failures_are_clean(&s);
    }
}

/* The output has two slabs. */
TARGET_TEST(threads) {
    request r;
    subject s = make_subject(&r, target.is_emulated ? SHAPE(3, 4, 5) : SHAPE(33, 32, 32), 32);
    r.steps.steps[0].inverse = target.is_emulated;
    r.warping.order = 1;
    r.warping.content = FF_CONTENT_SCALARS;
    expect_same_bits_on_any_threads(&s);
    s = make_subject(&r, target.is_emulated ? SHAPE(3, 4, 2) : SHAPE(11, 10, 9), 32);
    expect_same_bits_on_any_threads(&s);
}
