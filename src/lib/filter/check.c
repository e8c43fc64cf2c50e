/* filter: the rules that the arguments of each function must follow. */
#include "kernel.h"
#include "lib/core/options.h"

static ff_status read_window(ff_kernel *kernel, const ff_filter_options *filter, int d,
                             int64_t limit) {
    const int64_t length = filter->length[d], origin = filter->origin[d];
    if (length < 1 || length > limit)
        return FF_FAIL(FF_ERROR_ARGUMENT,
                       "filter.length[%d] is %" PRId64 ", expected 1 to %" PRId64, d, length,
                       limit);
    if (origin < -(length / 2) || origin > (length - 1) / 2)
        return FF_FAIL(FF_ERROR_ARGUMENT,
                       "filter.origin[%d] is %" PRId64 ", expected %" PRId64 " to %" PRId64, d,
                       origin, -(length / 2), (length - 1) / 2);
    kernel->first = -(length / 2 + origin);
    kernel->last = kernel->first + length - 1;
    return FF_OK;
}

static ff_status read_taps(ff_kernel *kernel, const ff_filter_options *filter, int d) {
    if (!filter->kernel[d]) return FF_OK;
    FF_TRY(read_window(kernel, filter, d, FF_MAX_KERNEL_LENGTH));
    for (int64_t t = 0; t < filter->length[d]; t++)
        if (!isfinite(filter->kernel[d][t]))
            return FF_FAIL(FF_ERROR_ARGUMENT,
                           "filter.kernel[%d][%" PRId64 "] is %g, expected a finite number", d, t,
                           filter->kernel[d][t]);
    kernel->kind = FF_KERNEL_TAPS;
    kernel->taps = filter->kernel[d];
    return FF_OK;
}

static ff_status check_size(const char *name, int d, double value, bool may_be_zero) {
    if (isfinite(value) && (value > 0 || (value == 0 && may_be_zero))) return FF_OK;
    return FF_FAIL(FF_ERROR_ARGUMENT, "filter.%s[%d] is %g, expected a finite number, %s", name, d,
                   value, may_be_zero ? "0 or more" : "above 0");
}

static ff_status read_gaussian(ff_kernel *kernel, const ff_filter_options *filter, int d) {
    FF_TRY(check_size("sigma", d, filter->sigma[d], true));
    FF_TRY(check_size("truncate", d, filter->truncate[d], true));
    FF_TRY(check_size("voxel_size", d, filter->voxel_size[d], false));
    const int derivative = filter->derivative[d];
    if (derivative < 0 || derivative > FF_MAX_DERIVATIVE)
        return FF_FAIL(FF_ERROR_ARGUMENT, "filter.derivative[%d] is %d, expected 0 to %d", d,
                       derivative, FF_MAX_DERIVATIVE);
    const double sigma = filter->sigma[d] / filter->voxel_size[d];
    const double radius = floor(filter->truncate[d] * sigma + 0.5);
    if (!(2 * radius < FF_MAX_KERNEL_LENGTH))
        return FF_FAIL(FF_ERROR_ARGUMENT,
                       "filter.sigma[%d] is %g, whose kernel of %g taps is past the limit of 2^24",
                       d, filter->sigma[d], 2 * radius + 1);
    if (radius == 0 && derivative > 0)
        return FF_FAIL(FF_ERROR_ARGUMENT,
                       "filter.sigma[%d] is %g, too small for a derivative: its kernel has one tap",
                       d, filter->sigma[d]);
    if (radius > 0)
        *kernel = (ff_kernel){.kind = FF_KERNEL_GAUSSIAN,
                              .first = -(int64_t)radius,
                              .last = (int64_t)radius,
                              .sigma = sigma,
                              .gain = pow(filter->sigma[d], -derivative),
                              .derivative = derivative};
    return FF_OK;
}

ff_status ff_read_kernels(ff_kernel kernel[FF_MAX_DIM], ff_kernel_kind kind,
                          const ff_filter_options *filter) {
    FF_TRY(ff_check_ndim("filter.ndim", filter->ndim));
    for (int d = 0; d < filter->ndim; d++) {
        FF_TRY(ff_check_spline("filter", d, 0, filter->bound[d]));
        kernel[d] = (ff_kernel){.kind = FF_KERNEL_BOX};
        FF_TRY(kind == FF_KERNEL_BOX    ? read_window(&kernel[d], filter, d, FF_MAX_ELEMENTS)
               : kind == FF_KERNEL_TAPS ? read_taps(&kernel[d], filter, d)
                                        : read_gaussian(&kernel[d], filter, d));
    }
    return FF_OK;
}

ff_status ff_check_filtered(const ff_array *out, const ff_array *field, int ndim) {
    FF_TRY(ff_check_spatial(field, ndim));
    FF_TRY(ff_check_leading_shape(out, 0, field, 0));
    if (ff_is_integer(field->type) && !ff_is_compact(field->type))
        return FF_FAIL(FF_ERROR_DTYPE,
                       "field: type is %s, expected float32, float64 or a compact type",
                       ff_type_name(field->type));
    return ff_check_resampled_types(out, field, false);
}
