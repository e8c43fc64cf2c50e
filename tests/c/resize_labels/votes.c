/* resize_labels. All instruction sets share its code, so each test runs once on the CPU. */
#include "support/allocations.h"
#include "support/reference/labels.h"

#define LABELS_TEST(name) DEFINE_TEST(name, ONCE | ON_CUDA)

static const int integers[] = {INTEGER_TYPES};

static void check_between(shape out, shape in, int bits, int labels, int longest_run) {
    release_arrays();
    const ff_resize_labels_options options = ff_resize_labels_options_make(in.rank - 1);
    array *source = array_new(in, bits, (layout){.arrangement = random_int(0, SHUFFLED)});
    fill_with_labels(source, labels, longest_run);
    expect_resized_labels(random_array(out, bits, random_layout()), source, &options);
}

LABELS_TEST(labels_of_random_shapes_strides_and_anchors) {
    static const double scales[] = {0, 0.4, 0.5, 1, 1.2, 4.0 / 3, 1.5, 2, 2.5, 7, 100};
    for (int trial = 0; trial < trials(300); trial++) {
        release_arrays();
        ff_resize_labels_options options = ff_resize_labels_options_make(random_int(1, FF_MAX_DIM));
        shape out = one_in(4) ? SHAPE(2, 1, random_int(1, 2), 2) : (shape){0};
        shape in = one_in(3) ? (shape){0} : out;
        for (int d = 0; d < options.ndim; d++) {
            const int longest = out.rank > 3 || options.ndim == 3 ? 4 : 20;
            const int m = random_int(1, longest);
            const int n = one_in(3) ? 2 * m : random_int(1, one_in(2) ? m : 3 * longest);
            out = join(out, SHAPE(m)), in = join(in, SHAPE(n));
            options.anchor[d] = one_in(2) ? FF_ANCHOR_EDGES : random_int(0, FF_ANCHOR_NONE);
            options.scale[d] = RANDOM_ITEM(scales);
            options.shift[d] = one_in(9) ? 1e300 * random_int(-1, 1) : random_int(-20, 20) / 10.0;
        }
        const shape channels = SHAPE(one_in(3) ? random_int(2, 3) : 1);
        const int bits = RANDOM_ITEM(integers);
        note("trial %d", trial);
        array *labels = array_new(join(in, channels), bits, random_layout());
        fill_with_labels(labels, random_int(2, one_in(3) ? 40 : 4), one_in(3) ? 200 : 2);
        array *result = random_array(join(out, channels), bits, (layout){.arrangement = trial % 4});
        expect_resized_labels(result, labels, &options);
    }
}

/* Runs of one label end anywhere in a vector, and the first rows are longer than a segment. */
LABELS_TEST(long_rows_of_labels) {
    for (int t = 0; t < LENGTH(integers); t += 2) {
        check_between(SHAPE(1100, 1), SHAPE(700, 1), integers[t], 3, 90);
        check_between(SHAPE(2, 530, 1), SHAPE(5, 1300, 1), integers[t], 2, 900);
        check_between(SHAPE(2, 2, 70, 1), SHAPE(4, 4, 140, 1), integers[t], 3, 600);
    }
}

LABELS_TEST(large_windows_with_few_labels_or_too_many_for_the_table) {
    check_between(SHAPE(2, 3, 3, 1), SHAPE(19, 23, 25, 1), UINT8, 3, 40);
    check_between(SHAPE(1, 2, 1), SHAPE(40, 700, 1), INT8, 256, 1);
    check_between(SHAPE(2, 2), SHAPE(1500, 2), INT16, 2, 3000);
    check_between(SHAPE(1, 1, 1, 1), SHAPE(30, 31, 32, 1), INT32, 40000, 1);
    check_between(SHAPE(1, 1, 1), SHAPE(3, 10000, 1), UINT64, 40000, 2);
}

LABELS_TEST(a_thin_layer_keeps_its_volume_whatever_its_label) {
    const ff_resize_labels_options options = ff_resize_labels_options_make(1);
    for (int layer = 0; layer <= 1; layer++) {
        const double s = layer, o = 1 - layer;
        array *out = random_array(SHAPE(4, 1), INT16, (layout){0});
        array *labels = array_of(SHAPE(8, 1), INT16, LIST(o, s, o, o, s, o, o, o));
        EXPECT_OK(ff_resize_labels(target.ctx, &out->tensor, &labels->tensor, &options));
        expect_values(out, LIST(s, o, o, o), 0);
    }
}

LABELS_TEST(labels_past_32_bit_offsets) {
    const ff_resize_labels_options options = ff_resize_labels_options_make(2);
    for (int m = 2; m <= 4; m += 2) {
        release_arrays();
        array *labels = array_new(SHAPE(8, 8, 1), UINT16, (layout){.span = WIDE_SPAN});
        fill_with_labels(labels, 4, 2);
        expect_resized_labels(random_array(SHAPE(m, m, 1), UINT16, (layout){0}), labels, &options);
    }
}

static subject between(shape out, shape in, int bits, const ff_resize_labels_options *options) {
    const layout how = {.arrangement = FORTRAN_ORDER};
    array *labels = array_new(in, bits, how);
    fill_with_labels(labels, 5, 3);
    return resize_labels_subject(random_array(out, bits, how), labels, options);
}

TEST(labels_are_resized_alike_on_any_threads) {
    const ff_resize_labels_options options = ff_resize_labels_options_make(3);
    const shape results[] = {SHAPE(38, 38, 38, 1), SHAPE(5, 9, 7, 1)};
    for (int i = 0; i < LENGTH(results); i++) {
        const subject s = between(results[i], SHAPE(76, 76, 76, 1), UINT8, &options);
        expect_same_bits_on_any_threads(&s);
        expect_threads_are_used(&s);
    }
}

LABELS_TEST(a_table_of_labels_is_smaller_than_its_window_and_can_fail) {
    const ff_resize_labels_options options = ff_resize_labels_options_make(2);
    const subject small = between(SHAPE(1, 2, 1), SHAPE(30, 50, 1), INT32, &options);
    expect_allocation_failures_are_clean(&small);
    const subject s = between(SHAPE(1, 1, 1), SHAPE(500, 600, 1), INT32, &options);
    track_allocations(NO_FAILURE);
    EXPECT_OK(s.call(target.ctx, &s));
    expect_all_released();
    ck_assert_uint_lt(allocations.peak_bytes, sizeof(int32_t) * 500 * 600);
}

LABELS_TEST(resize_labels_refuses_bad_arguments) {
    ff_resize_labels_options options = ff_resize_labels_options_make(2);
    subject s = between(SHAPE(4, 4, 2), SHAPE(5, 5, 2), 32, &options);
    EXPECT_REFUSAL(s, FF_ERROR_DTYPE, "labels: type is float32, expected integers");
    s = between(SHAPE(4, 4, 3), SHAPE(5, 5, 2), INT32, &options);
    EXPECT_REFUSAL(s, FF_ERROR_SHAPE, "channels are not those of labels");
    s = between(SHAPE(4, 4, 2), SHAPE(5, 5, 2), INT32, &options);
    expect_overlaps_are_refused(&s);
    options.anchor[1] = 5;
    EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, "resizing.anchor[1] is 5");
    options.anchor[1] = FF_ANCHOR_NONE, options.shift[1] = NAN;
    EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, "resizing.shift[1]");
    options.ndim = 4;
    EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, "resizing.ndim is 4");
    s.array[1]->tensor.dtype.code = kDLUInt;
    EXPECT_REFUSAL(s, FF_ERROR_DTYPE, "out: type is uint32, expected int32 like labels");
    s.options = NULL;
    EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, "resizing is NULL");
}

/* One voxel stands for 2^46, along axes whose sizes have no factor in common with the result's. */
TEST(weights_of_labels_that_would_overflow_are_refused) {
    const ff_resize_labels_options options = ff_resize_labels_options_make(3);
    subject s = between(SHAPE(1, 1, 100000, 1), SHAPE(1, 1, 3, 1), UINT8, &options);
    DLTensor *labels = &s.array[0]->tensor;
    for (int d = 0; d < 2; d++) labels->shape[d] = 1 << 23, labels->strides[d] = 0;
    EXPECT_REFUSAL(s, FF_ERROR_SHAPE, "past the limit of 2^62");
}
