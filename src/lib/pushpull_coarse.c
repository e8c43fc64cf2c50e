/* The points are cut into slabs that fit in cache. For each in turn, the spline is evaluated into a
 * dense displacement, the steps run on that, and its gradient goes back to the control points. So
 * the kernels need nothing new, the spline costs a separable resize, and its gradient no atomics.
 */
#include "pushpull_coarse.h"

#include "clear.h"
#include "resize_plan.h"

/* The dense displacement of one slab, and its gradient. */
typedef struct {
    int ndim, axis;
    int64_t points[FF_MAX_DIM], thickness;
    int64_t shape[FF_MAX_RANK], strides[FF_MAX_RANK];
    DLTensor tensor[2];
    ff_array dense, d_dense;
} slab;

/* The spline from the control points to a slab, or its transpose. It is a resize if B is known to
 * scale each axis, and otherwise a pull. */
typedef struct {
    bool is_used, is_separable;
    double shift; /* along the slab's axis, at its first point */
    ff_resizing resizing;
    ff_resize_step resize_step;
    ff_resize_plan resize;
    ff_coords at;
    ff_sampling sampling;
    ff_pushpull_step pull_step;
    ff_pushpull_plan pull;
} spline;

/* One of the call's steps, on a slab. */
typedef struct {
    ff_pushpull_step step;
    ff_array values;
    int64_t values_step; /* in bytes, along the slab's axis */
    ff_pushpull_plan plan;
} part;

static const ff_array absent;

static void release_spline(spline *s) {
    ff_resize_plan_release(&s->resize);
    ff_pushpull_plan_release(&s->pull);
}

static void release_parts(part (*parts)[2]) {
    for (int i = 0; i < 2; i++) ff_pushpull_plan_release(&(*parts)[i].plan);
}

static ff_status check_controls(const ff_array *controls, const ff_array *affine, int ndim) {
    for (int d = 0; d < ndim; d++)
        if (ff_size(controls, d + 2) == 0)
            return FF_FAIL(FF_ERROR_SHAPE, "%s: shape is %s, expected control points on every axis",
                           controls->name, ff_shape_of(controls).text);
    const int64_t rows = ff_size(affine, 2);
    if (!affine->tensor ||
        (affine->rank == 2 && ff_size(affine, 1) == ndim + 1 && (rows == ndim || rows == ndim + 1)))
        return FF_OK;
    return FF_FAIL(FF_ERROR_SHAPE, "%s: shape is %s, expected (D or D + 1, D + 1) with D = %d",
                   affine->name, ff_shape_of(affine).text, ndim);
}

static int64_t values_stride(const ff_pushpull_step *step, const ff_pushpull_layout *layout,
                             int d) {
    return ff_stride(step->array[FF_VALUES], layout->core_rank[FF_VALUES] - d);
}

/* Lists the point axes as `values` has them in memory, the outermost first. */
static void sort_axes(const ff_pushpull_step *step, const ff_pushpull_layout *layout, int *order) {
    for (int d = 0; d < layout->ndim; d++) {
        int place = d;
        for (; place > 0 && ff_abs(values_stride(step, layout, order[place - 1])) <
                                ff_abs(values_stride(step, layout, d));
             place--)
            order[place] = order[place - 1];
        order[place] = d;
    }
}

/* Cuts the outermost axis whose single plane fits, or else the longest, into even slabs. */
static void choose_cut(slab *s, const int *order, double total_bytes, double room) {
    s->axis = order[0];
    for (int i = 1; i < s->ndim && total_bytes > room * (double)s->points[s->axis]; i++)
        if (s->points[order[i]] > s->points[s->axis]) s->axis = order[i];
    const int64_t length = ff_max(s->points[s->axis], 1);
    const double fitting =
        total_bytes > room ? room / total_bytes * (double)length : (double)length;
    s->thickness = ff_ceil_div(length, ff_ceil_div(length, ff_max((int64_t)fitting, 1)));
}

static ff_status make_slab(slab *s, const ff_call *call, const ff_pushpull_step *step,
                           const ff_pushpull_layout *layout) {
    const ff_array *controls = step->array[FF_COORDS];
    const int ndim = s->ndim = layout->ndim, batch_rank = controls->rank - ndim - 1;
    const int copies = step->array[FF_D_COORDS]->tensor ? 2 : 1, bytes = controls->bits / 8;
    int order[FF_MAX_DIM] = {0};
    sort_axes(step, layout, order);
    double total_bytes = (double)bytes * ndim;
    for (int a = 0; a < batch_rank; a++)
        total_bytes *= (double)(s->shape[a] = controls->tensor->shape[a]);
    for (int d = 0; d < ndim; d++)
        total_bytes *= (double)(s->points[d] = ff_pushpull_point_size(step, layout, ndim - d));
    choose_cut(s, order, total_bytes, (double)call->backend->cached_bytes);

    int64_t elements = s->shape[controls->rank - 1] = ndim;
    s->strides[controls->rank - 1] = 1;
    for (int i = controls->rank - 2; i >= 0; i--) {
        const int d = i < batch_rank ? -1 : order[i - batch_rank], a = d < 0 ? i : batch_rank + d;
        if (d >= 0) s->shape[a] = d == s->axis ? s->thickness : ff_max(s->points[d], 1);
        s->strides[a] = elements;
        elements *= ff_max(s->shape[a], 1);
    }
    void *memory = NULL;
    FF_TRY(call->backend->reserve_scratch(call->ctx, (size_t)(copies * elements * bytes), &memory));
    for (int i = 0; i < copies; i++) {
        s->tensor[i] = ff_tensor_make((char *)memory + i * elements * bytes,
                                      controls->tensor->dtype, controls->rank, s->shape);
        s->tensor[i].strides = s->strides;
        s->tensor[i].device = controls->device;
        FF_TRY(ff_array_from(i ? &s->d_dense : &s->dense, &s->tensor[i], controls->name, FF_INPUT));
    }
    s->d_dense.is_output = copies == 2;
    return FF_OK;
}

static double entry_of(const ff_array *affine, int row, int column) {
    const int64_t offset = row * ff_stride(affine, 2) + column * ff_stride(affine, 1);
    return affine->bits == 32 ? ((const float *)affine->data)[offset]
                              : ((const double *)affine->data)[offset];
}

/* Only an affine on the host can be looked at. A resize takes no huge scale or shift. */
static bool find_scales(ff_resizing *r, const slab *s, const ff_array *controls,
                        const ff_array *affine) {
    bool found = !affine->tensor || affine->device.device_type == kDLCPU;
    for (int d = 0; found && d < s->ndim; d++) {
        const double ratio =
            (double)ff_size(controls, s->ndim + 1 - d) / (double)ff_max(s->points[d], 1);
        r->anchor[d] = FF_ANCHOR_NONE;
        r->scale[d] = affine->tensor ? entry_of(affine, d, d) : ratio;
        r->shift[d] = affine->tensor ? entry_of(affine, d, s->ndim) : (ratio - 1) / 2;
        if (!affine->tensor) continue;
        found = r->scale[d] >= 0 &&
                r->scale[d] * (double)(2 * s->points[d]) + fabs(r->shift[d]) < 0x1p40;
        for (int e = 0; e < s->ndim; e++) found &= e == d || entry_of(affine, d, e) == 0;
    }
    return found;
}

/* With `transposes`, the two arrays are gradients. */
static ff_status prepare_spline(spline *sp, const ff_call *call, const slab *s, int order,
                                const ff_array *controls, const ff_array *affine, bool transposes) {
    const ff_array *dense = transposes ? &s->d_dense : &s->dense;
    sp->is_used = true;
    sp->resizing = ff_resizing_make(s->ndim, order, FF_BOUND_REPLICATE);
    sp->is_separable = find_scales(&sp->resizing, s, controls, affine);
    sp->shift = sp->resizing.shift[s->axis];
    sp->resize_step = (ff_resize_step){transposes ? controls : dense, transposes ? dense : controls,
                                       &sp->resizing, transposes};
    if (sp->is_separable) return ff_resize_prepare(&sp->resize, call, &sp->resize_step);

    sp->at = ff_coords_affine(affine->tensor);
    sp->sampling = ff_sampling_make(order, FF_BOUND_REPLICATE);
    sp->pull_step = (ff_pushpull_step){transposes ? FF_OP_PUSH : FF_OP_PULL,
                                       {controls, dense, &absent, affine, &absent, &absent},
                                       &sp->at,
                                       &sp->sampling,
                                       false};
    FF_TRY(ff_pushpull_prepare(&sp->pull, call, &sp->pull_step));
    return ff_pushpull_cut(&sp->pull, call, s->axis, s->points[s->axis], s->thickness);
}

/* A last slab that is thinner is evaluated whole all the same. */
static ff_status run_spline(spline *sp, const ff_call *call, const slab *s, int64_t first) {
    if (sp->is_separable) {
        sp->resizing.shift[s->axis] = sp->shift + sp->resizing.scale[s->axis] * (double)first;
        sp->resizing.mode = first > 0 && sp->resize_step.transposes ? FF_MODE_ADD : FF_MODE_SET;
        return ff_resize_run(&sp->resize, call);
    }
    sp->pull.continues = first > 0;
    FF_TRY(ff_pushpull_cut(&sp->pull, call, s->axis, first, s->thickness));
    return ff_pushpull_run(&sp->pull, call);
}

static int64_t points_from(const slab *s, int64_t first) {
    return ff_min(s->thickness, s->points[s->axis] - first);
}

static ff_status prepare_part(part *p, const ff_call *call, const slab *s,
                              const ff_pushpull_step *step) {
    ff_pushpull_layout layout;
    FF_TRY(ff_pushpull_check(step, &layout));
    p->values = *step->array[FF_VALUES];
    p->values_step = values_stride(step, &layout, s->axis) * (p->values.bits / 8);
    p->step = *step;
    p->step.array[FF_VALUES] = &p->values;
    p->step.array[FF_COORDS] = &s->dense;
    if (step->array[FF_D_COORDS]->tensor) p->step.array[FF_D_COORDS] = &s->d_dense;
    FF_TRY(ff_pushpull_prepare(&p->plan, call, &p->step));
    const int64_t last = (s->points[s->axis] - 1) / s->thickness * s->thickness;
    FF_TRY(ff_pushpull_cut(&p->plan, call, s->axis, last, points_from(s, last)));
    return ff_pushpull_cut(&p->plan, call, s->axis, 0, points_from(s, 0));
}

static ff_status run_part(part *p, const ff_call *call, const slab *s, int64_t first) {
    p->plan.continues = first > 0;
    if (first > 0 && p->values.data) p->values.data += s->thickness * p->values_step;
    FF_TRY(ff_pushpull_cut(&p->plan, call, s->axis, first, points_from(s, first)));
    return ff_pushpull_run(&p->plan, call);
}

ff_status ff_pushpull_run_coarse(const ff_call *call, const ff_pushpull_step *steps, int count,
                                 const ff_array *to_controls) {
    const ff_pushpull_step *last = &steps[count - 1];
    const ff_array *controls = last->array[FF_COORDS], *d_controls = last->array[FF_D_COORDS];
    const int order = last->at->coarse_order;
    ff_pushpull_layout layout;
    FF_TRY(ff_pushpull_check(last, &layout));
    FF_TRY(check_controls(controls, to_controls, layout.ndim));

    slab s = {0};
    FF_SCOPED(release_spline) spline forth = {0};
    FF_SCOPED(release_spline) spline back = {0};
    FF_SCOPED(release_parts) part parts[2] = {0};
    FF_TRY(make_slab(&s, call, last, &layout));
    FF_TRY(prepare_spline(&forth, call, &s, order, controls, to_controls, false));
    if (d_controls->tensor)
        FF_TRY(prepare_spline(&back, call, &s, order, d_controls, to_controls, true));
    for (int i = 0; i < count; i++) FF_TRY(prepare_part(&parts[i], call, &s, &steps[i]));

    for (int64_t first = 0; first == 0 || first < s.points[s.axis]; first += s.thickness) {
        FF_TRY(run_spline(&forth, call, &s, first));
        if (back.is_used && points_from(&s, first) < s.thickness)
            FF_TRY(ff_clear(call, &s.d_dense));
        for (int i = 0; i < count; i++) FF_TRY(run_part(&parts[i], call, &s, first));
        if (back.is_used) FF_TRY(run_spline(&back, call, &s, first));
    }
    return FF_OK;
}
