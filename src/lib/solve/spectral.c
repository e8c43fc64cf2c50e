#include "spectral.h"

#include "kernels/reg/stencils.h"

/* Whether a flow has cross terms, and they couple only eigenmodes with the same index. */
static bool has_diagonal_cross_terms(const ff_reg_job *job) {
    bool is_diagonal = ff_reg_has_cross(job);
    for (int d = 0; d < 3; d++) {
        const ff_reg_axis *axis = &job->axis[d];
        if (ff_reg_has_axis(job->ndim, d))
            is_diagonal &= axis->bound == FF_BOUND_DFT || axis->bound != axis->own_bound;
    }
    return is_diagonal;
}

bool ff_spectral_is_exact(const ff_system *system) {
    const ff_reg_job *job = &system->job;
    const ff_field *hessian = &system->hessian;
    bool has_absolute = hessian->ndim > 0;
    for (int64_t c = 0; c < ff_reg_distinct_channels(job); c++)
        has_absolute |= (job->per_channel ? job->per_channel[c] : job->penalties).absolute > 0;
    bool is_exact = !system->weight.ndim && ff_field_voxels(hessian) == 1 &&
                    ff_field_channels(hessian) <= job->channels &&
                    (!ff_reg_has_cross(job) || has_diagonal_cross_terms(job));
    for (int d = 0; d < 3; d++)
        is_exact &= !(job->axis[d].bound == FF_BOUND_ZERO && job->radius == 2) &&
                    !(job->axis[d].bound == FF_BOUND_DCT1 && has_absolute);
    return is_exact;
}

/* A flow's components are divided together, and a field's channels one at a time. */
static int channels_per_divide(const ff_system *system) {
    return system->job.kind == FF_REG_FLOW ? system->job.ndim : 1;
}

/* For the channels of x from `first` on, without the means. */
static ff_divide_job divide_job_of(const ff_system *system, const ff_field *x, int64_t first) {
    const ff_field slice = ff_field_slice(x, first, channels_per_divide(system));
    ff_divide_job job = {.reg = system->job,
                         .elastic = system->job.elastic,
                         .is_coupled = has_diagonal_cross_terms(&system->job)};
    job.reg.out = ff_field_operand(&slice, system->order);
    job.reg.elastic = 0;
    if (job.reg.per_channel) job.reg.penalties = job.reg.per_channel[first];
    return job;
}

/* One channel along axis d. Lines are grouped along the inner axes, unless those are short. */
static ff_transform_job transform_job_of(const ff_divide_job *divide, int channel, int d,
                                         bool is_transposed) {
    const ff_reg_job *reg = &divide->reg;
    const ff_reg_axis *axis = &reg->axis[d];
    int64_t outer = 1, inner = 1;
    for (int e = 0; e < d; e++) outer *= reg->axis[e].size;
    for (int e = d + 1; e < 3; e++) inner *= reg->axis[e].size;
    const bool is_own = reg->kind == FF_REG_FLOW && axis->component == channel;
    ff_transform_job job = {.data = (char *)reg->out.data +
                                    channel * reg->out.channel_stride * (reg->real_bits / 8),
                            .real_bits = reg->real_bits,
                            .bound = is_own ? axis->own_bound : axis->bound,
                            .is_quadrature = is_own && divide->is_coupled,
                            .is_transposed = is_transposed,
                            .size = axis->size,
                            .step = inner,
                            .count = {reg->items, outer, inner},
                            .stride = {reg->out.item_stride, axis->size * inner, 1}};
    if (inner < 8 && outer > inner) {
        FF_SWAP(job.count[1], job.count[2]);
        FF_SWAP(job.stride[1], job.stride[2]);
    }
    return job;
}

/* Passes the transform of each channel and axis to a function of the driver. The transposed
 * transforms go in the reverse order. */
static ff_status for_each_transform(const ff_system *system, const ff_divide_job *divide,
                                    bool is_transposed,
                                    ff_status (*function)(ff_context *, const ff_transform_job *)) {
    const int count = 3 * channels_per_divide(system);
    for (int step = 0; step < count; step++) {
        const int i = is_transposed ? count - 1 - step : step;
        const ff_transform_job job = transform_job_of(divide, i / 3, i % 3, is_transposed);
        if (job.size > 1) FF_TRY(function(system->call->ctx, &job));
    }
    return FF_OK;
}

ff_status ff_spectral_reserve(ff_spectral *spectral, const ff_system *system, const ff_field *x) {
    ff_context *ctx = system->call->ctx;
    spectral->system = system;
    if (!spectral->means) {
        void *memory = NULL;
        FF_TRY(
            ff_host_allocate(ctx, &memory, (size_t)system->job.channels * sizeof *spectral->means));
        spectral->means = memory;
    }
    const ff_spectral_driver *driver = FF_DRIVER(system->call, spectral);
    const ff_divide_job job = divide_job_of(system, x, 0);
    FF_TRY(for_each_transform(system, &job, false, driver->reserve_transform));
    return driver->reserve_divide ? driver->reserve_divide(ctx, &job) : FF_OK;
}

void ff_spectral_release(ff_spectral *spectral) {
    if (spectral->means) ff_host_release(spectral->system->call->ctx, spectral->means);
}

ff_status ff_spectral_set_up(ff_spectral *spectral, const ff_field *scratch) {
    const ff_system *system = spectral->system;
    ff_dots weight[FF_MAX_ITEMS], hessian[FF_MAX_ITEMS];
    for (int64_t i = 0; i < system->job.items; i++) {
        weight[i].dot[0] = 1;
        hessian[i].dot[0] = 0;
    }
    for (int64_t c = 0; c < system->job.channels; c++) {
        if (c < ff_field_channels(&system->weight))
            FF_TRY(ff_field_statistics(system->call, weight, &system->weight, c, scratch));
        if (c < ff_field_channels(&system->hessian))
            FF_TRY(ff_field_statistics(system->call, hessian, &system->hessian, c, scratch));
        for (int64_t i = 0; i < system->job.items; i++)
            spectral->means[c][i] = (ff_means){weight[i].dot[0], hessian[i].dot[0]};
    }
    return FF_OK;
}

double ff_spectral_min_eigenvalue(const ff_spectral *spectral, int64_t item) {
    const ff_reg_job *job = &spectral->system->job;
    double min = INFINITY;
    for (int64_t c = 0; c < job->channels; c++) {
        const ff_means mean = spectral->means[c][item];
        min = fmin(min, mean.weight * ff_reg_channel_terms(job, c).absolute + mean.hessian);
    }
    return fmax(min, 0);
}

ff_status ff_spectral_solve(const ff_spectral *spectral, const ff_field *x) {
    const ff_system *system = spectral->system;
    const ff_spectral_driver *driver = FF_DRIVER(system->call, spectral);
    const int channels = channels_per_divide(system);
    for (int64_t first = 0; first < system->job.channels; first += channels) {
        ff_divide_job job = divide_job_of(system, x, first);
        for (int64_t i = 0; i < job.reg.items; i++) {
            job.scale[i] = spectral->means[first][i].weight;
            for (int c = 0; c < channels; c++)
                job.shift[i][c] = spectral->means[first + c][i].hessian;
        }
        FF_TRY(for_each_transform(system, &job, false, driver->transform));
        FF_TRY(driver->divide(system->call->ctx, &job));
        FF_TRY(for_each_transform(system, &job, true, driver->transform));
    }
    return FF_OK;
}
