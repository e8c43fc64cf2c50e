/* pushpull: checks of the shapes and types of one step. */
#include "kernels/common/bound.h"
#include "lib/core/options.h"
#include "plan.h"

static ff_status wrong_shape(const ff_array *array, const char *expected, int64_t number) {
    return FF_FAIL(FF_ERROR_SHAPE, "%s: shape is %s, expected %s %" PRId64, array->name,
                   ff_shape_of(array).text, expected, number);
}

static ff_status mismatch(const ff_array *array, const ff_array *other, const char *what) {
    return FF_FAIL(FF_ERROR_SHAPE, "%s: shape is %s, whose %s those of %s, %s", array->name,
                   ff_shape_of(array).text, what, other->name, ff_shape_of(other).text);
}

static ff_status find_ndim(const ff_array *coords, const ff_array *affine, int *ndim) {
    const int64_t components = coords->tensor ? ff_size(coords, 1) : ff_size(affine, 1) - 1;
    if (coords->tensor && (coords->rank < 1 || components < 1 || components > FF_MAX_DIM))
        return wrong_shape(coords, "a last axis of 1 to", FF_MAX_DIM);
    if (components < 1 || components > FF_MAX_DIM)
        return wrong_shape(affine, "a last axis of 2 to", FF_MAX_DIM + 1);
    *ndim = (int)components;
    const int64_t rows = ff_size(affine, 2);
    if (affine->tensor && (affine->rank < 2 || ff_size(affine, 1) != *ndim + 1 ||
                           (rows != *ndim && rows != *ndim + 1)))
        return wrong_shape(affine, "(*batch, D or D + 1, D + 1) with D =", *ndim);
    return FF_OK;
}

static ff_status check_field(const ff_pushpull_step *step, int ndim) {
    const ff_array *field = step->array[FF_FIELD];
    if (field->rank < ndim + 1)
        return wrong_shape(field, "(*batch, *spatial, channel) with spatial axes numbering", ndim);
    for (int d = 0; d < ndim; d++) {
        if (ff_size(field, ndim + 1 - d) == 0)
            return wrong_shape(field, "no spatial axis of length", 0);
        FF_TRY(ff_check_spline("sampling", d, step->sampling->order[d], step->sampling->bound[d]));
    }
    if (!step->array[FF_VALUES]->tensor && ff_size(field, 1) != 1)
        return wrong_shape(field, "a channel axis of", 1);
    return FF_OK;
}

/* The axes of `values` after its points: the channel, then any derivative. */
static int values_trailing_rank(const ff_pushpull_step *step) {
    return ff_op_values_derivative(step->op) > 0 ? 2 : 1;
}

static ff_status check_values(const ff_pushpull_step *step, int ndim) {
    const ff_array *values = step->array[FF_VALUES], *field = step->array[FF_FIELD];
    if (!values->tensor) return FF_OK;
    const int tail = values_trailing_rank(step);
    const int terms = ff_term_count(ndim, ff_op_values_derivative(step->op));
    if (tail == 2 && ff_size(values, 1) != terms)
        return wrong_shape(values, "(*batch, *points, channel, T) with T =", terms);
    const bool has_channels = values->rank >= tail && ff_size(values, tail) == ff_size(field, 1);
    if (tail == 2 && !has_channels)
        return wrong_shape(values, "(*batch, *points, C, derivative) with C =", ff_size(field, 1));
    if (!has_channels) return mismatch(values, field, "channels are not");
    if (step->op == FF_OP_PULL && !step->is_backward)
        return ff_check_resampled_types(values, field, false);
    return ff_check_same_type(values, field);
}

static ff_status check_labels(const ff_pushpull_step *step, int ndim) {
    const ff_array *labels = step->array[FF_FIELD];
    if (!ff_is_integer(labels->type))
        return FF_FAIL(FF_ERROR_DTYPE, "%s: type is %s, expected integers", labels->name,
                       ff_type_name(labels->type));
    for (int d = 0; d < ndim; d++) {
        const int order = step->sampling->order[d], bound = step->sampling->bound[d];
        if (order > 1)
            return FF_FAIL(FF_ERROR_ARGUMENT,
                           "sampling.order[%d] is %d, expected 0 or 1 for labels", d, order);
        if (ff_bound_negates(bound))
            return FF_FAIL(FF_ERROR_ARGUMENT, "sampling.bound[%d] is %s, which would negate labels",
                           d, ff_bound_name(bound));
    }
    return FF_OK;
}

static void find_ranks(const ff_pushpull_step *step, ff_pushpull_layout *layout) {
    const ff_array *const *array = step->array;
    const int tail = values_trailing_rank(step);
    const int leading = (int)ff_max(array[FF_VALUES]->rank - tail, array[FF_COORDS]->rank - 1);
    const int known =
        (int)ff_max(array[FF_FIELD]->rank - layout->ndim - 1, array[FF_AFFINE]->rank - 2);
    layout->point_rank = step->at->grid ? (int)ff_max(leading - known, 0) : layout->ndim;
    layout->batch_rank = (int)ff_max(known, leading - layout->point_rank);
    layout->core_rank[FF_FIELD] = layout->ndim + 1;
    layout->core_rank[FF_VALUES] = layout->point_rank + tail;
    layout->core_rank[FF_COORDS] = layout->core_rank[FF_D_COORDS] = layout->point_rank + 1;
    layout->core_rank[FF_AFFINE] = layout->core_rank[FF_D_AFFINE] = 2;
}

int64_t ff_pushpull_point_size(const ff_pushpull_step *step, const ff_pushpull_layout *layout,
                               int back) {
    if (step->array[FF_COORDS]->tensor && !step->at->coarse_order)
        return ff_size(step->array[FF_COORDS], back + 1);
    if (step->array[FF_VALUES]->tensor)
        return ff_size(step->array[FF_VALUES], back + values_trailing_rank(step));
    return step->at->points_shape[layout->ndim - back];
}

static ff_status check_points(const ff_pushpull_step *step, const ff_pushpull_layout *layout) {
    const ff_array *values = step->array[FF_VALUES], *coords = step->array[FF_COORDS];
    for (int role = FF_VALUES; role <= FF_COORDS; role++)
        if (step->array[role]->tensor && step->array[role]->rank < layout->core_rank[role])
            return wrong_shape(step->array[role], "point axes numbering", layout->point_rank);
    for (int back = 1; back <= layout->point_rank; back++) {
        const int64_t size = ff_pushpull_point_size(step, layout, back);
        if (size < 0)
            return FF_FAIL(FF_ERROR_SHAPE,
                           "at.points_shape[%d] is %" PRId64 ": counting with an affine alone or a "
                           "coarse displacement needs the shape of the points",
                           layout->ndim - back, size);
        if (values->tensor && ff_size(values, back + values_trailing_rank(step)) != size)
            return mismatch(values, coords, "points are not");
    }
    return FF_OK;
}

/* The array that sets the broadcast size of a batch axis. */
static int batch_size_role(const ff_pushpull_step *step, const ff_pushpull_layout *layout,
                           int back) {
    int role = FF_FIELD;
    while (role < FF_AFFINE && ff_size(step->array[role], layout->core_rank[role] + back) == 1)
        role++;
    return role;
}

int64_t ff_pushpull_batch_size(const ff_pushpull_step *step, const ff_pushpull_layout *layout,
                               int back) {
    const int role = batch_size_role(step, layout, back);
    return ff_size(step->array[role], layout->core_rank[role] + back);
}

static ff_status check_batch(const ff_pushpull_step *step, const ff_pushpull_layout *layout) {
    const bool values_is_result = step->array[FF_VALUES]->is_output && !step->is_backward;
    for (int back = 1; back <= layout->batch_rank; back++) {
        const int64_t expected = ff_pushpull_batch_size(step, layout, back);
        for (int role = FF_FIELD; role <= FF_AFFINE; role++) {
            const int64_t size = ff_size(step->array[role], layout->core_rank[role] + back);
            if (size != expected && (size != 1 || (role == FF_VALUES && values_is_result)))
                return mismatch(step->array[role], step->array[batch_size_role(step, layout, back)],
                                size == 1 ? "batch axes do not hold all"
                                          : "batch axes do not broadcast with");
        }
    }
    return FF_OK;
}

/* Broadcasting can make far more points than any one tensor has elements. */
static ff_status check_total(const ff_pushpull_step *step, const ff_pushpull_layout *layout) {
    double total = 1;
    for (int back = 1; back <= layout->batch_rank; back++)
        total *= (double)ff_max(ff_pushpull_batch_size(step, layout, back), 1);
    for (int back = 1; back <= layout->point_rank; back++)
        total *= (double)ff_max(ff_pushpull_point_size(step, layout, back), 1);
    if (total <= (double)FF_MAX_ELEMENTS) return FF_OK;
    return FF_FAIL(FF_ERROR_SHAPE, "at: %.3g points are past the limit of 2^48", total);
}

ff_status ff_pushpull_check(const ff_pushpull_step *step, ff_pushpull_layout *layout) {
    FF_TRY(find_ndim(step->array[FF_COORDS], step->array[FF_AFFINE], &layout->ndim));
    FF_TRY(check_field(step, layout->ndim));
    if (step->op == FF_OP_LABELS) FF_TRY(check_labels(step, layout->ndim));
    FF_TRY(check_values(step, layout->ndim));
    find_ranks(step, layout);
    FF_TRY(check_points(step, layout));
    FF_TRY(check_batch(step, layout));
    return check_total(step, layout);
}
