/* pushpull: the public functions. Each reads its arguments and runs one step (plan.h), or two for a
 * backward pass. */
#include "coarse.h"
#include "lib/core/options.h"

/* The tensors of a call. OTHER is the array that a backward pass reads for the coordinates. */
enum { OUT, IN, OTHER, COORDS, AFFINE, COARSE_AFFINE, D_COORDS, D_AFFINE, ARGUMENTS };

typedef struct {
    ff_array array[ARGUMENTS];
    ff_coords at;
    ff_sampling sampling;
} arguments;

static const ff_array absent;

static ff_status read_sampling(ff_sampling *copy, const ff_sampling *sampling) {
    FF_TRY(FF_COPY_OPTIONS(copy, sampling, abs));
    if (copy->extrapolate < FF_EXTRAPOLATE_ALWAYS || copy->extrapolate > FF_EXTRAPOLATE_WRAP)
        return FF_FAIL(FF_ERROR_ARGUMENT,
                       "sampling.extrapolate is %d, expected 0 (always), 1 (centers), 2 (edges), "
                       "3 (voxels) or 4 (wrap)",
                       copy->extrapolate);
    if (copy->ties < FF_TIES_UP || copy->ties > FF_TIES_EVEN)
        return FF_FAIL(FF_ERROR_ARGUMENT,
                       "sampling.ties is %d, expected 0 (up), 1 (higher) or 2 (even)", copy->ties);
    FF_TRY(ff_check_mode("sampling.mode", copy->mode));
    if (!isfinite(copy->margin) || copy->margin < 0)
        return FF_FAIL(FF_ERROR_ARGUMENT, "sampling.margin is %g, expected finite and at least 0",
                       copy->margin);
    return FF_OK;
}

static ff_status read_coords(arguments *args, const ff_coords *at) {
    FF_TRY(FF_COPY_OPTIONS(&args->at, at, coarse_affine));
    if (at->grid && at->displacement)
        return FF_FAIL(FF_ERROR_ARGUMENT, "at has both a grid and a displacement, expected one");
    if (!at->grid && !at->displacement && !at->affine)
        return FF_FAIL(FF_ERROR_ARGUMENT, "at is empty, expected a grid, displacement or affine");
    if (at->units < FF_UNITS_VOXELS || at->units > FF_UNITS_EDGES)
        return FF_FAIL(FF_ERROR_ARGUMENT,
                       "at.units is %d, expected 0 (voxels), 1 (centers) or 2 (edges)", at->units);
    if (at->units != FF_UNITS_VOXELS && (!at->grid || at->affine))
        return FF_FAIL(FF_ERROR_ARGUMENT, "at.units other than voxels need a grid, and no affine");
    if (at->coarse_order < 0 || at->coarse_order > FF_MAX_ORDER)
        return FF_FAIL(FF_ERROR_ARGUMENT, "at.coarse_order is %d, expected 0 to %d",
                       at->coarse_order, FF_MAX_ORDER);
    if (at->coarse_order ? !at->displacement : at->coarse_affine != NULL)
        return FF_FAIL(FF_ERROR_ARGUMENT, "at has %s",
                       at->coarse_order ? "a coarse_order but no displacement"
                                        : "a coarse_affine but no coarse_order");
    FF_TRY(ff_array_from(&args->array[COARSE_AFFINE], at->coarse_affine, "coarse_affine",
                         FF_OPTIONAL));
    FF_TRY(ff_array_from(&args->array[COORDS], at->grid ? at->grid : at->displacement,
                         at->grid ? "grid" : "displacement", FF_OPTIONAL));
    return ff_array_from(&args->array[AFFINE], at->affine, "affine", FF_OPTIONAL);
}

/* The step between the arrays OUT and IN. */
static ff_pushpull_step direct_step(const arguments *args, ff_pushpull_op op, bool is_backward) {
    const ff_array *array = args->array;
    const bool scatters = ff_op_scatters(op);
    return (ff_pushpull_step){op,
                              {&array[scatters ? OUT : IN], &array[scatters ? IN : OUT],
                               &array[COORDS], &array[AFFINE], &absent, &absent},
                              &args->at,
                              &args->sampling,
                              is_backward};
}

static ff_status run_steps(ff_context *ctx, const arguments *args, const ff_pushpull_step *steps,
                           int count) {
    DLDevice device;
    FF_TRY(ff_check_placement(args->array, ARGUMENTS, &device));
    FF_SCOPED(ff_call_end) ff_call call = {0};
    FF_TRY(ff_call_begin(&call, ctx, device));
    if (count == 0) return FF_OK;
    if (args->at.coarse_order)
        return ff_pushpull_run_coarse(&call, steps, count, &args->array[COARSE_AFFINE]);
    FF_SCOPED(ff_pushpull_plan_release) ff_pushpull_plan first = {0};
    FF_TRY(ff_pushpull_prepare(&first, &call, &steps[0]));
    const size_t accumulator_bytes =
        ff_pushpull_accumulator_bytes(&first, &call, 1); /* only it can scatter */
    void *accumulators = NULL;
    if (accumulator_bytes)
        FF_TRY(call.backend->reserve_scratch(call.ctx, accumulator_bytes, &accumulators));
    first.accumulators = accumulators;
    if (count == 1) return ff_pushpull_run(&first, &call);
    FF_SCOPED(ff_pushpull_plan_release) ff_pushpull_plan second = {0};
    FF_TRY(ff_pushpull_prepare(&second, &call, &steps[1]));
    return ff_pushpull_run_pair(&first, &second, &call);
}

/* Whether this is an order 0 pull of an integer type that is not compact. The label kernels run it,
 * since they copy bits. */
static bool copies_integers(const arguments *args) {
    const ff_array *coords = &args->array[COORDS];
    const int64_t ndim = coords->tensor ? ff_size(coords, 1) : ff_size(&args->array[AFFINE], 1) - 1;
    bool copies = ff_is_integer(args->array[IN].type) && !ff_is_compact(args->array[IN].type);
    for (int d = 0; d < ndim && d < FF_MAX_DIM; d++) copies &= args->sampling.order[d] == 0;
    return copies;
}

/* `in_name` is NULL for count, which has no input. */
static ff_status forward(ff_context *ctx, ff_pushpull_op op, const DLTensor *out,
                         const DLTensor *in, const char *in_name, const ff_coords *at,
                         const ff_sampling *sampling) {
    arguments args = {0};
    const int types = op == FF_OP_PULL || op == FF_OP_LABELS ? FF_ANY_TYPE : 0;
    FF_TRY(ff_array_from(&args.array[OUT], out, "out", FF_OUTPUT | types));
    if (in_name) FF_TRY(ff_array_from(&args.array[IN], in, in_name, FF_INPUT | types));
    FF_TRY(read_coords(&args, at));
    FF_TRY(read_sampling(&args.sampling, sampling));
    const ff_pushpull_step step =
        direct_step(&args, copies_integers(&args) ? FF_OP_LABELS : op, false);
    return run_steps(ctx, &args, &step, 1);
}

/* A backward pass is the transposed operation, and a gather for the coordinates. */
typedef struct {
    ff_pushpull_op transpose, to_coords;
    const char *input_name, *d_input_name; /* NULL for count */
} backward_pass;

static ff_status check_gradient(const ff_array *gradient, const ff_array *of, const char *name) {
    if (gradient->tensor && !of->tensor)
        return FF_FAIL(FF_ERROR_ARGUMENT, "%s is given, but at has no %s", gradient->name, name);
    return ff_check_alike(gradient, of);
}

static ff_status run_backward(ff_context *ctx, const backward_pass *pass, const arguments *args) {
    const ff_array *array = args->array;
    FF_TRY(ff_check_alike(&array[OUT], &array[OTHER]));
    FF_TRY(check_gradient(&array[D_COORDS], &array[COORDS], "grid or displacement"));
    FF_TRY(check_gradient(&array[D_AFFINE], &array[AFFINE], "affine"));
    const bool wants_input = array[OUT].tensor;
    const bool wants_coords = array[D_COORDS].tensor || array[D_AFFINE].tensor;
    if (wants_coords && pass->to_coords == FF_OP_GRAD_TO_COORDS && args->sampling.abs)
        return FF_FAIL(FF_ERROR_ARGUMENT, "sampling.abs has no gradient for d_points or d_affine");

    const ff_pushpull_step to_input = direct_step(args, pass->transpose, true);
    const bool d_out_is_field = !ff_op_scatters(pass->transpose);
    const ff_pushpull_step to_coords = {pass->to_coords,
                                        {&array[d_out_is_field ? IN : OTHER],
                                         &array[d_out_is_field ? OTHER : IN], &array[COORDS],
                                         &array[AFFINE], &array[D_COORDS], &array[D_AFFINE]},
                                        &args->at,
                                        &args->sampling,
                                        true};
    const ff_pushpull_step steps[] = {wants_input ? to_input : to_coords, to_coords};
    return run_steps(ctx, args, steps, wants_input + wants_coords);
}

static ff_status backward(ff_context *ctx, const backward_pass *pass, const DLTensor *d_input,
                          const DLTensor *d_points, const DLTensor *d_affine, const DLTensor *d_out,
                          const DLTensor *input, const ff_coords *at, const ff_sampling *sampling) {
    const int optional_output = FF_OUTPUT | FF_OPTIONAL;
    const bool needs_input = pass->input_name && (d_points || d_affine);
    arguments args = {0};
    FF_TRY(ff_array_from(&args.array[OUT], d_input, pass->d_input_name, optional_output));
    FF_TRY(ff_array_from(&args.array[D_COORDS], d_points, "d_points", optional_output));
    FF_TRY(ff_array_from(&args.array[D_AFFINE], d_affine, "d_affine", optional_output));
    FF_TRY(ff_array_from(&args.array[IN], d_out, "d_out", FF_INPUT));
    FF_TRY(ff_array_from(&args.array[OTHER], input, pass->input_name,
                         needs_input ? FF_INPUT : FF_OPTIONAL));
    FF_TRY(read_coords(&args, at));
    FF_TRY(read_sampling(&args.sampling, sampling));
    return run_backward(ctx, pass, &args);
}

ff_status ff_pull(ff_context *ctx, const DLTensor *out, const DLTensor *field, const ff_coords *at,
                  const ff_sampling *sampling) {
    return forward(ctx, FF_OP_PULL, out, field, "field", at, sampling);
}

ff_status ff_pull_labels(ff_context *ctx, const DLTensor *out, const DLTensor *labels,
                         const ff_coords *at, const ff_sampling *sampling) {
    return forward(ctx, FF_OP_LABELS, out, labels, "labels", at, sampling);
}

ff_status ff_push(ff_context *ctx, const DLTensor *out, const DLTensor *values, const ff_coords *at,
                  const ff_sampling *sampling) {
    return forward(ctx, FF_OP_PUSH, out, values, "values", at, sampling);
}

ff_status ff_count(ff_context *ctx, const DLTensor *out, const ff_coords *at,
                   const ff_sampling *sampling) {
    return forward(ctx, FF_OP_PUSH, out, NULL, NULL, at, sampling);
}

ff_status ff_grad(ff_context *ctx, const DLTensor *out, const DLTensor *field, const ff_coords *at,
                  const ff_sampling *sampling) {
    return forward(ctx, FF_OP_GRAD, out, field, "field", at, sampling);
}

ff_status ff_hess(ff_context *ctx, const DLTensor *out, const DLTensor *field, const ff_coords *at,
                  const ff_sampling *sampling) {
    return forward(ctx, FF_OP_HESS, out, field, "field", at, sampling);
}

ff_status ff_pull_backward(ff_context *ctx, const DLTensor *d_field, const DLTensor *d_points,
                           const DLTensor *d_affine, const DLTensor *d_out, const DLTensor *field,
                           const ff_coords *at, const ff_sampling *sampling) {
    static const backward_pass pass = {FF_OP_PUSH, FF_OP_PULL_TO_COORDS, "field", "d_field"};
    return backward(ctx, &pass, d_field, d_points, d_affine, d_out, field, at, sampling);
}

ff_status ff_push_backward(ff_context *ctx, const DLTensor *d_values, const DLTensor *d_points,
                           const DLTensor *d_affine, const DLTensor *d_out, const DLTensor *values,
                           const ff_coords *at, const ff_sampling *sampling) {
    static const backward_pass pass = {FF_OP_PULL, FF_OP_PULL_TO_COORDS, "values", "d_values"};
    return backward(ctx, &pass, d_values, d_points, d_affine, d_out, values, at, sampling);
}

ff_status ff_count_backward(ff_context *ctx, const DLTensor *d_points, const DLTensor *d_affine,
                            const DLTensor *d_out, const ff_coords *at,
                            const ff_sampling *sampling) {
    static const backward_pass pass = {FF_OP_PULL, FF_OP_PULL_TO_COORDS, NULL, NULL};
    return backward(ctx, &pass, NULL, d_points, d_affine, d_out, NULL, at, sampling);
}

ff_status ff_grad_backward(ff_context *ctx, const DLTensor *d_field, const DLTensor *d_points,
                           const DLTensor *d_affine, const DLTensor *d_out, const DLTensor *field,
                           const ff_coords *at, const ff_sampling *sampling) {
    static const backward_pass pass = {FF_OP_GRAD_TO_FIELD, FF_OP_GRAD_TO_COORDS, "field",
                                       "d_field"};
    return backward(ctx, &pass, d_field, d_points, d_affine, d_out, field, at, sampling);
}
