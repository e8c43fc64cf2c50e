#include <fastfields/api/pushpull.h>

#include "evaluate.h"

ff_field ff_slab_buffer(ff_slab *slab, int channels) {
    ff_field like = ff_field_item(&slab->out, 0);
    like.shape[like.ndim + 1] = channels;
    return ff_view_like(&slab->arena, like, 64);
}

/* The spatial axis of each of a job's loops, or -1. */
static void find_loops(const ff_slab *slab, int axis[3]) {
    int order[FF_MAX_DIM];
    ff_field_order(&slab->out, order);
    const int unused = 3 - slab->out.ndim;
    for (int loop = 0; loop < 3; loop++) axis[loop] = loop < unused ? -1 : order[loop - unused];
}

static ff_point_job make_job(ff_point_operation operation, const ff_slab *slab, const ff_field *out,
                             const ff_field *points, const ff_field *jacobians) {
    int axis[3];
    find_loops(slab, axis);
    ff_point_job job = {.operation = operation,
                        .ndim = slab->out.ndim,
                        .out = ff_field_operand(out, axis),
                        .points = ff_field_operand(points, axis),
                        .jacobians = ff_field_operand(jacobians, axis),
                        .out_bits = out->bits,
                        .points_bits = points->bits};
    for (int loop = 0; loop < 3; loop++) {
        job.size[loop] = axis[loop] < 0 ? 1 : slab->out.shape[1 + axis[loop]];
        job.first[loop] = axis[loop] < 0 ? 0 : slab->first[axis[loop]];
    }
    return job;
}

static ff_status run_job(const ff_slab *slab, const ff_point_job *job) {
    return FF_DRIVER(slab->call, warp)
        ->run_points(slab->call->ctx, job,
                     job->operation == FF_POINTS_INVERT ? slab->report : NULL);
}

static ff_field_map describe_field(const ff_field *field) {
    const int axes[3] = {0, 1, field->ndim == 3 ? 2 : -1};
    return (ff_field_map){
        .values = ff_field_operand(field, axes),
        .bits = field->bits,
        .size = {field->shape[1], field->shape[2], field->ndim == 3 ? field->shape[3] : 1}};
}

/* The points between two stages: the link, applied to `points` and `values`. If `points` is absent,
 * the link applies to the voxel's index. */
typedef struct {
    ff_link link;
    ff_field points, values;
} pending;

static const ff_field absent;

static ff_status apply_link(const ff_slab *slab, const pending *from, const ff_field *out,
                            const ff_map *subtracted, double undefined) {
    int axis[3];
    find_loops(slab, axis);
    ff_point_job job = make_job(FF_POINTS_MAP, slab, out, &from->points, &absent);
    job.values = ff_field_operand(&from->values, axis);
    job.values_bits = from->values.bits;
    job.by_point = from->link.by_point;
    job.by_value = from->link.by_value;
    job.undefined = undefined;
    for (int c = 0; c < job.ndim; c++) {
        for (int column = 0; column < 4; column++) {
            const int d = column < 3 ? axis[column] : 3;
            if (d < 0) continue;
            const double entry = d == 3 || !from->points.data ? job.by_point.m[c][d] : 0;
            job.by_index.m[c][column] = entry - (subtracted ? (double)subtracted->m[c][d] : 0);
        }
    }
    return run_job(slab, &job);
}

/* If the slab's voxels all map to voxels of the field, this is a view of those, and is otherwise
 * absent. */
static ff_field view_of_voxels(const ff_slab *slab, const ff_affine *map, const ff_field *field) {
    ff_field view = *field;
    const int ndim = field->ndim;
    for (int d = 0; d < ndim; d++) {
        view.shape[1 + d] = slab->out.shape[1 + d];
        view.strides[1 + d] = 0;
    }
    for (int c = 0; c < ndim; c++) {
        const double *row = map->m[c];
        double first = row[3], below = 0, above = 0;
        bool is_whole = first == rint(first);
        for (int d = 0; d < ndim; d++) {
            is_whole &= row[d] == rint(row[d]) && fabs(row[d]) <= (double)field->shape[1 + c];
            first += row[d] * (double)slab->first[d];
            *(row[d] < 0 ? &below : &above) += row[d] * (double)(view.shape[1 + d] - 1);
        }
        if (!is_whole || first + below < 0 || first + above >= (double)field->shape[1 + c])
            return absent;
        view.data += (int64_t)first * field->strides[1 + c] * (field->bits / 8);
        for (int d = 0; d < ndim; d++)
            view.strides[1 + d] += (int64_t)row[d] * field->strides[1 + c];
    }
    return view;
}

static ff_status sample_field(const ff_slab *slab, const ff_stage *stage, const ff_field *values,
                              const ff_field *points) {
    const ff_coords at = ff_coords_grid(FF_TENSOR(points));
    ff_sampling linear = ff_sampling_make(1, FF_BOUND_REPLICATE);
    linear.extrapolate = FF_EXTRAPOLATE_VOXELS;
    linear.fill = stage->holds_positions ? INFINITY : 0;
    return ff_pull(slab->call->ctx, FF_TENSOR(values), FF_TENSOR(&stage->field), &at, &linear);
}

/* INVERT or DIFFERENTIATE. */
static ff_status run_on_field(ff_point_operation operation, const ff_slab *slab,
                              const ff_stage *stage, bool is_first, const ff_field *points,
                              const ff_field *jacobians) {
    const ff_link *map = stage->is_inverted ? &stage->normalised : &stage->next;
    ff_point_job job = make_job(operation, slab, points, points, jacobians);
    job.field = describe_field(&stage->field);
    job.field.by_point = map->by_point;
    job.field.by_value = map->by_value;
    job.field.holds_positions = stage->holds_positions;
    job.inverse = stage->inverse;
    job.by_point = stage->next.by_point;
    job.is_inverted = stage->is_inverted;
    job.is_first = is_first;
    return run_job(slab, &job);
}

/* The first field is read where it lies, if it is sampled only at its own voxels. */
static bool skips_first_stage(const ff_chain_plan *plan, const ff_slab *slab, pending *state) {
    const ff_stage *stage = plan->stages;
    if (plan->count == 0 || stage->is_inverted || state->points.data) return false;
    state->values = view_of_voxels(slab, &plan->entry, &stage->field);
    if (!state->values.data) return false;
    state->link.by_value = stage->next.by_value;
    state->link.by_point = ff_map_snap(
        ff_map_product(ff_map_of(&stage->next.by_point, 3), ff_map_of(&plan->entry, 3)));
    return true;
}

ff_status ff_chain_evaluate(const ff_chain_plan *plan, ff_slab *slab, ff_evaluation *evaluation) {
    const ff_field points = ff_slab_buffer(slab, plan->ndim), *jacobians = &evaluation->jacobians;
    pending state = {{.by_point = plan->entry}, evaluation->points, absent};
    const int first = !jacobians->data && skips_first_stage(plan, slab, &state);
    for (int i = first; i < plan->count; i++) {
        const ff_stage *stage = &plan->stages[i];
        FF_TRY(apply_link(slab, &state, &points, NULL, INFINITY));
        state = (pending){stage->next, points, absent};
        if (stage->is_inverted) {
            FF_TRY(run_on_field(FF_POINTS_INVERT, slab, stage, i == 0, &points, &absent));
        } else {
            ff_arena reused = slab->arena;
            state.values = ff_view_like(&reused, points, stage->field.bits);
            FF_TRY(sample_field(slab, stage, &state.values, &points));
        }
        if (jacobians->data)
            FF_TRY(run_on_field(FF_POINTS_DIFFERENTIATE, slab, stage, i == 0, &points, jacobians));
    }
    if (!evaluation->out.data) evaluation->out = points;
    return apply_link(slab, &state, &evaluation->out, &evaluation->subtracted,
                      evaluation->undefined);
}

ff_status ff_turn_vectors(const ff_slab *slab, const ff_evaluation *evaluation,
                          const ff_field *image, const ff_affine *before, const ff_affine *after) {
    ff_point_job job =
        make_job(FF_POINTS_TURN, slab, &slab->out, &evaluation->out, &evaluation->jacobians);
    job.items = slab->out.shape[0];
    job.field = describe_field(image);
    job.by_index = *before;
    job.by_point = *after;
    job.is_first = !evaluation->jacobians.data;
    return run_job(slab, &job);
}
