/* Regularisers: the checks of options, shapes and types. */
#include <stdio.h>

#include "kernels/reg/stencils.h"
#include "lib/core/options.h"
#include "plan.h"

static ff_status check_penalty(const char *owner, const char *name, double penalty) {
    if (isfinite(penalty) && penalty >= 0) return FF_OK;
    return FF_FAIL(FF_ERROR_ARGUMENT, "%s.%s is %g, expected a finite number that is not negative",
                   owner, name, penalty);
}

static ff_status check_penalties(const char *owner, ff_penalties p) {
    FF_TRY(check_penalty(owner, "absolute", p.absolute));
    FF_TRY(check_penalty(owner, "membrane", p.membrane));
    return check_penalty(owner, "bending", p.bending);
}

static ff_status check_axis(const ff_regulariser *reg, int d) {
    FF_TRY(ff_check_flow_bound("reg", d, reg->bound[d]));
    if (isfinite(reg->voxel_size[d]) && reg->voxel_size[d] > 0) return FF_OK;
    return FF_FAIL(FF_ERROR_ARGUMENT, "reg.voxel_size[%d] is %g, expected a finite positive number",
                   d, reg->voxel_size[d]);
}

ff_status ff_reg_read(ff_regulariser *copy, const ff_regulariser *reg) {
    FF_TRY(FF_COPY_OPTIONS(copy, reg, channels));
    if (copy->kind != FF_REG_FIELD && copy->kind != FF_REG_FLOW)
        return FF_FAIL(FF_ERROR_ARGUMENT, "reg.kind is %d, expected FF_REG_FIELD or FF_REG_FLOW",
                       copy->kind);
    FF_TRY(ff_check_ndim("reg.ndim", copy->ndim));
    FF_TRY(ff_check_mode("reg.mode", copy->mode));
    for (int d = 0; d < copy->ndim; d++) FF_TRY(check_axis(copy, d));
    FF_TRY(check_penalties("reg", (ff_penalties){copy->absolute, copy->membrane, copy->bending}));
    FF_TRY(check_penalty("reg", "shears", copy->shears));
    FF_TRY(check_penalty("reg", "div", copy->div));
    if (copy->kind == FF_REG_FIELD && (copy->shears > 0 || copy->div > 0))
        return FF_FAIL(FF_ERROR_ARGUMENT, "reg.%s is set, but only a flow has that penalty",
                       copy->shears > 0 ? "shears" : "div");
    if (copy->kind == FF_REG_FLOW && copy->per_channel)
        return FF_FAIL(FF_ERROR_ARGUMENT, "reg.per_channel is set, but only a field has those");
    return FF_OK;
}

/* The centre tap is the largest in the stencil. */
static double centre_tap(const ff_reg_terms *terms) {
    return terms->absolute + 2 * (terms->nearest[0] + terms->nearest[1] + terms->nearest[2]);
}

ff_status ff_reg_check_stencil(const ff_reg_job *job, ff_type type) {
    for (int64_t c = 0; c < ff_reg_distinct_channels(job); c++) {
        const ff_reg_terms terms = ff_reg_channel_terms(job, c);
        if (!(centre_tap(&terms) < (type == FF_FLOAT32 ? FLT_MAX : DBL_MAX)))
            return FF_FAIL(FF_ERROR_ARGUMENT,
                           "reg: the penalties and voxel sizes give a stencil that overflows %s",
                           ff_type_name(type));
    }
    return FF_OK;
}

ff_status ff_reg_check_field(const ff_regulariser *reg, const ff_array *field) {
    const int64_t channels = ff_size(field, 1);
    if (reg->kind == FF_REG_FLOW && channels != reg->ndim)
        return FF_FAIL(FF_ERROR_SHAPE, "%s: shape is %s, expected a flow, whose last axis is %d",
                       field->name, ff_shape_of(field).text, reg->ndim);
    if (reg->per_channel && channels != reg->channels)
        return FF_FAIL(FF_ERROR_SHAPE,
                       "%s: shape is %s, but the penalties are for %" PRId64 " channels",
                       field->name, ff_shape_of(field).text, reg->channels);
    for (int64_t c = 0; reg->per_channel && c < channels; c++) {
        if (check_penalties("", reg->per_channel[c]) == FF_OK) continue;
        char owner[48];
        (void)sprintf(owner, "reg.per_channel[%" PRId64 "]", c);
        return check_penalties(owner, reg->per_channel[c]);
    }
    const ff_reg_job job = ff_reg_job_unsorted(reg, channels, (const int64_t[]){1, 1, 1});
    return ff_reg_check_stencil(&job, field->type);
}

static ff_status check_like_field(const ff_array *array, const ff_array *field, int ndim,
                                  bool may_have_one_channel, bool may_have_all) {
    if (!array->tensor) return FF_OK;
    FF_TRY(ff_check_spatial(array, ndim));
    FF_TRY(ff_check_same_grid(array, field, ndim));
    const int64_t channels = ff_size(array, 1);
    if ((may_have_one_channel && channels == 1) || (may_have_all && channels == ff_size(field, 1)))
        return FF_OK;
    if (!may_have_all)
        return FF_FAIL(FF_ERROR_SHAPE, "%s: shape is %s, expected 1 channel for a flow",
                       array->name, ff_shape_of(array).text);
    return FF_FAIL(FF_ERROR_SHAPE, "%s: shape is %s, expected %sthe channels of %s, %s",
                   array->name, ff_shape_of(array).text,
                   may_have_one_channel ? "1 channel or " : "", field->name,
                   ff_shape_of(field).text);
}

static ff_status check_energy_batch(const ff_array *array, const ff_array *out, int ndim) {
    for (int back = ndim + 2; back <= array->rank; back++)
        if (ff_size(array, back) != 1 && ff_size(array, back) != ff_size(out, back - ndim - 1))
            return FF_FAIL(FF_ERROR_SHAPE, "out: shape is %s, expected the batch axes of %s, %s",
                           ff_shape_of(out).text, array->name, ff_shape_of(array).text);
    return FF_OK;
}

ff_status ff_reg_check(const ff_reg_step *step, DLDevice *device) {
    const ff_array *array = step->array, *field = ff_reg_main_field(step);
    const ff_array *out = array[FF_REG_OUT].tensor ? &array[FF_REG_OUT] : field;
    const int ndim = step->reg.ndim;
    const bool is_field = step->reg.kind == FF_REG_FIELD;
    const bool is_energy = step->operation == FF_REG_ENERGY;
    const bool is_density = step->operation == FF_REG_DENSITY;
    FF_TRY(ff_check_spatial(field, ndim));
    FF_TRY(ff_reg_check_field(&step->reg, field));
    if (!is_energy) FF_TRY(check_like_field(out, field, ndim, is_density, is_field || !is_density));
    FF_TRY(check_like_field(&array[FF_REG_OTHER], field, ndim, false, true));
    FF_TRY(check_like_field(&array[FF_REG_WEIGHT], field, ndim, true, is_field));
    FF_TRY(ff_check_matrix(&array[FF_REG_HESSIAN], ff_size(field, 1)));
    for (int a = is_energy; a < FF_REG_ARRAYS; a++) {
        FF_TRY(ff_check_same_type(&array[a], field));
        FF_TRY(is_energy ? check_energy_batch(&array[a], out, ndim)
                         : ff_check_broadcast(&array[a], out, 2));
    }
    if (is_energy && (double)out->count * (double)field->count > 0x1p62)
        return FF_FAIL(FF_ERROR_SHAPE, "out: shape %s is past the limit for fields of this size",
                       ff_shape_of(out).text);
    return ff_check_placement(array, FF_REG_ARRAYS, device);
}
