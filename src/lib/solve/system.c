#include "system.h"

#include "kernels/posdef/ldl.h"
#include "kernels/reg/stencils.h"
#include "lib/reg/plan.h"

void ff_system_plan(ff_system *system, const ff_call *call, const ff_regulariser *reg,
                    const ff_field *x) {
    system->call = call;
    system->reg = *reg;
    system->hessian = system->weight = (ff_field){0};
    ff_field_order(x, system->order);
    ff_reg_job_order(x->ndim, system->order);
    system->job = ff_reg_job_make(reg, ff_field_channels(x), system->order, x->shape + 1);
    system->job.real_bits = x->bits;
    system->job.items = x->shape[0];
}

void ff_system_set_maps(ff_system *system, const ff_field *hessian, const ff_field *weight) {
    ff_reg_job *job = &system->job;
    system->hessian = *hessian;
    system->weight = *weight;
    job->hessian = ff_field_operand(hessian, system->order);
    job->weight = ff_field_operand(weight, system->order);
    job->fits_32_bits = job->channels < FF_SYM_NARROW_CHANNELS && ff_field_fits_32_bits(hessian) &&
                        ff_field_fits_32_bits(weight);
}

/* The axes are not sorted, so that the rounding does not depend on the layout of x. */
ff_diagonal ff_system_diagonal(const ff_system *system, int64_t channel) {
    const ff_reg_job job = ff_reg_job_unsorted(&system->reg, 1, (const int64_t[]){1, 1, 1});
    const ff_reg_terms terms = ff_reg_channel_terms(&job, channel);
    return (ff_diagonal){terms.absolute,
                         2 * (terms.nearest[0] + terms.nearest[1] + terms.nearest[2])};
}

/* A field that the operation does not have is NULL. */
static ff_reg_job job_of(const ff_system *system, ff_reg_operation operation, const ff_field *out,
                         const ff_field *x, const ff_field *g) {
    ff_reg_job job = system->job;
    job.operation = operation;
    const ff_field *const fields[] = {out, x, g};
    ff_operand *const operands[] = {&job.out, &job.x, &job.other};
    for (int a = 0; a < 3; a++) {
        if (!fields[a]) continue;
        *operands[a] = ff_field_operand(fields[a], system->order);
        job.fits_32_bits &= ff_field_fits_32_bits(fields[a]);
    }
    return job;
}

ff_status ff_system_reserve(const ff_system *system, ff_reg_operation operation, const ff_field *x,
                            const ff_field *g) {
    const ff_reg_job job = job_of(system, operation, operation == FF_REG_RELAX ? NULL : x,
                                  operation == FF_REG_PRECOND ? NULL : x, g);
    return FF_DRIVER(system->call, reg)->reserve(system->call->ctx, &job);
}

static ff_status run(const ff_system *system, const ff_reg_job *job) {
    return FF_DRIVER(system->call, reg)->run(system->call->ctx, job);
}

ff_status ff_system_multiply(const ff_system *system, const ff_field *out, const ff_field *x) {
    const ff_reg_job job = job_of(system, FF_REG_MATVEC, out, x, NULL);
    return run(system, &job);
}

ff_status ff_system_residual(const ff_system *system, const ff_field *out, const ff_field *x,
                             const ff_field *g) {
    const ff_reg_job job = job_of(system, FF_REG_MATVEC, out, x, g);
    return run(system, &job);
}

ff_status ff_system_jacobi(const ff_system *system, const ff_field *out, const ff_field *g) {
    const ff_reg_job job = job_of(system, FF_REG_PRECOND, out, NULL, g);
    return run(system, &job);
}

ff_status ff_system_gauss_seidel(const ff_system *system, const ff_field *x, const ff_field *g,
                                 int sweeps) {
    const ff_reg_job job = job_of(system, FF_REG_RELAX, NULL, x, g);
    for (int sweep = 0; sweep < sweeps; sweep++) FF_TRY(run(system, &job));
    return FF_OK;
}
