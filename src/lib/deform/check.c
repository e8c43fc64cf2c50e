/* deform: checks of the arguments. */
#include "lib/core/checks.h"
#include "lib/core/options.h"
#include "request.h"

static ff_status read_options(ff_deforming *copy, const ff_deforming *deforming) {
    FF_TRY(FF_COPY_OPTIONS(copy, deforming, tolerance));
    FF_TRY(ff_check_ndim("deforming.ndim", copy->ndim));
    for (int d = 0; d < copy->ndim; d++)
        FF_TRY(ff_check_flow_bound("deforming", d, copy->bound[d]));
    FF_TRY(ff_check_range("deforming.steps", copy->steps, FF_MAX_EXP_STEPS));
    FF_TRY(ff_check_range("deforming.max_iterations", copy->max_iterations, INT32_MAX));
    return ff_check_tolerance("deforming.tolerance", copy->tolerance);
}

static ff_status check_field(const ff_deform_request *r, int role) {
    const ff_array *array = &r->array[role], *u = &r->array[FF_U];
    const int ndim = r->options.ndim;
    const bool is_scalar = (role == FF_OUT && r->operation == FF_DEFORM_JACOBIAN) ||
                           (role == FF_D_OUT && r->operation == FF_DEFORM_JACOBIAN_BACKWARD);
    const int channels = is_scalar ? 1 : ndim;
    if (!array->tensor) return FF_OK;
    FF_TRY(ff_check_spatial(array, ndim));
    if (ff_size(array, 1) != channels)
        return FF_FAIL(FF_ERROR_SHAPE, "%s: shape is %s, expected a last axis of %d", array->name,
                       ff_shape_of(array).text, channels);
    FF_TRY(ff_check_same_grid(array, u, ndim));
    return ff_check_same_type(array, u);
}

static ff_status check_history(const ff_deform_request *r) {
    const ff_array *history = &r->array[FF_HISTORY];
    const int steps = r->options.steps, least = history->is_output || steps == 0 ? 0 : steps - 1;
    const int64_t count = ff_size(history, history->rank);
    if (history->rank < r->options.ndim + 2 || count < least || count > steps)
        return FF_FAIL(FF_ERROR_SHAPE,
                       "history: shape is %s, expected a first axis of %d to %d squarings, before "
                       "those of a field",
                       ff_shape_of(history).text, least, steps);
    return FF_OK;
}

/* Leaves the array with the shape and strides of one squaring, and the addresses of them all. */
static void drop_first_axis(ff_deform_request *r) {
    ff_array *history = &r->array[FF_HISTORY];
    r->squarings = ff_size(history, history->rank);
    r->squaring_stride = ff_stride(history, history->rank);
    r->squaring = *history->tensor;
    r->squaring.shape++;
    if (r->squaring.strides) r->squaring.strides++;
    history->tensor = &r->squaring;
    history->rank = --r->squaring.ndim;
}

ff_status ff_deform_check(ff_deform_request *r, const ff_deforming *deforming, DLDevice *device) {
    ff_array *array = r->array;
    FF_TRY(read_options(&r->options, deforming));
    for (int a = FF_U; a < FF_DEFORM_ROLES; a++) FF_TRY(check_field(r, a));
    if (array[FF_HISTORY].tensor) {
        FF_TRY(check_history(r));
        drop_first_axis(r);
    }
    for (int a = FF_HISTORY; a >= FF_OUT; a--)
        if (array[a].is_output) array[FF_FIRST] = array[a];
    FF_TRY(ff_check_alike(&array[FF_D_U], &array[FF_FIRST]));
    for (int a = FF_U; array[FF_FIRST].tensor && a < FF_DEFORM_ROLES; a++)
        FF_TRY(ff_check_broadcast(&array[a], &array[FF_FIRST], 2));
    return ff_check_placement(array + FF_U, FF_DEFORM_ROLES - FF_U, device);
}
