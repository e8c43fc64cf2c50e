/* warp: the public functions that evaluate a chain. */
#include "evaluate.h"

enum { OUT, POINTS, ARRAYS };

typedef struct {
    ff_chain chain;
    DLDevice device;
    ff_map before, after, subtracted;
    ff_field out, points;
    const ff_chain_plan *plan;
} request;

static ff_status evaluate_slab(const void *state, ff_slab *slab) {
    const request *r = state;
    ff_evaluation evaluation = {.out = slab->out, .subtracted = r->subtracted, .undefined = NAN};
    const int list = r->chain.ndim; /* the axis that a list of points lies along */
    if (r->points.data)
        evaluation.points =
            ff_view_range(r->points, list, slab->first[list - 1], slab->out.shape[list]);
    return ff_chain_evaluate(r->plan, slab, &evaluation);
}

static ff_status evaluate(ff_context *ctx, request r, const char *name, ff_chain_report *report) {
    FF_SCOPED(ff_call_end) ff_call call = {0};
    FF_TRY(ff_call_begin(&call, ctx, r.device));
    FF_TRY(ff_call_will_wait(&call, name));
    ff_call_pin_threads(&call);
    FF_SCOPED(ff_chain_plan_release) ff_chain_plan plan = {0};
    FF_TRY(ff_chain_prepare(&plan, &call, &r.chain, r.before, r.after));
    r.plan = &plan;
    const int64_t points = ff_field_voxels(&r.out);
    ff_arena arena = {0};
    (void)ff_slabs_make(&arena, &call, r.device, points, FF_EVALUATION_BYTES);
    FF_TRY(ff_arena_reserve(&arena, &call));
    const ff_slabs slabs = ff_slabs_make(&arena, &call, r.device, points, FF_EVALUATION_BYTES);
    return ff_slabs_run(&slabs, &call, &r.out, evaluate_slab, &r, report);
}

static ff_status check_components(const ff_array *array, int rank, const char *axes, int ndim) {
    if (array->rank == rank && ff_size(array, 1) == ndim) return FF_OK;
    return FF_FAIL(FF_ERROR_SHAPE, "%s: shape is %s, expected (%s, D) with D = %d", array->name,
                   ff_shape_of(array).text, axes, ndim);
}

ff_status ff_chain_points(ff_context *ctx, const DLTensor *out, const DLTensor *points,
                          const ff_chain *chain, ff_chain_report *report) {
    ff_array array[ARRAYS];
    request r = {.before = FF_MAP_IDENTITY, .after = FF_MAP_IDENTITY};
    FF_TRY(ff_array_from(&array[OUT], out, "out", FF_OUTPUT));
    FF_TRY(ff_array_from(&array[POINTS], points, "points", FF_INPUT));
    FF_TRY(ff_check_placement(array, ARRAYS, &r.device));
    FF_TRY(ff_chain_check(&r.chain, chain, &array[OUT], &r.device));
    FF_TRY(check_components(&array[POINTS], 2, "N", r.chain.ndim));
    FF_TRY(ff_check_leading_shape(&array[OUT], 0, &array[POINTS], 0));
    r.out = ff_field_of(&array[OUT], r.chain.ndim);
    r.points = ff_field_of(&array[POINTS], r.chain.ndim);
    return evaluate(ctx, r, "ff_chain_points", report);
}

ff_status ff_chain_displacement(ff_context *ctx, const DLTensor *out, const ff_affine *out_to_world,
                                const ff_affine *frame, const ff_chain *chain,
                                ff_chain_report *report) {
    ff_array array;
    request r = {.after = FF_MAP_IDENTITY};
    FF_TRY(ff_array_from(&array, out, "out", FF_OUTPUT));
    FF_TRY(ff_chain_check(&r.chain, chain, &array, &r.device));
    const int ndim = r.chain.ndim;
    FF_TRY(check_components(&array, ndim + 1, "*spatial", ndim));
    FF_TRY(ff_map_read(&r.before, out_to_world, ndim, "out_to_world"));
    if (frame) FF_TRY(ff_map_read(&r.after, frame, ndim, "frame"));
    r.after = ff_map_without_translation(r.after);
    const ff_affine own_position = ff_map_snap(ff_map_product(r.after, r.before));
    r.subtracted = ff_map_of(&own_position, ndim);
    r.out = ff_field_of(&array, ndim);
    return evaluate(ctx, r, "ff_chain_displacement", report);
}

ff_status ff_chain_affine(ff_context *ctx, ff_affine *out, const ff_chain *chain) {
    if (!out) return FF_FAIL(FF_ERROR_ARGUMENT, "out is NULL");
    ff_chain checked;
    DLDevice device = {kDLCPU, 0};
    FF_TRY(ff_chain_check(&checked, chain, &(ff_array){0}, &device));
    FF_SCOPED(ff_call_end) ff_call call = {0};
    FF_TRY(ff_call_begin(&call, ctx, device));
    FF_TRY(ff_call_will_wait(&call, "ff_chain_affine"));
    ff_map fit;
    FF_TRY(ff_chain_fit(&fit, &call, &checked));
    *out = ff_map_snap(fit);
    return FF_OK;
}
