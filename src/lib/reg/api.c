/* Regularisers: the public functions on fields. */
#include "lib/core/clear.h"
#include "plan.h"

typedef struct {
    const DLTensor *tensor;
    const char *name; /* NULL if the operation has no such array */
    int usage;
} argument;

static ff_status run(ff_context *ctx, ff_reg_operation operation, const ff_regulariser *reg,
                     int repeats, const argument arguments[FF_REG_ARRAYS]) {
    ff_reg_step step = {.operation = operation};
    for (int a = 0; a < FF_REG_ARRAYS; a++)
        if (arguments[a].name)
            FF_TRY(ff_array_from(&step.array[a], arguments[a].tensor, arguments[a].name,
                                 arguments[a].usage));
    FF_TRY(ff_reg_read(&step.reg, reg));
    if (operation != FF_REG_MATVEC && operation != FF_REG_DIAG && operation != FF_REG_DENSITY)
        step.reg.mode = FF_MODE_SET;
    DLDevice device;
    FF_TRY(ff_reg_check(&step, &device));

    FF_SCOPED(ff_call_end) ff_call call = {0};
    FF_TRY(ff_call_begin(&call, ctx, device));
    const ff_array *out = &step.array[operation == FF_REG_RELAX ? FF_REG_X : FF_REG_OUT];
    if (out->count == 0) return FF_OK;
    if (ff_reg_main_field(&step)->count == 0) /* a sum over no channels */
        return step.reg.mode == FF_MODE_SET ? ff_clear(&call, out) : FF_OK;
    FF_SCOPED(ff_reg_plan_release) ff_reg_plan plan = {0};
    FF_TRY(ff_reg_prepare(&plan, &call, &step));
    for (int64_t i = 0, total = ff_loops_total(&plan.outer); i < total; i++) {
        ff_reg_plan_move(&plan, i);
        for (int r = 0; r < repeats; r++) FF_TRY(FF_DRIVER(&call, reg)->run(call.ctx, &plan.job));
    }
    return FF_OK;
}

#define OUT [FF_REG_OUT] = {out, "out", FF_OUTPUT}
#define X [FF_REG_X] = {x, "x", FF_INPUT}
#define G [FF_REG_OTHER] = {g, "g", FF_INPUT}
#define HESSIAN [FF_REG_HESSIAN] = {hessian, "hessian", FF_OPTIONAL}
#define WEIGHT [FF_REG_WEIGHT] = {weight, "weight", FF_OPTIONAL}

ff_status ff_reg_matvec(ff_context *ctx, const DLTensor *out, const DLTensor *x,
                        const DLTensor *hessian, const DLTensor *weight,
                        const ff_regulariser *reg) {
    const argument arguments[FF_REG_ARRAYS] = {OUT, X, HESSIAN, WEIGHT};
    return run(ctx, FF_REG_MATVEC, reg, 1, arguments);
}

ff_status ff_reg_diag(ff_context *ctx, const DLTensor *out, const DLTensor *weight,
                      const ff_regulariser *reg) {
    const argument arguments[FF_REG_ARRAYS] = {OUT, WEIGHT};
    return run(ctx, FF_REG_DIAG, reg, 1, arguments);
}

ff_status ff_reg_energy(ff_context *ctx, const DLTensor *out, const DLTensor *x,
                        const DLTensor *weight, const ff_regulariser *reg) {
    const argument arguments[FF_REG_ARRAYS] = {OUT, X, WEIGHT};
    return run(ctx, FF_REG_ENERGY, reg, 1, arguments);
}

ff_status ff_reg_density(ff_context *ctx, const DLTensor *out, const DLTensor *x, const DLTensor *y,
                         const ff_regulariser *reg) {
    const argument arguments[FF_REG_ARRAYS] = {OUT, X, [FF_REG_OTHER] = {y, "y", FF_OPTIONAL}};
    return run(ctx, FF_REG_DENSITY, reg, 1, arguments);
}

ff_status ff_reg_precond(ff_context *ctx, const DLTensor *out, const DLTensor *g,
                         const DLTensor *hessian, const DLTensor *weight,
                         const ff_regulariser *reg) {
    const argument arguments[FF_REG_ARRAYS] = {OUT, G, HESSIAN, WEIGHT};
    return run(ctx, FF_REG_PRECOND, reg, 1, arguments);
}

ff_status ff_reg_relax(ff_context *ctx, const DLTensor *x, const DLTensor *g,
                       const DLTensor *hessian, const DLTensor *weight, const ff_regulariser *reg,
                       int sweeps) {
    if (sweeps < 0) return FF_FAIL(FF_ERROR_ARGUMENT, "sweeps is %d, expected 0 or more", sweeps);
    const argument arguments[FF_REG_ARRAYS] = {
        [FF_REG_X] = {x, "x", FF_OUTPUT}, G, HESSIAN, WEIGHT};
    return run(ctx, FF_REG_RELAX, reg, sweeps, arguments);
}
