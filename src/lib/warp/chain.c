#include "chain.h"

#include "lib/core/options.h"
#include "trend.h"

/* A field whose trend leaves less than this of a volume has no useful inverse. */
#define MIN_VOLUME_RATIO 1e-6L

typedef struct {
    ff_transform options;
    ff_array field;
    ff_map matrix, field_matrix, to_world;
} step;

static ff_status read_step(step *s, const ff_chain *chain, int number) {
    const ff_transform *transform =
        (const void *)((const char *)chain->steps + (number ? number * chain->steps->size : 0));
    const int ndim = chain->ndim;
    FF_TRY(FF_COPY_OPTIONS(&s->options, transform, inverse));
    if (transform->size != chain->steps->size || transform->size % sizeof(double))
        return FF_FAIL(FF_ERROR_ARGUMENT, "chain.steps[%d] was not made by a constructor", number);
    FF_TRY(ff_map_read(&s->matrix, &s->options.matrix, ndim, "transform.matrix"));
    FF_TRY(ff_array_from(&s->field, s->options.field, "transform.field", FF_OPTIONAL));
    if (!s->field.tensor) {
        if (!s->options.inverse || !ff_map_is_singular(s->matrix)) return FF_OK;
        return FF_FAIL(FF_ERROR_ARGUMENT,
                       "chain.steps[%d] is a singular matrix, and has no inverse", number);
    }
    if (s->field.rank != ndim + 1 || ff_size(&s->field, 1) != ndim || s->field.count == 0)
        return FF_FAIL(FF_ERROR_SHAPE,
                       "transform.field: shape is %s, expected (*spatial, D) with D = %d, and no "
                       "axis of length 0",
                       ff_shape_of(&s->field).text, ndim);
    FF_TRY(ff_map_read(&s->field_matrix, &s->options.field_matrix, ndim, "transform.field_matrix"));
    s->field_matrix = ff_map_without_translation(s->field_matrix);
    return ff_map_read_grid(&s->to_world, &s->options.field_to_world, ndim,
                            "transform.field_to_world");
}

ff_status ff_chain_check(ff_chain *copy, const ff_chain *chain, const ff_array *other,
                         DLDevice *device) {
    FF_TRY(FF_COPY_OPTIONS(copy, chain, extrapolate));
    if (copy->ndim != 2 && copy->ndim != 3)
        return FF_FAIL(FF_ERROR_ARGUMENT, "chain.ndim is %d, expected 2 or 3", copy->ndim);
    FF_TRY(ff_check_range("chain.count", copy->count, INT32_MAX));
    FF_TRY(ff_check_range("chain.max_iterations", copy->max_iterations, INT32_MAX));
    FF_TRY(ff_check_tolerance("chain.tolerance", copy->tolerance));
    if (copy->count > 0 && !copy->steps) return FF_FAIL(FF_ERROR_ARGUMENT, "chain.steps is NULL");
    ff_array pair[2] = {*other};
    FF_TRY(ff_check_placement(pair, 1, device));
    for (int number = 0; number < copy->count; number++) {
        step s;
        FF_TRY(read_step(&s, copy, number));
        pair[1] = s.field;
        FF_TRY(ff_check_placement(pair, 2, device));
        if (!pair[0].tensor) pair[0] = s.field;
    }
    return FF_OK;
}

/* A field's trend, and the step's map from the field's voxels to y with that in place of v. */
typedef struct {
    ff_map values, map;
} trend;

static ff_status find_trend(trend *t, const ff_call *call, const step *s, int ndim, int number) {
    FF_TRY(ff_fit_trend(&t->values, call, ff_field_of(&s->field, ndim)));
    t->map = ff_map_sum(ff_map_product(s->matrix, s->to_world),
                        ff_map_product(s->field_matrix, t->values), 1);
    /* Positions on one slice say nothing of the axis across it, which is left unchanged. */
    for (int d = 0; d < ndim && s->options.holds_positions; d++)
        for (int c = 0; c < 3 && ff_size(&s->field, ndim + 1 - d) == 1; c++)
            t->map.m[c][d] = s->to_world.m[c][d];
    const long double ratio = ff_map_determinant(t->map) / ff_map_determinant(s->to_world);
    if (!s->options.inverse || fabsl(ratio) > MIN_VOLUME_RATIO) return FF_OK;
    return FF_FAIL(FF_ERROR_ARGUMENT,
                   "chain.steps[%d] collapses the image (its affine part is singular), and has no "
                   "inverse",
                   number);
}

ff_status ff_chain_fit(ff_map *fit, const ff_call *call, const ff_chain *chain) {
    *fit = FF_MAP_IDENTITY;
    for (int number = 0; number < chain->count; number++) {
        step s;
        trend t;
        FF_TRY(read_step(&s, chain, number));
        if (s.field.tensor) FF_TRY(find_trend(&t, call, &s, chain->ndim, number));
        const ff_map map =
            s.field.tensor ? ff_map_product(t.map, ff_map_inverse(s.to_world)) : s.matrix;
        *fit = ff_map_product(s.options.inverse ? ff_map_inverse(map) : map, *fit);
    }
    return FF_OK;
}

/* A link that is still being multiplied out. */
typedef struct {
    ff_map by_point, by_value;
} open_link;

static open_link followed_by(open_link link, ff_map map) {
    return (open_link){ff_map_product(map, link.by_point),
                       ff_map_product(ff_map_without_translation(map), link.by_value)};
}

static ff_link snapped(open_link link) {
    return (ff_link){ff_map_snap(link.by_point), ff_map_snap(link.by_value)};
}

static void close_link(ff_chain_plan *plan, open_link link) {
    if (plan->count == 0) {
        plan->entry = ff_map_snap(link.by_point);
    } else {
        plan->stages[plan->count - 1].next = snapped(link);
    }
}

static ff_field_inverse describe_inverse(const ff_chain *chain, const step *s, const trend *t) {
    const ff_map without_field = ff_map_product(s->matrix, s->to_world);
    return (ff_field_inverse){
        .trend = ff_map_snap(t->values),
        .to_world = ff_map_snap(t->map),
        .unmoved = ff_map_snap(ff_map_product(ff_map_inverse(without_field), t->map)),
        .tolerance = chain->tolerance,
        .max_iterations = chain->max_iterations,
        .extrapolates = chain->extrapolate};
}

/* Ends `link` at the step's field, and starts the next. */
static ff_status add_stage(ff_chain_plan *plan, open_link *link, const ff_call *call,
                           const ff_chain *chain, const step *s, int number) {
    ff_stage stage = {.field = ff_field_of(&s->field, chain->ndim),
                      .holds_positions = s->options.holds_positions,
                      .is_inverted = s->options.inverse};
    const open_link forward = {ff_map_product(s->matrix, s->to_world), s->field_matrix};
    if (stage.is_inverted) {
        trend t;
        FF_TRY(find_trend(&t, call, s, chain->ndim, number));
        const ff_map normalise = ff_map_inverse(t.map);
        stage.normalised = snapped(followed_by(forward, normalise));
        stage.inverse = describe_inverse(chain, s, &t);
        close_link(plan, followed_by(*link, normalise));
        *link = (open_link){.by_point = s->to_world};
    } else {
        close_link(plan, followed_by(*link, ff_map_inverse(s->to_world)));
        *link = forward;
    }
    plan->stages[plan->count++] = stage;
    return FF_OK;
}

ff_status ff_chain_prepare(ff_chain_plan *plan, const ff_call *call, const ff_chain *chain,
                           ff_map before, ff_map after) {
    plan->ndim = chain->ndim;
    open_link link = {.by_point = before};
    for (int number = 0; number < chain->count; number++) {
        step s;
        FF_TRY(read_step(&s, chain, number));
        if (!s.field.tensor) {
            link = followed_by(link, s.options.inverse ? ff_map_inverse(s.matrix) : s.matrix);
            continue;
        }
        FF_TRY(ff_indices_reserve(&plan->memory, call->ctx, chain->count * sizeof(ff_stage)));
        plan->stages = plan->memory.at;
        FF_TRY(add_stage(plan, &link, call, chain, &s, number));
    }
    close_link(plan, followed_by(link, after));
    return FF_OK;
}

void ff_chain_plan_release(ff_chain_plan *plan) {
    ff_indices_release(&plan->memory);
}
