#include "resample.h"

#include "nonfinite.h"
#include "report.h"

struct array affine_array(const matrix *map, struct format image) {
    int ndim = image.ndim;
    struct array affine = array_make((struct format){image.device, 1, voxel_type_real(true)},
                                     (int64_t[]){ndim}, ndim + 1);
    for (int row = 0; row < ndim; row++)
        for (int column = 0; column <= ndim; column++)
            array_set(&affine, row + ndim * column, map->m[row][column < ndim ? column : 3]);
    array_upload(&affine);
    return affine;
}

/* Order 0 along an axis of one voxel, or one that a resize does not scale. */
static int order_along(const struct resampler *resampler, const struct array *in, int axis,
                       int order) {
    bool is_unchanged = resampler->resizes && resampler->map.m[axis][axis] == 1;
    return in->shape[axis] > 1 && !is_unchanged ? order : 0;
}

static bool antialiases(const struct resampler *resampler, const struct array *in, int axis) {
    return resampler->resizes && resampler->map.m[axis][axis] > 1 &&
           order_along(resampler, in, axis, resampler->order) > 0;
}

static void pull(const struct resampler *resampler, struct array *out, struct array *in, int order,
                 double fill) {
    SCOPED_ARRAY struct array affine = affine_array(&resampler->map, in->format);
    DLTensor target = array_tensor(out), field = array_tensor(in), map = array_tensor(&affine);
    DLTensor displacement;
    ff_coords at = ff_coords_affine(&map);
    if (resampler->displacement) {
        displacement = array_tensor(resampler->displacement);
        at.displacement = &displacement;
    }
    ff_sampling sampling = ff_sampling_make(order, resampler->bound);
    sampling.extrapolate = FF_EXTRAPOLATE_VOXELS;
    sampling.fill = fill;
    for (int d = 0; d < in->format.ndim; d++)
        sampling.order[d] = order_along(resampler, in, d, order);
    require((resampler->labels ? ff_pull_labels : ff_pull)(resampler->backend->ctx, &target, &field,
                                                           &at, &sampling));
}

/* FF_ANCHOR_EDGES is used where it gives the same map as the scale and shift, since it breaks ties
 * exactly. */
static ff_anchor anchor_along(const struct resampler *resampler, const struct array *out,
                              const struct array *in, int axis) {
    double scale = (double)in->shape[axis] / (double)out->shape[axis];
    return resampler->map.m[axis][axis] == scale ? FF_ANCHOR_EDGES : FF_ANCHOR_NONE;
}

static void resize_labels(const struct resampler *resampler, struct array *out, struct array *in) {
    ff_resize_labels_options resizing = ff_resize_labels_options_make(in->format.ndim);
    for (int d = 0; d < in->format.ndim; d++) {
        /* An output voxel covers at most the whole axis. */
        resizing.scale[d] = fmin(resampler->map.m[d][d], (double)in->shape[d]);
        resizing.shift[d] = resampler->map.m[d][3];
        resizing.anchor[d] = anchor_along(resampler, out, in, d);
    }
    require(ff_resize_labels(resampler->backend->ctx, TENSOR(out), TENSOR(in), &resizing));
}

static void resize(const struct resampler *resampler, struct array *out, struct array *in,
                   int order) {
    ff_resizing resizing = ff_resizing_make(in->format.ndim, order, resampler->bound);
    for (int d = 0; d < in->format.ndim; d++) {
        resizing.order[d] = order_along(resampler, in, d, order);
        resizing.antialias[d] = antialiases(resampler, in, d);
        resizing.scale[d] = resampler->map.m[d][d];
        resizing.shift[d] = resampler->map.m[d][3];
        resizing.anchor[d] = anchor_along(resampler, out, in, d);
    }
    DLTensor target = array_tensor(out), field = array_tensor(in);
    require(ff_resize(resampler->backend->ctx, &target, &field, &resizing));
}

/* Reads the device buffer of `in`, and writes the host buffer of `out`. */
static void sample(const struct resampler *resampler, struct array *out, struct array *in,
                   int order, double fill) {
    if (!resampler->resizes)
        pull(resampler, out, in, order, fill);
    else if (resampler->labels && order > 0)
        resize_labels(resampler, out, in);
    else
        resize(resampler, out, in, order);
    array_download(out);
}

static void prefilter(const struct resampler *resampler, struct array *in) {
    ff_prefilter filter = ff_prefilter_make(in->format.ndim, resampler->order, resampler->bound);
    for (int d = 0; d < in->format.ndim; d++)
        filter.order[d] =
            antialiases(resampler, in, d) ? 0 : order_along(resampler, in, d, resampler->order);
    DLTensor field = array_tensor(in);
    require(ff_spline_coeff(resampler->backend->ctx, &field, &field, &filter));
}

/* An output voxel is not finite if linear interpolation would give weight to such an input
 * voxel. */
static void restore_nonfinite(const struct resampler *resampler, struct array *out,
                              struct array *scratch, const struct nonfinite *nonfinite,
                              enum nonfinite_kind kind) {
    for (int64_t i = 0; i < scratch->count; i++) array_set(scratch, i, nonfinite->kind[i] == kind);
    array_upload(scratch);
    SCOPED_ARRAY struct array weight = array_make(out->format, out->shape, 1);
    sample(resampler, &weight, scratch, 1, 0);
    for (int64_t i = 0; i < out->count; i++)
        if (array_get(&weight, i) != 0)
            array_set(out, i, array_get(out, i) + nonfinite_value(kind));
}

void resample(const struct resampler *resampler, struct array *out, struct array *in) {
    SCOPED(nonfinite_free) struct nonfinite nonfinite = {0};
    if (resampler->order > 1) nonfinite = nonfinite_fill(in);
    array_upload(in);
    if (resampler->order > 1) prefilter(resampler, in);
    sample(resampler, out, in, resampler->order, resampler->outside_value);

    for (enum nonfinite_kind kind = NONFINITE_NAN; kind < NONFINITE_KINDS; kind++)
        if (nonfinite.has[kind]) restore_nonfinite(resampler, out, in, &nonfinite, kind);
}
