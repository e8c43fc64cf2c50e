/* The points are cut into slabs that fit in cache. For each slab, the spline is evaluated into a
 * dense displacement, the steps run on that, and its gradient is propagated back to the control
 * points. So no kernel is specific to coarse displacements, the spline costs a separable resize,
 * and its gradient needs no atomics. */
#include "coarse.h"

#include "lib/core/clear.h"
#include "lib/resize/plan.h"
#include "slab.h"

/* Evaluates the spline on a slab, or applies the transpose. It is a resize if coarse_affine is
 * known to be diagonal, and otherwise a pull or a push. */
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
    char *first_values;
    int64_t values_step; /* in bytes, along the slab's axis */
    ff_pushpull_plan plan;
} slab_step;

static const ff_array absent;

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

static double entry_of(const ff_array *affine, int row, int column) {
    const int64_t offset = row * ff_stride(affine, 2) + column * ff_stride(affine, 1);
    return ff_load_float(affine->data, affine->bits, offset);
}

/* Sets the scales and shifts in r. It returns false unless the affine is diagonal, with values that
 * a resize accepts. An affine in device memory cannot be inspected. */
static bool find_axis_scales(ff_resizing *r, const ff_dense_slab *s, const ff_array *controls,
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
        found &= r->scale[d] <= 4;
        for (int e = 0; e < s->ndim; e++) found &= e == d || entry_of(affine, d, e) == 0;
    }
    return found;
}

/* With `transposes`, the two arrays are gradients. */
static ff_status prepare_spline(spline *sp, const ff_call *call, const ff_dense_slab *s, int order,
                                const ff_array *controls, const ff_array *affine, bool transposes) {
    const ff_array *dense = transposes ? &s->d_dense : &s->dense;
    sp->is_used = true;
    sp->resizing = ff_resizing_make(s->ndim, order, FF_BOUND_REPLICATE);
    sp->is_separable = find_axis_scales(&sp->resizing, s, controls, affine);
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
    return ff_pushpull_set_range(&sp->pull, call, s->axis, s->points[s->axis], s->thickness);
}

/* A thinner last slab is still evaluated at full thickness. */
static ff_status run_spline(spline *sp, const ff_call *call, const ff_dense_slab *s,
                            int64_t first) {
    if (sp->is_separable) {
        sp->resizing.shift[s->axis] = sp->shift + sp->resizing.scale[s->axis] * (double)first;
        sp->resizing.mode = first > 0 && sp->resize_step.transposes ? FF_MODE_ADD : FF_MODE_SET;
        return ff_resize_run(&sp->resize, call);
    }
    sp->pull.run = first / s->thickness;
    FF_TRY(ff_pushpull_set_range(&sp->pull, call, s->axis, first, s->thickness));
    return ff_pushpull_run(&sp->pull, call);
}

static ff_status prepare_step(slab_step *p, const ff_call *call, const ff_dense_slab *s,
                              const ff_pushpull_step *step) {
    ff_pushpull_layout layout;
    FF_TRY(ff_pushpull_check(step, &layout));
    p->values = *step->array[FF_VALUES];
    p->values_step = ff_values_stride(step, &layout, s->axis) * (p->values.bits / 8);
    p->first_values = p->values.data;
    p->step = *step;
    p->step.array[FF_VALUES] = &p->values;
    p->step.array[FF_COORDS] = &s->dense;
    if (step->array[FF_D_COORDS]->tensor) p->step.array[FF_D_COORDS] = &s->d_dense;
    FF_TRY(ff_pushpull_prepare(&p->plan, call, &p->step));
    const int64_t last = (s->points[s->axis] - 1) / s->thickness * s->thickness;
    FF_TRY(ff_pushpull_set_range(&p->plan, call, s->axis, last, ff_slab_points(s, last)));
    return ff_pushpull_set_range(&p->plan, call, s->axis, 0, ff_slab_points(s, 0));
}

static ff_status seek_step(slab_step *p, const ff_call *call, const ff_dense_slab *s,
                           int64_t first) {
    p->plan.run = first / s->thickness;
    if (p->first_values) p->values.data = p->first_values + first * p->values_step;
    return ff_pushpull_set_range(&p->plan, call, s->axis, first, ff_slab_points(s, first));
}

/* The state of one thread, which runs its slabs in sequence. */
typedef struct {
    ff_call call;
    ff_dense_slab slab;
    spline forward, backward;
    slab_step steps[2];
    int step_count;
} worker;

/* The scatters' float64 accumulators persist from slab to slab, at the start of the scratch. Their
 * size is known only once the plans have been prepared on the slab's arrays, so the scratch is
 * reserved again here and the arrays are moved up. */
static ff_status reserve_accumulators(worker *w, const ff_pushpull_step *last) {
    ff_pushpull_plan *to_field = &w->steps[0].plan, *to_controls = &w->backward.pull;
    const size_t first = ff_pushpull_accumulator_bytes(to_field, &w->call, w->slab.count),
                 second = ff_pushpull_accumulator_bytes(to_controls, &w->call, w->slab.count);
    if (first + second == 0) return FF_OK;
    FF_TRY(ff_slab_reserve(&w->slab, &w->call, last, first + second));
    to_controls->accumulators = w->slab.dense.data - second;
    to_field->accumulators = to_controls->accumulators - first;
    return FF_OK;
}

static ff_status prepare_worker(worker *w, const ff_pushpull_step *steps,
                                const ff_array *to_controls) {
    const ff_pushpull_step *last = &steps[w->step_count - 1];
    const ff_array *d_controls = last->array[FF_D_COORDS];
    const int order = last->at->coarse_order;
    FF_TRY(ff_slab_reserve(&w->slab, &w->call, last, 0));
    FF_TRY(prepare_spline(&w->forward, &w->call, &w->slab, order, last->array[FF_COORDS],
                          to_controls, false));
    if (d_controls->tensor)
        FF_TRY(
            prepare_spline(&w->backward, &w->call, &w->slab, order, d_controls, to_controls, true));
    for (int i = 0; i < w->step_count; i++)
        FF_TRY(prepare_step(&w->steps[i], &w->call, &w->slab, &steps[i]));
    return reserve_accumulators(w, last);
}

static ff_status run_slabs(worker *w, int64_t begin, int64_t end) {
    const ff_dense_slab *s = &w->slab;
    for (int64_t first = begin * s->thickness; first < end * s->thickness; first += s->thickness) {
        FF_TRY(run_spline(&w->forward, &w->call, s, first));
        if (w->backward.is_used && ff_slab_points(s, first) < s->thickness)
            FF_TRY(ff_clear(&w->call, &s->d_dense));
        for (int i = 0; i < w->step_count; i++) FF_TRY(seek_step(&w->steps[i], &w->call, s, first));
        FF_TRY(w->step_count == 1
                   ? ff_pushpull_run(&w->steps[0].plan, &w->call)
                   : ff_pushpull_run_pair(&w->steps[0].plan, &w->steps[1].plan, &w->call));
        if (w->backward.is_used) FF_TRY(run_spline(&w->backward, &w->call, s, first));
    }
    return FF_OK;
}

typedef struct {
    ff_context *ctx;
    worker *workers;
    int count;
} team;

static void release_team(team *t) {
    for (worker *w = t->workers; w && w < t->workers + t->count; w++) {
        ff_resize_plan_release(&w->forward.resize);
        ff_resize_plan_release(&w->backward.resize);
        ff_pushpull_plan *const plans[] = {&w->forward.pull, &w->backward.pull, &w->steps[0].plan,
                                           &w->steps[1].plan};
        for (int i = 0; i < 4; i++) ff_pushpull_plan_release(plans[i]);
        ff_context_release_workspace(&w->call.defaults);
    }
    ff_host_release(t->ctx, t->workers);
}

/* Only on the CPU, where a run cannot fail. */
static void run_workers(void *state, int64_t begin, int64_t end) {
    const team *t = state;
    const int64_t slabs = t->workers->slab.count;
    for (int64_t i = begin; i < end; i++)
        (void)run_slabs(&t->workers[i], i * slabs / t->count, (i + 1) * slabs / t->count);
}

/* Where nothing is summed, each thread takes small slabs of its own, since moving a slab between
 * cores' caches costs more than memory traffic does. Each thread gets at least four, so that the
 * buffers together stay well below the size of the dense displacement. */
ff_status ff_pushpull_run_coarse(const ff_call *call, const ff_pushpull_step *steps, int count,
                                 const ff_array *to_controls) {
    const ff_pushpull_step *last = &steps[count - 1];
    ff_pushpull_layout layout;
    FF_TRY(ff_pushpull_check(last, &layout));
    FF_TRY(check_controls(last->array[FF_COORDS], to_controls, layout.ndim));
    const bool splits =
        call->backend->parallel_for && !last->is_backward && !ff_op_scatters(last->op);
    ff_dense_slab slab = {0};
    ff_slab_plan(&slab, last, &layout, call->backend->cached_bytes / (splits ? 4 : 1));

    FF_SCOPED(release_team) team t = {call->ctx, NULL, 1};
    if (splits) t.count = (int)ff_max(ff_min(ff_context_get_threads(call->ctx), slab.count / 4), 1);
    void *memory = NULL;
    FF_TRY(ff_host_allocate(call->ctx, &memory, t.count * sizeof(worker)));
    t.workers = memset(memory, 0, t.count * sizeof(worker));
    for (worker *w = t.workers; w < t.workers + t.count; w++) {
        w->call.backend = call->backend;
        w->call.defaults = (ff_context){.threads = 1, .host_allocator = call->ctx->host_allocator};
        w->call.ctx = t.count > 1 ? &w->call.defaults : call->ctx;
        w->slab = slab;
        w->step_count = count;
        FF_TRY(prepare_worker(w, steps, to_controls));
    }
    if (t.count == 1) return run_slabs(t.workers, 0, slab.count);
    call->backend->parallel_for(t.count, t.count, run_workers, &t);
    return FF_OK;
}
