/* resize: the rules that the options, shapes and types of one call must follow. */
#include "lib/core/options.h"
#include "plan.h"

static ff_status check_axis_options(const ff_resizing *resizing, int d) {
    FF_TRY(ff_check_spline("resizing", d, resizing->order[d], resizing->bound[d]));
    if (resizing->anchor[d] < 0 || resizing->anchor[d] > FF_ANCHOR_NONE)
        return FF_FAIL(FF_ERROR_ARGUMENT,
                       "resizing.anchor[%d] is %d, expected an ff_anchor, 0 to %d", d,
                       resizing->anchor[d], FF_ANCHOR_NONE);
    if (resizing->anchor[d] != FF_ANCHOR_NONE) return FF_OK;
    if (!isfinite(resizing->scale[d]) || resizing->scale[d] < 0)
        return FF_FAIL(FF_ERROR_ARGUMENT,
                       "resizing.scale[%d] is %g, expected a finite number, 0 or more", d,
                       resizing->scale[d]);
    if (!isfinite(resizing->shift[d]))
        return FF_FAIL(FF_ERROR_ARGUMENT, "resizing.shift[%d] is %g, expected a finite number", d,
                       resizing->shift[d]);
    return FF_OK;
}

static ff_status check_options(const ff_resizing *resizing) {
    FF_TRY(ff_check_ndim("resizing.ndim", resizing->ndim));
    FF_TRY(ff_check_mode("resizing.mode", resizing->mode));
    for (int d = 0; d < resizing->ndim; d++) FF_TRY(check_axis_options(resizing, d));
    return FF_OK;
}

static ff_status mismatch(const ff_resize_step *step, const char *what) {
    return FF_FAIL(FF_ERROR_SHAPE, "%s: shape is %s, whose %s those of %s, %s", step->out->name,
                   ff_shape_of(step->out).text, what, step->in->name, ff_shape_of(step->in).text);
}

static ff_status check_batch(const ff_resize_step *step) {
    double items = 1;
    for (int back = step->resizing->ndim + 2; back <= ff_max(step->in->rank, step->out->rank);
         back++) {
        const int64_t in = ff_size(step->in, back), out = ff_size(step->out, back);
        if (in != out && in != 1 && (out != 1 || !step->transposes))
            return mismatch(step, out == 1 ? "batch axes do not hold all"
                                           : "batch axes do not broadcast with");
        items *= (double)ff_max(ff_max(in, out), 1);
    }
    if (items <= (double)FF_MAX_ELEMENTS) return FF_OK;
    return FF_FAIL(FF_ERROR_SHAPE, "out: %.3g batch items are past the limit of 2^48", items);
}

/* The first limit keeps an anchor's integers within 64 bits. The second keeps the number of taps,
 * and of periods that they cover, in proportion to the sizes. */
static ff_status check_extent(const ff_resize_step *step, int d) {
    const ff_resize_axis axis = ff_resize_axis_of(step, d);
    const double n = (double)axis.n, m = (double)axis.m;
    if (axis.den && n * m > 0x1p60)
        return FF_FAIL(FF_ERROR_SHAPE,
                       "out: spatial axis %d goes between %.0f and %.0f samples, whose product is "
                       "past the limit of 2^60",
                       d, n, m);
    const double limit = (8 * (n + m) + 4096) / m;
    if (axis.scale > limit)
        return FF_FAIL(
            FF_ERROR_ARGUMENT,
            "resizing.scale[%d] is %g, past the limit of %g for %.0f samples out of %.0f", d,
            axis.scale, limit, m, n);
    return FF_OK;
}

ff_status ff_resize_check(const ff_resize_step *step) {
    FF_TRY(check_options(step->resizing));
    FF_TRY(ff_check_spatial(step->in, step->resizing->ndim));
    FF_TRY(ff_check_spatial(step->out, step->resizing->ndim));
    if (ff_size(step->out, 1) != ff_size(step->in, 1)) return mismatch(step, "channels are not");
    FF_TRY(check_batch(step));
    for (int d = 0; d < step->resizing->ndim; d++) FF_TRY(check_extent(step, d));
    return step->transposes ? ff_check_same_type(step->out, step->in)
                            : ff_check_resampled_types(step->out, step->in, ff_resize_copies(step));
}
