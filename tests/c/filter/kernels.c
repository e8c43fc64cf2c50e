/* Small filter problems that between them launch every CUDA kernel, and larger ones for each way in
 * which those kernels divide their work. */
#include "support/kernels.h"
#include "support/reference/filter.h"

typedef struct {
    filter_kind kind;
    shape shape;
    int length[FF_MAX_DIM]; /* of each kernel; 0 after the last spatial axis */
} problem;

static ff_filter_options options_of(const problem *p, ff_bound bound, bool transposes) {
    const int ndim = p->length[2] ? 3 : p->length[1] ? 2 : 1;
    ff_filter_options filter = ff_filter_options_make(ndim, bound);
    filter.transpose = transposes;
    for (int d = 0; d < ndim; d++) set_kernel(&filter, p->kind, d, p->length[d]);
    return filter;
}

KERNEL_TEST(filter) {
    const problem problems[] = {{CORRELATE, SHAPE(9, 20, 1), {3, 4}},      /* a fused plane */
                                {CORRELATE, SHAPE(6, 8, 8, 1), {3, 2, 3}}, /* a fused volume */
                                {CORRELATE, SHAPE(300, 1), {530}}, /* weights in the workspace */
                                {BOX, SHAPE(50, 1), {40}},         /* a box in a tile */
                                {BOX, SHAPE(1100, 1), {1050}}};    /* and from a pyramid */
    for (int i = 0; i < 2 * LENGTH(problems) && !target.is_deterministic; i++) {
        release_arrays();
        const problem *p = &problems[i / 2];
        const ff_filter_options filter = options_of(p, FF_BOUND_REPLICATE, i % 2);
        array *field = random_array(p->shape, bits, (layout){C_ORDER, false, span});
        expect_filtered(p->kind, random_array(p->shape, bits, (layout){0}), field, &filter);
    }
}

/* Each problem runs in float32, and then transposed or in another type. The boundaries take turns.
 */
static void check_each(const problem *problems, int count) {
    static const int types[] = {32, 32, 64, 64, 64, COMPACT_TYPES};
    const int first_bound = random_int(0, BOUNDS - 1);
    for (int i = 0; i < 2 * count; i++) {
        release_arrays();
        const problem *p = &problems[i / 2];
        const int bits = i % 2 ? RANDOM_ITEM(types) : 32;
        const bool transposes = i % 2 && (bits == 32 || one_in(2));
        const ff_filter_options filter = options_of(p, (first_bound + i) % BOUNDS, transposes);
        array *field = random_array(p->shape, bits, (layout){0});
        if (!is_integer(bits) && one_in(2)) {
            field->value[random_int(0, (int)field->count - 1)] = NAN;
            array_store(field);
        }
        expect_filtered(p->kind, random_array(p->shape, bits, (layout){0}), field, &filter);
    }
}

CUDA_TEST(fused_tiles_of_every_shape) {
    const problem problems[] = {
        {GAUSSIAN, SHAPE(21, 40, 70, 1), {9, 9, 9}},    /* several tiles on each axis */
        {CORRELATE, SHAPE(270, 9, 16, 1), {5, 3, 4}},   /* a ring in several parts */
        {CORRELATE, SHAPE(12, 35, 30, 3), {4, 5, 7}},   /* interleaved channels */
        {CORRELATE, SHAPE(5, 12, 20, 19), {3, 3, 3}},   /* several tiles of channels */
        {GAUSSIAN, SHAPE(30, 9, 40, 1), {17, 3, 5}},    /* the ring takes the middle axis */
        {GAUSSIAN, SHAPE(20, 30, 40, 1), {13, 15, 17}}, /* too many taps for a ring */
        {CORRELATE, SHAPE(9, 20, 70, 1), {5, 6, 1}},    /* rows that are not filtered */
        {CORRELATE, SHAPE(300, 70, 1), {31, 33}},       /* steps along y */
        {BOX, SHAPE(9, 20, 60, 2), {5, 8}},             /* steps along a batch */
        {GAUSSIAN, SHAPE(150, 6, 7, 1), {5, 5}},        /* several images in a tile */
        {CORRELATE, SHAPE(20, 300, 3, 1), {3, 5, 3}},   /* short rows */
        {CORRELATE, SHAPE(900, 3, 1), {4}}};            /* short lines */
    check_each(problems, LENGTH(problems));
}

CUDA_TEST(an_output_in_another_order) {
    const problem problems[] = {{GAUSSIAN, SHAPE(40, 6, 150, 1), {3, 5, 5}},
                                {BOX, SHAPE(150, 45, 3), {40, 40}},
                                {CORRELATE, SHAPE(20, 30, 9), {1, 1}}};
    for (int i = 0; i < 2 * LENGTH(problems); i++) {
        release_arrays();
        const problem *p = &problems[i / 2];
        const ff_filter_options filter = options_of(p, random_int(0, BOUNDS - 1), one_in(2));
        const layout order[] = {{.arrangement = C_ORDER}, {.arrangement = FORTRAN_ORDER}};
        expect_filtered(p->kind, random_array(p->shape, 32, order[i % 2]),
                        random_array(p->shape, 32, order[1 - i % 2]), &filter);
    }
}

/* The sums of small integers are exact in float64, so differences of them give each mean. */
CUDA_TEST(a_box_with_a_tall_pyramid) {
    enum { N = 250000, RADIUS = 90000 };
    array *field = array_new(SHAPE(N, 1), 32, (layout){0});
    double *before = scratch(N + 1, sizeof *before), *mean = scratch(N, sizeof *mean);
    for (int i = 0; i < N; i++) before[i + 1] = before[i] + (field->value[i] = random_int(0, 255));
    array_store(field);
    for (int i = 0; i < N; i++)
        mean[i] =
            (before[i + RADIUS < N ? i + RADIUS + 1 : N] - before[i > RADIUS ? i - RADIUS : 0]) /
            (2 * RADIUS + 1);
    ff_filter_options filter = ff_filter_options_make(1, FF_BOUND_ZERO);
    filter.length[0] = 2 * RADIUS + 1;
    array *out = random_array(field->shape, 32, (layout){0});
    EXPECT_OK(ff_box(target.ctx, tensor_of(out), tensor_of(field), &filter));
    /* Five levels add at most 33 terms each, and round by half an epsilon. The means are near 128.
     */
    expect_values(out, mean, 5 * 33 * epsilon(32) / 2 * 130);
}

CUDA_TEST(line_tiles_of_every_shape) {
    const problem problems[] = {
        {CORRELATE, SHAPE(9000, 1), {40}},         /* parts of one line */
        {CORRELATE, SHAPE(2, 3000, 3), {35}},      /* a few interleaved lines */
        {CORRELATE, SHAPE(300, 40), {230}},        /* many, with several chunks of taps */
        {CORRELATE, SHAPE(270, 17, 1), {34}},      /* a line for each thread */
        {CORRELATE, SHAPE(2, 700, 1), {1100}},     /* weights in the workspace */
        {BOX, SHAPE(40, 36, 40, 1), {34, 35, 51}}, /* three passes */
        {BOX, SHAPE(600, 20), {230}},              /* fewer lines, for a long box */
        {BOX, SHAPE(1100, 9), {1050}},             /* a pyramid of interleaved lines */
        {BOX, SHAPE(2, 1500, 1), {1200}},          /* and of others */
        {BOX, SHAPE(1300, 1), {4100}},             /* runs that need one */
        {BOX, SHAPE(2, 400, 2), {1100}},           /* runs that fit */
        {BOX, SHAPE(300, 16, 1), {101}}};          /* short runs */
    check_each(problems, LENGTH(problems));
}
