#include "plan.h"

#include "kernels/posdef/ldl.h"

static ff_reg_axis axis_of(const ff_regulariser *reg, int d, int64_t size) {
    int bound = reg->bound[d];
    if (bound == FF_BOUND_DCT1 && size <= 2) bound = FF_BOUND_DFT;
    const bool slides = bound == FF_BOUND_SLIDING && reg->kind == FF_REG_FLOW;
    if (bound == FF_BOUND_SLIDING || bound == FF_BOUND_REPLICATE) bound = FF_BOUND_DCT2;
    return (ff_reg_axis){size, bound, slides ? FF_BOUND_DST2 : bound, d, reg->voxel_size[d]};
}

ff_reg_job ff_reg_job_make(const ff_regulariser *reg, int64_t channels, const int order[3],
                           const int64_t *shape) {
    ff_reg_job job = {.mode = reg->mode,
                      .kind = reg->kind,
                      .ndim = reg->ndim,
                      .items = 1,
                      .channels = channels,
                      .penalties = {reg->absolute, reg->membrane + reg->shears, reg->bending},
                      .per_channel = reg->per_channel,
                      .elastic = reg->shears + reg->div};
    const ff_reg_axis absent = {1, FF_BOUND_DCT2, FF_BOUND_DCT2, -1, 1};
    for (int d = 0; d < 3; d++)
        job.axis[d] =
            ff_reg_has_axis(reg->ndim, d) ? axis_of(reg, order[d], shape[order[d]]) : absent;
    if (!reg->per_channel) job.radius = ff_reg_radius(&job, job.penalties);
    for (int64_t c = 0; reg->per_channel && c < channels; c++)
        job.radius = (int)ff_max(job.radius, ff_reg_radius(&job, reg->per_channel[c]));
    return job;
}

ff_reg_job ff_reg_job_unsorted(const ff_regulariser *reg, int64_t channels, const int64_t *shape) {
    int order[3] = {0, 1, 2};
    ff_reg_job_order(reg->ndim, order);
    return ff_reg_job_make(reg, channels, order, shape);
}

#define OPERANDS_OF(job) \
    { &(job)->out, &(job)->x, &(job)->other, &(job)->hessian, &(job)->weight }

/* Gives the job the innermost loop over batch items, and leaves the others in `outer`. */
static void describe_items(ff_reg_plan *plan) {
    const ff_reg_step *step = plan->step;
    const ff_array *array = step->array;
    const ff_array *out = array[FF_REG_OUT].tensor ? &array[FF_REG_OUT] : ff_reg_main_field(step);
    const int inner = step->reg.ndim + 1,
              summed_axes = step->operation == FF_REG_ENERGY ? inner : 0;
    for (int back = out->rank + summed_axes; back > inner; back--) {
        ff_loop loop = {
            ff_size(out, back - summed_axes), {0}, ff_abs(ff_stride(out, back - summed_axes))};
        for (int a = 0; a < FF_REG_ARRAYS; a++)
            loop.stride[a] = ff_stride(&array[a], back - (a == FF_REG_OUT ? summed_axes : 0));
        ff_loops_add(&plan->outer, &loop);
    }
    ff_loops_join_all(&plan->outer);
    const ff_loop items = ff_loops_take(&plan->outer, plan->outer.count - 1);
    ff_operand *const operand[] = OPERANDS_OF(&plan->job);
    plan->job.items = items.size;
    for (int a = 0; a < FF_REG_ARRAYS; a++) operand[a]->item_stride = items.stride[a];
}

ff_status ff_reg_prepare(ff_reg_plan *plan, const ff_call *call, const ff_reg_step *step) {
    const ff_array *field = ff_reg_main_field(step);
    const int ndim = step->reg.ndim;
    int order[3];
    int64_t shape[FF_MAX_DIM] = {1, 1, 1}, stride[FF_MAX_DIM] = {0};
    for (int d = 0; d < ndim; d++) {
        shape[d] = ff_size(field, ndim + 1 - d);
        stride[d] = ff_stride(field, ndim + 1 - d);
    }
    ff_sort_axes(ndim, shape, stride, order);
    ff_reg_job_order(ndim, order);

    ff_reg_job *job = &plan->job;
    plan->step = step;
    *job = ff_reg_job_make(&step->reg, ff_size(field, 1), order, shape);
    job->operation = step->operation;
    job->real_bits = field->bits;
    job->energy_bits = step->array[FF_REG_OUT].bits;
    job->fits_32_bits = job->channels < FF_SYM_NARROW_CHANNELS;
    ff_operand *const operand[] = OPERANDS_OF(job);
    for (int a = 0; a < FF_REG_ARRAYS; a++) {
        const ff_array *array = &step->array[a];
        job->fits_32_bits &= !array->tensor || array->fits_32_bits;
        *operand[a] = ff_operand_of(array);
        for (int d = 0; d < 3; d++)
            if (ff_reg_has_axis(ndim, d))
                operand[a]->stride[d] = ff_stride(array, ndim + 1 - order[d]);
    }
    if (step->operation == FF_REG_ENERGY)
        job->out = (ff_operand){.data = job->out.data, .channels = 1};
    FF_TRY(ff_loops_reserve(&plan->outer, call->ctx,
                            ff_max(field->rank, step->array[FF_REG_OUT].rank)));
    describe_items(plan);
    return FF_DRIVER(call, reg)->reserve(call->ctx, job);
}

void ff_reg_plan_release(ff_reg_plan *plan) {
    ff_loops_release(&plan->outer);
}

void ff_reg_plan_move(ff_reg_plan *plan, int64_t iteration) {
    ff_operand *const operand[] = OPERANDS_OF(&plan->job);
    ff_loops_move(&plan->outer, iteration, operand, plan->step->array, FF_REG_ARRAYS);
}
