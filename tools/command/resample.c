#include "resample.h"

#include "holes.h"
#include "report.h"

static struct array affine_array(const matrix *map, struct format image) {
    int ndim = image.ndim;
    struct array affine =
        array_make((struct format){image.device, 1, true}, (int64_t[]){ndim}, ndim + 1);
    for (int row = 0; row < ndim; row++)
        for (int column = 0; column <= ndim; column++)
            array_set(&affine, row + ndim * column, map->m[row][column < ndim ? column : 3]);
    array_send(&affine);
    return affine;
}

/* There is nothing to interpolate along an axis of one voxel. */
static int order_along(const struct array *in, int axis, int order) {
    return in->shape[axis] > 1 ? order : 0;
}

/* From the device side of `in` to the host side of `out`. */
static void pull(const struct resampler *resampler, struct array *out, struct array *in, int order,
                 ff_bound bound) {
    SCOPED_ARRAY struct array affine = affine_array(&resampler->map, in->format);
    DLTensor target = array_tensor(out), field = array_tensor(in), map = array_tensor(&affine);
    DLTensor displacement;
    ff_coords at = ff_coords_affine(&map);
    if (resampler->displacement) {
        displacement = array_tensor(resampler->displacement);
        at.displacement = &displacement;
    }
    ff_sampling sampling = ff_sampling_make(order, bound);
    sampling.extrapolate = FF_EXTRAPOLATE_EDGES;
    for (int d = 0; d < in->format.ndim; d++) sampling.order[d] = order_along(in, d, order);
    require(ff_pull(resampler->engine->ctx, &target, &field, &at, &sampling));
    array_fetch(out);
}

static void prefilter(const struct resampler *resampler, struct array *in) {
    ff_prefilter filter = ff_prefilter_make(in->format.ndim, resampler->order, resampler->bound);
    for (int d = 0; d < in->format.ndim; d++)
        filter.order[d] = order_along(in, d, resampler->order);
    DLTensor field = array_tensor(in);
    require(ff_spline_coeff(resampler->engine->ctx, &field, &field, &filter));
}

/* The library's `edges` includes n - 1/2. Order 0 rounds halves up, so pulling ones with a zero
 * boundary draws the half-open range exactly. Zero strides make one stored value do for all. */
static void find_outside(struct resampler *resampler, struct array *scratch,
                         const struct array *in) {
    SCOPED_ARRAY struct array ones = array_make(in->format, (int64_t[]){1, 1, 1}, 1);
    array_set(&ones, 0, 1);
    array_send(&ones);
    for (int d = 0; d < in->format.ndim; d++) {
        ones.shape[d] = in->shape[d];
        ones.strides[d] = 0;
    }
    pull(resampler, scratch, &ones, 0, FF_BOUND_ZERO);
    bool *is_outside = allocate_zeros((size_t)scratch->count, sizeof(bool));
    for (int64_t i = 0; i < scratch->count; i++) is_outside[i] = array_get(scratch, i) == 0;
    resampler->is_outside = is_outside;
    resampler->reaches_input = memchr(is_outside, false, (size_t)scratch->count) != NULL;
}

/* A hole claims the points less than one voxel from it, as it would under linear interpolation. */
static void restore_holes(const struct resampler *resampler, struct array *out,
                          struct array *scratch, const struct holes *holes, enum hole kind) {
    for (int64_t i = 0; i < scratch->count; i++) array_set(scratch, i, holes->kind[i] == kind);
    array_send(scratch);
    SCOPED_ARRAY struct array weight = array_make(out->format, out->shape, 1);
    pull(resampler, &weight, scratch, 1, resampler->bound);
    for (int64_t i = 0; i < out->count; i++)
        if (array_get(&weight, i) != 0) array_set(out, i, array_get(out, i) + hole_value(kind));
}

void resample(struct resampler *resampler, struct array *out, struct array *in) {
    if (!resampler->is_outside) find_outside(resampler, out, in);

    SCOPED(holes_free) struct holes holes = {0};
    if (resampler->order > 0) holes = holes_bridge(in);
    array_send(in);
    if (resampler->order > 1) prefilter(resampler, in);
    pull(resampler, out, in, resampler->order, resampler->bound);

    for (enum hole kind = HOLE_NAN; kind < HOLE_KINDS; kind++)
        if (holes.has[kind]) restore_holes(resampler, out, in, &holes, kind);
    for (int64_t i = 0; i < out->count; i++)
        if (resampler->is_outside[i]) array_set(out, i, resampler->outside_value);
}

void resampler_free(struct resampler *resampler) {
    free(resampler->is_outside);
}
