#include "spectral.h"

#include "kernels/reg/stencils.h"

/* It has the axes and the penalties, and x as its `out`. */
static ff_reg_job job_of(const ff_system *system, const ff_field *x) {
    int order[3];
    ff_field_order(x, order);
    ff_reg_spread_order(x->ndim, order);
    ff_reg_job job = ff_reg_job_make(&system->reg, ff_field_channels(x), order, x->shape + 1);
    job.real_bits = x->bits;
    job.items = x->shape[0];
    job.out = ff_field_operand(x, order);
    return job;
}

static bool couples_waves(const ff_reg_job *job) {
    bool all_do = ff_reg_has_cross(job);
    for (int d = 0; d < 3; d++) {
        const ff_reg_axis *axis = &job->axis[d];
        if (ff_reg_has_axis(job->ndim, d))
            all_do &= axis->bound == FF_BOUND_DFT || axis->bound != axis->own_bound;
    }
    return all_do;
}

bool ff_spectral_is_exact(const ff_system *system, const ff_field *model) {
    const ff_reg_job job = job_of(system, model);
    const ff_field *hessian = &system->hessian;
    bool has_absolute = hessian->ndim > 0;
    for (int64_t c = 0; c < ff_reg_distinct_channels(&job); c++)
        has_absolute |= (job.per_channel ? job.per_channel[c] : job.penalties).absolute > 0;
    bool is_exact = !system->weight.ndim && ff_field_voxels(hessian) == 1 &&
                    ff_field_channels(hessian) <= job.channels &&
                    (!ff_reg_has_cross(&job) || couples_waves(&job));
    for (int d = 0; d < 3; d++)
        is_exact &= !(job.axis[d].bound == FF_BOUND_ZERO && job.reach == 2) &&
                    !(job.axis[d].bound == FF_BOUND_DCT1 && has_absolute);
    return is_exact;
}

ff_status ff_spectral_prepare(ff_spectral *spectral, const ff_system *system,
                              const ff_field *spare) {
    const int64_t channels = ff_field_channels(spare);
    void *memory = NULL;
    FF_TRY(
        ff_host_allocate(system->call->ctx, &memory, (size_t)channels * sizeof *spectral->means));
    *spectral = (ff_spectral){system, memory};
    ff_dots weight[FF_MAX_ITEMS], hessian[FF_MAX_ITEMS];
    for (int i = 0; i < FF_MAX_ITEMS; i++) {
        weight[i].dot[0] = 1;
        hessian[i].dot[0] = 0;
    }
    for (int64_t c = 0; c < channels; c++) {
        if (c < ff_field_channels(&system->weight))
            FF_TRY(ff_field_summarise(system->call, weight, &system->weight, c, spare));
        if (c < ff_field_channels(&system->hessian))
            FF_TRY(ff_field_summarise(system->call, hessian, &system->hessian, c, spare));
        for (int i = 0; i < FF_MAX_ITEMS; i++)
            spectral->means[c][i] = (struct ff_means){weight[i].dot[0], hessian[i].dot[0]};
    }
    return FF_OK;
}

void ff_spectral_release(ff_spectral *spectral) {
    if (spectral->system) ff_host_release(spectral->system->call->ctx, spectral->means);
}

double ff_spectral_least_eigenvalue(const ff_spectral *spectral, const ff_field *x, int64_t item) {
    const ff_reg_job job = job_of(spectral->system, x);
    double least = INFINITY;
    for (int64_t c = 0; c < job.channels; c++) {
        const struct ff_means mean = spectral->means[c][item];
        least = fmin(least, mean.weight * ff_reg_channel_terms(&job, c).absolute + mean.hessian);
    }
    return fmax(least, 0);
}

/* One channel along axis d. Lines go together along the inner axes, unless those are short. */
static ff_status transform(const ff_call *call, const ff_divide_job *divide, int channel, int d,
                           bool is_transposed) {
    const ff_reg_job *reg = &divide->reg;
    const ff_reg_axis *axis = &reg->axis[d];
    int64_t outer = 1, inner = 1;
    for (int e = 0; e < 3; e++) *(e < d ? &outer : &inner) *= e == d ? 1 : reg->axis[e].size;
    const bool is_own = reg->kind == FF_REG_FLOW && axis->component == channel;
    ff_transform_job job = {(char *)reg->out.data +
                                channel * reg->out.channel_stride * (reg->real_bits / 8),
                            reg->real_bits,
                            is_own ? axis->own_bound : axis->bound,
                            is_own && divide->is_coupled,
                            is_transposed,
                            axis->size,
                            inner,
                            {reg->items, outer, inner},
                            {reg->out.item_stride, axis->size * inner, 1}};
    if (inner < 8 && outer > inner) {
        FF_SWAP(job.count[1], job.count[2]);
        FF_SWAP(job.stride[1], job.stride[2]);
    }
    return axis->size > 1 ? FF_DRIVER(call, spectral)->transform(call->ctx, &job) : FF_OK;
}

ff_status ff_spectral_solve(const ff_spectral *spectral, const ff_field *x) {
    const ff_system *system = spectral->system;
    const ff_call *call = system->call;
    const int together = system->reg.kind == FF_REG_FLOW ? x->ndim : 1;
    for (int64_t first = 0; first < ff_field_channels(x); first += together) {
        ff_divide_job job = {.reg = job_of(system, x)};
        job.reg.out.data = ff_field_slice(x, first, together).data;
        job.is_coupled = couples_waves(&job.reg);
        FF_SWAP(job.elastic, job.reg.elastic);
        if (job.reg.per_channel) job.reg.penalties = job.reg.per_channel[first];
        for (int64_t i = 0; i < job.reg.items; i++) {
            job.scale[i] = spectral->means[first][i].weight;
            for (int c = 0; c < together; c++)
                job.shift[i][c] = spectral->means[first + c][i].hessian;
        }
        for (int i = 0; i < 3 * together; i++) FF_TRY(transform(call, &job, i / 3, i % 3, false));
        FF_TRY(FF_DRIVER(call, spectral)->divide(call->ctx, &job));
        for (int i = 3 * together - 1; i >= 0; i--)
            FF_TRY(transform(call, &job, i / 3, i % 3, true));
    }
    return FF_OK;
}
