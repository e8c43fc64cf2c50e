/* warp: the rules that an image, its output and the options must follow. */
#include "kernels/common/bound.h"
#include "lib/core/options.h"
#include "plan.h"

static ff_status check_labels(const ff_warping *options, const ff_array *image) {
    if (!ff_is_integer(image->type))
        return FF_FAIL(FF_ERROR_DTYPE, "image: type is %s, expected integers for labels",
                       ff_type_name(image->type));
    if (options->order > 1)
        return FF_FAIL(FF_ERROR_ARGUMENT, "warping.order is %d, expected 0 or 1 for labels",
                       options->order);
    if (ff_bound_negates(options->bound))
        return FF_FAIL(FF_ERROR_ARGUMENT, "warping.bound is %s, which would negate labels",
                       ff_bound_name(options->bound));
    return FF_OK;
}

ff_status ff_warp_check(ff_warp_plan *plan, const ff_array *image, int ndim,
                        const ff_warping *warping) {
    ff_warping *options = &plan->options;
    ff_map grid;
    FF_TRY(FF_COPY_OPTIONS(options, warping, fill));
    FF_TRY(ff_check_range("warping.order", options->order, FF_MAX_ORDER));
    FF_TRY(ff_check_range("warping.bound", options->bound, FF_BOUND_DFT));
    FF_TRY(ff_check_range("warping.content", options->content, FF_CONTENT_LPS_VECTORS));
    FF_TRY(ff_map_read_grid(&grid, &options->image_to_world, ndim, "warping.image_to_world"));
    FF_TRY(ff_map_read_grid(&grid, &options->out_to_world, ndim, "warping.out_to_world"));
    FF_TRY(ff_check_volumes(image, ndim));
    plan->image.source = ff_field_of(image, ndim);
    if (options->content == FF_CONTENT_LABELS) return check_labels(options, image);
    if (ff_holds_vectors(options) && ff_size(image, 1) != ndim && ff_size(image, 1) != 3)
        return FF_FAIL(FF_ERROR_SHAPE, "image: shape is %s, expected vectors of %s3 components",
                       ff_shape_of(image).text, ndim == 2 ? "2 or " : "");
    return ff_check_resampled_types(image, image,
                                    options->order == 0 && !ff_bound_negates(options->bound));
}

/* Describes an input of the plan in pair[0], and checks its placement against the output, pair[1].
 */
static ff_status check_input(ff_array pair[2], const DLTensor *input, const char *name) {
    DLDevice device;
    FF_TRY(ff_array_from(pair, input, name, FF_ANY_TYPE));
    return ff_check_placement(pair, 2, &device);
}

ff_status ff_warp_check_out(const ff_warp_plan *plan, const ff_array *out) {
    const ff_field *source = &plan->image.source;
    ff_array pair[2] = {[1] = *out};
    for (int i = 0; i < plan->chain.count; i++) {
        const DLTensor field = ff_view_tensor(&plan->chain.stages[i].field);
        FF_TRY(check_input(pair, &field, "transform.field"));
    }
    const DLTensor image = ff_view_tensor(source);
    FF_TRY(check_input(pair, &image, "image"));
    FF_TRY(plan->options.content == FF_CONTENT_LABELS ? ff_check_same_type(out, pair)
                                                      : ff_check_resampled_types(out, pair, true));
    if (ff_holds_vectors(&plan->options) && out->type > FF_FLOAT64)
        return FF_FAIL(FF_ERROR_DTYPE, "out: type is %s, expected float32 or float64 for vectors",
                       ff_type_name(out->type));
    return ff_check_same_volumes(out, source);
}
