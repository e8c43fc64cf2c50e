/* resize: the sample positions along each axis, from the options. */
#include "kernels/common/bound.h"
#include "plan.h"

static void anchor_at(ff_resize_axis *axis, int anchor) {
    const int64_t n = axis->n, m = axis->m;
    if (anchor == FF_ANCHOR_CENTERS) {
        axis->step = m > 1 ? n - 1 : 0;
        axis->den = ff_max(m - 1, 1);
    } else {
        axis->step = anchor == FF_ANCHOR_EDGES ? 2 * n : n;
        axis->den = anchor == FF_ANCHOR_EDGES ? 2 * m : m;
        axis->start = anchor == FF_ANCHOR_FIRST ? 0 : n - m;
    }
    axis->scale = (double)axis->step / (double)axis->den;
    axis->shift = (double)axis->start / (double)axis->den;
}

/* An equivalent shift that keeps every tap's index small. */
static double reduce_shift(const ff_resize_axis *axis, double shift) {
    if (ff_bound_repeats(axis->bound))
        return fmod(shift, (double)ff_bound_period(axis->bound, axis->n));
    const double radius = FF_MAX_TAPS * (axis->antialias ? axis->scale : 1);
    const double length = axis->scale * (double)(axis->m - 1);
    return fmax(-length - radius, fmin(shift, (double)axis->n + radius));
}

ff_resize_axis ff_resize_axis_of(const ff_resize_step *step, int d) {
    const ff_resizing *resizing = step->resizing;
    const int back = resizing->ndim + 1 - d;
    ff_resize_axis axis = {.n = ff_size(step->transposes ? step->out : step->in, back),
                           .m = ff_size(step->transposes ? step->in : step->out, back),
                           .scale = resizing->scale[d],
                           .order = resizing->order[d],
                           .bound = resizing->bound[d],
                           .in_stride = ff_stride(step->in, back),
                           .out_stride = ff_stride(step->out, back)};
    if (resizing->anchor[d] != FF_ANCHOR_NONE) anchor_at(&axis, resizing->anchor[d]);
    axis.antialias = resizing->antialias[d] && axis.scale > 1;
    if (!axis.den) axis.shift = reduce_shift(&axis, resizing->shift[d]);
    return axis;
}

bool ff_resize_copies(const ff_resize_step *step) {
    bool copies = !step->transposes;
    for (int d = 0; copies && d < step->resizing->ndim; d++)
        copies = step->resizing->order[d] == 0 && !ff_bound_negates(step->resizing->bound[d]) &&
                 !ff_resize_axis_of(step, d).antialias;
    return copies;
}
