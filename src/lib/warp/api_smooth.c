/* warp: ff_smooth_image, a Gaussian that leaves out the voxels that are not finite. */
#include <fastfields/api/warp.h>

#include "image.h"
#include "kernels/common/bound.h"
#include "lib/core/options.h"
#include "lib/filter/kernel.h"

enum { OUT, IMAGE, ARRAYS };

typedef struct {
    ff_field values, weights, sums;
} temporaries;

static temporaries allocate(ff_arena *arena, ff_field image) {
    const int bits = ff_view_real_bits(&image);
    temporaries t;
    t.values = ff_view_like(arena, image, bits);
    t.weights = ff_view_like(arena, image, bits);
    t.sums = ff_view_like(arena, image, bits);
    return t;
}

/* Normalised convolution. The weights of the finite voxels are smoothed, and not those of the
 * missing ones, since 1 minus the latter would cancel around a lone finite voxel. */
static ff_status smooth_finite(const ff_call *call, const ff_field *out, const ff_image *image,
                               const ff_filter_options *filter) {
    ff_arena arena = {0};
    allocate(&arena, image->source);
    FF_TRY(ff_arena_reserve(&arena, call));
    const temporaries t = allocate(&arena, image->source);
    const ff_field *totals = &t.values;
    FF_TRY(ff_image_weigh(image, call, &t.values, &t.weights));
    FF_TRY(ff_gaussian(call->ctx, FF_TENSOR(&t.sums), FF_TENSOR(&t.values), filter));
    FF_TRY(ff_gaussian(call->ctx, FF_TENSOR(totals), FF_TENSOR(&t.weights), filter));
    return ff_image_normalise(image, call, out, &t.sums, totals);
}

/* Only a weighted mean can be renormalised. */
static ff_status check_is_mean(const ff_filter_options *filter) {
    ff_kernel kernel[FF_MAX_DIM];
    FF_TRY(ff_read_kernels(kernel, FF_KERNEL_GAUSSIAN, filter));
    if (filter->transpose) return FF_FAIL(FF_ERROR_ARGUMENT, "filter.transpose is set, expected 0");
    for (int d = 0; d < filter->ndim; d++) {
        if (filter->derivative[d] != 0)
            return FF_FAIL(FF_ERROR_ARGUMENT, "filter.derivative[%d] is %d, expected 0", d,
                           filter->derivative[d]);
        if (filter->bound[d] == FF_BOUND_ZERO || ff_bound_negates(filter->bound[d]))
            return FF_FAIL(FF_ERROR_ARGUMENT,
                           "filter.bound[%d] is %s, expected replicate, dct1, dct2 or dft", d,
                           ff_bound_name(filter->bound[d]));
    }
    return FF_OK;
}

ff_status ff_smooth_image(ff_context *ctx, const DLTensor *out, const DLTensor *image,
                          const ff_filter_options *filter) {
    ff_array array[ARRAYS];
    ff_filter_options options;
    DLDevice device;
    FF_TRY(ff_array_from(&array[OUT], out, "out", FF_OUTPUT | FF_ANY_TYPE));
    FF_TRY(ff_array_from(&array[IMAGE], image, "image", FF_INPUT | FF_ANY_TYPE));
    FF_TRY(FF_COPY_OPTIONS(&options, filter, kernel));
    FF_TRY(check_is_mean(&options));
    FF_TRY(ff_check_volumes(&array[IMAGE], options.ndim));
    FF_TRY(ff_check_filtered(&array[OUT], &array[IMAGE], options.ndim));
    FF_TRY(ff_check_placement(array, ARRAYS, &device));

    FF_SCOPED(ff_call_end) ff_call call = {0};
    FF_TRY(ff_call_begin(&call, ctx, device));
    FF_TRY(ff_call_will_wait(&call, "ff_smooth_image"));
    ff_image source = {.source = ff_field_of(&array[IMAGE], options.ndim)};
    FF_TRY(ff_image_inspect(&source, &call, true));
    if (!source.has_mask) return ff_gaussian(call.ctx, out, image, filter);
    const ff_field result = ff_field_of(&array[OUT], options.ndim);
    return smooth_finite(&call, &result, &source, filter);
}
