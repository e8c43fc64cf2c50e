/* Unusual tensors that are valid. Each surface's refusals cover malformed ones. */
#include "support/array.h"

static ff_status copy(const DLTensor *out, const DLTensor *in) {
    const ff_prefilter no_axes = ff_prefilter_make(0, 0, FF_BOUND_ZERO);
    return ff_spline_coeff(target.ctx, out, in, &no_axes);
}

static DLTensor three_of(const array *line, int first, int64_t *stride) {
    static int64_t three = 3;
    DLTensor view = line->tensor;
    view.shape = &three;
    view.strides = stride;
    view.byte_offset += first * sizeof(float);
    return view;
}

TARGET_TEST(neighbours_may_touch_but_not_share_an_element) {
    array *line = array_of(SHAPE(6), 32, LIST(1, 2, 3, 4, 5, 6));
    int64_t backwards = -1;
    const DLTensor head = three_of(line, 0, NULL), middle = three_of(line, 2, NULL);
    const DLTensor middle_reversed = three_of(line, 4, &backwards);
    const DLTensor tail_reversed = three_of(line, 5, &backwards);
    EXPECT_FAILURE(copy(&head, &middle), FF_ERROR_OVERLAP, "out overlaps field");
    EXPECT_FAILURE(copy(&middle_reversed, &head), FF_ERROR_OVERLAP, "out overlaps field");
    EXPECT_OK(copy(&tail_reversed, &head));
    expect_values(line, LIST(1, 2, 3, 3, 2, 1), 0);
}

TARGET_TEST(an_input_may_overlap_itself) {
    DLTensor windows = array_of(SHAPE(4, 1), 64, LIST(1, 2, 3, 4))->tensor;
    array *out = random_array(SHAPE(3, 2), 64, random_layout());
    windows.shape = out->shape.size;
    windows.strides = (int64_t[]){1, 1};
    EXPECT_OK(copy(&out->tensor, &windows));
    expect_values(out, LIST(1, 2, 2, 3, 3, 4), 0);
}

TARGET_TEST(a_tensor_may_have_64_axes) {
    int64_t sizes[64];
    for (int a = 0; a < LENGTH(sizes); a++) sizes[a] = a % 63 ? 1 : 2;
    array *out = array_of(SHAPE(4), 32, LIST(0, 0, 0, 0));
    DLTensor in = array_of(SHAPE(4), 32, LIST(1, 2, 3, 4))->tensor;
    in.ndim = out->tensor.ndim = LENGTH(sizes);
    in.shape = out->tensor.shape = sizes;
    in.strides = out->tensor.strides = NULL;
    EXPECT_OK(copy(&out->tensor, &in));
    expect_values(out, LIST(1, 2, 3, 4), 0);

    out->tensor.ndim--;
    EXPECT_FAILURE(copy(&out->tensor, &in), FF_ERROR_SHAPE, "...) like field");
}

TARGET_TEST(pinned_and_managed_memory_count_as_their_device) {
    array *out = array_of(SHAPE(2), 32, LIST(0, 0));
    DLTensor in = array_of(SHAPE(2), 32, LIST(1, 2))->tensor;
    in.device.device_type = target.is_cuda ? kDLCUDAManaged : kDLCUDAHost;
    EXPECT_OK(copy(&out->tensor, &in));
    expect_values(out, LIST(1, 2), 0);
}

TEST(an_absent_device_is_reported_before_any_memory_is_touched) {
    const DLDevice absent = {kDLCUDA, 1000};
    array *a = array_of(SHAPE(2), 32, LIST(1, 2));
    a->tensor.device = absent;
    EXPECT_FAILURE(copy(&a->tensor, &a->tensor), FF_ERROR_NO_DEVICE, "CUDA");
    EXPECT_FAILURE(ff_device_check(absent), FF_ERROR_NO_DEVICE, "CUDA");
    expect_untouched(a);
}
