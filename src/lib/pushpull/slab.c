#include "slab.h"

/* Lists the point axes as `values` has them in memory, the outermost first. */
static void sort_axes(const ff_pushpull_step *step, const ff_pushpull_layout *layout, int *order) {
    for (int d = 0; d < layout->ndim; d++) {
        int place = d;
        for (; place > 0 && ff_abs(ff_values_stride(step, layout, order[place - 1])) <
                                ff_abs(ff_values_stride(step, layout, d));
             place--)
            order[place] = order[place - 1];
        order[place] = d;
    }
}

/* Cuts the outermost axis whose single plane fits, or else the longest, into even slabs. */
static void choose_thickness(ff_dense_slab *s, const int *order, double total_bytes,
                             double max_bytes) {
    s->axis = order[0];
    for (int i = 1; i < s->ndim && total_bytes > max_bytes * (double)s->points[s->axis]; i++)
        if (s->points[order[i]] > s->points[s->axis]) s->axis = order[i];
    const int64_t length = ff_max(s->points[s->axis], 1);
    const double fitting =
        total_bytes > max_bytes ? max_bytes / total_bytes * (double)length : (double)length;
    s->thickness = ff_ceil_div(length, ff_ceil_div(length, ff_max((int64_t)fitting, 1)));
    s->count = ff_ceil_div(length, s->thickness);
}

/* A resize is quickest to an interleaved slab, but has to interleave planar controls as it reads
 * them. That costs more than it saves once there is a control for every few points. */
static bool should_be_planar(const ff_dense_slab *s, const ff_array *controls) {
    enum { POINTS_PER_CONTROL = 16 };
    const int64_t apart = ff_abs(ff_stride(controls, 1));
    double density = 1;
    for (int d = 0; d < s->ndim; d++) {
        const int64_t count = ff_size(controls, s->ndim + 1 - d);
        if (count > 1 && ff_abs(ff_stride(controls, s->ndim + 1 - d)) >= apart) return false;
        density *= (double)count / (double)ff_max(s->points[d], 1);
    }
    return density * POINTS_PER_CONTROL >= 1;
}

void ff_slab_plan(ff_dense_slab *s, const ff_pushpull_step *step, const ff_pushpull_layout *layout,
                  int64_t max_bytes) {
    const ff_array *controls = step->array[FF_COORDS];
    const int ndim = s->ndim = layout->ndim, batch_rank = controls->rank - ndim - 1;
    int order[FF_MAX_DIM] = {0};
    sort_axes(step, layout, order);
    double total_bytes = controls->bits / 8.0 * ndim;
    for (int a = 0; a < batch_rank; a++)
        total_bytes *= (double)(s->shape[a] = controls->tensor->shape[a]);
    for (int d = 0; d < ndim; d++)
        total_bytes *= (double)(s->points[d] = ff_pushpull_point_size(step, layout, ndim - d));
    choose_thickness(s, order, total_bytes, (double)max_bytes);

    const int components = controls->rank - 1;
    const bool planar = should_be_planar(s, controls);
    int64_t elements = planar ? 1 : ndim;
    for (int i = components - 1; i >= 0; i--) {
        const int d = i < batch_rank ? -1 : order[i - batch_rank], a = d < 0 ? i : batch_rank + d;
        if (d >= 0) s->shape[a] = d == s->axis ? s->thickness : ff_max(s->points[d], 1);
        s->strides[a] = elements;
        elements *= ff_max(s->shape[a], 1);
    }
    s->shape[components] = ndim;
    s->strides[components] = planar ? elements : 1;
    s->elements = planar ? ndim * elements : elements;
}

ff_status ff_slab_reserve(ff_dense_slab *s, const ff_call *call, const ff_pushpull_step *step,
                          size_t skipped_bytes) {
    const ff_array *controls = step->array[FF_COORDS];
    const int copies = step->array[FF_D_COORDS]->tensor ? 2 : 1;
    const int64_t bytes = s->elements * (controls->bits / 8);
    void *memory = NULL;
    FF_TRY(call->backend->reserve_scratch(call->ctx, skipped_bytes + (size_t)(copies * bytes),
                                          &memory));
    for (int i = 0; i < copies; i++) {
        s->tensor[i] = ff_tensor_make((char *)memory + skipped_bytes + i * bytes,
                                      controls->tensor->dtype, controls->rank, s->shape);
        s->tensor[i].strides = s->strides;
        s->tensor[i].device = controls->device;
        FF_TRY(ff_array_from(i ? &s->d_dense : &s->dense, &s->tensor[i], controls->name, FF_INPUT));
    }
    s->d_dense.is_output = copies == 2;
    return FF_OK;
}
