#include "levels.h"

#include <string.h>

#include "kernels/common/bound.h"
#include "kernels/posdef/ldl.h"
#include "lib/reg/plan.h"

/* Semi-coarsening: a smoother acts only along the axes with the shortest voxels, so an axis is
 * coarsened only if its voxels are within this factor of those. */
#define MAX_ANISOTROPY 1.5

/* Linear interpolation has kinks, which cost too much energy once bending is the main penalty. */
static int transfer_order(const ff_regulariser *reg, double voxel_size) {
    const ff_penalties p = reg->per_channel
                               ? reg->per_channel[0]
                               : (ff_penalties){0, reg->membrane + reg->shears, reg->bending};
    return p.bending > 16 * p.membrane * voxel_size * voxel_size ? 2 : 1;
}

/* Both grids mirror about the same two points, `margin` voxels beyond their end voxels. */
static void coarsen_axis(ff_regulariser *reg, int64_t *shape, ff_resizing *resizing, int d) {
    const int64_t n = shape[d];
    const int bound = reg->bound[d];
    const double margin = ff_bound_has_zeros(bound) ? 1 : bound == FF_BOUND_DCT1 && n > 2 ? 0 : 0.5;
    shape[d] = (n + (int64_t)(2 - 2 * margin)) / 2;
    const double scale = ((double)shape[d] - 1 + 2 * margin) / ((double)n - 1 + 2 * margin);
    resizing->order[d] = transfer_order(reg, reg->voxel_size[d]);
    resizing->scale[d] = scale;
    resizing->shift[d] = margin * (scale - 1);
    reg->voxel_size[d] /= scale;
}

/* Replaces the regulariser and the shape by those of the next level, and sets the resizing from
 * that level to this one. Returns false if there is no next level. */
static bool coarsen(ff_regulariser *reg, int64_t shape[FF_MAX_DIM], ff_resizing *resizing) {
    double shortest = INFINITY;
    for (int d = 0; d < reg->ndim; d++)
        if (shape[d] > 1) shortest = fmin(shortest, reg->voxel_size[d]);
    *resizing = ff_resizing_make(reg->ndim, 0, FF_BOUND_DCT2);
    for (int d = 0; d < reg->ndim; d++) {
        resizing->anchor[d] = FF_ANCHOR_NONE;
        if (reg->bound[d] != FF_BOUND_SLIDING && reg->bound[d] != FF_BOUND_REPLICATE)
            resizing->bound[d] = reg->bound[d];
        if (shape[d] > 1 && reg->voxel_size[d] <= MAX_ANISOTROPY * shortest)
            coarsen_axis(reg, shape, resizing, d);
    }
    return shortest < INFINITY;
}

static int count_levels(const ff_system *system, const ff_field *x) {
    ff_regulariser reg = system->reg;
    ff_resizing resizing;
    int64_t shape[FF_MAX_DIM];
    memcpy(shape, x->shape + 1, sizeof shape);
    int count = 1;
    while (coarsen(&reg, shape, &resizing)) count++;
    return count;
}

static bool is_flow(const ff_system *system) {
    return system->reg.kind == FF_REG_FLOW;
}

/* A flow is transferred one component at a time, and a field all at once. */
static int64_t channels_per_transfer(const ff_system *system) {
    return is_flow(system) ? 1 : system->job.channels;
}

/* With a sliding boundary, the components of a flow have different boundaries. */
static int distinct_transfers(const ff_system *system) {
    for (int d = 0; is_flow(system) && d < system->reg.ndim; d++)
        if (system->reg.bound[d] == FF_BOUND_SLIDING) return system->reg.ndim;
    return 1;
}

/* One block of host memory holds the levels, and then their resize plans. */
static ff_status allocate(ff_levels *levels, const ff_system *system, const ff_field *x) {
    const int count = count_levels(system, x), transfers = distinct_transfers(system);
    const int hessians = system->hessian.ndim > 0, weights = system->weight.ndim > 0;
    const int resize_count = (count - 1) * (2 * transfers + hessians + weights);
    const size_t bytes = count * sizeof(ff_level) + resize_count * sizeof(ff_field_resize);
    void *memory = NULL;
    FF_TRY(ff_host_allocate(system->call->ctx, &memory, bytes));
    ff_level *first = memset(memory, 0, bytes);
    ff_field_resize *next = (ff_field_resize *)(first + count);
    *levels = (ff_levels){system->call->ctx, count, resize_count, first, next};
    for (ff_level *level = first; level < first + count - 1; level++) {
        level->restriction = next;
        level->prolongation = next += transfers;
        level->hessian_average = next += transfers;
        level->weight_average = next += hessians;
        next += weights;
    }
    return FF_OK;
}

void ff_levels_release(ff_levels *levels) {
    for (int i = 0; i < levels->resize_count; i++) ff_field_resize_release(&levels->resizes[i]);
    if (levels->level) ff_host_release(levels->ctx, levels->level);
}

/* A coarse map broadcasts along the same axes as the fine one. */
static ff_field coarse_map(ff_arena *arena, const ff_field *map, const ff_field *x,
                           int64_t channels) {
    int64_t shape[FF_MAX_DIM];
    for (int d = 0; d < x->ndim; d++) shape[d] = ff_min(map->shape[1 + d], x->shape[1 + d]);
    return map->ndim ? ff_field_make(arena, x, shape, channels) : *map;
}

/* A field of this shape in the memory of a larger one. */
static ff_field overlay(const ff_field *larger, const int64_t *shape) {
    return ff_field_make(&(ff_arena){larger->data, 0}, larger, shape, ff_field_channels(larger));
}

ff_status ff_levels_lay_out(ff_levels *levels, ff_arena *arena, const ff_system *system,
                            const ff_field *x, bool has_corrections) {
    if (levels->count == 0) FF_TRY(allocate(levels, system, x));
    const int64_t channels = ff_field_channels(x);
    ff_regulariser reg = system->reg;
    int64_t shape[FF_MAX_DIM];
    memcpy(shape, x->shape + 1, sizeof shape);
    ff_level *finest = levels->level;
    finest->system = *system;
    finest->x = finest->g = finest->residual = ff_field_make(arena, x, shape, channels);
    if (has_corrections) finest->correction = ff_field_make(arena, x, shape, channels);
    for (ff_level *fine = finest; coarsen(&reg, shape, &fine->resizing); fine++) {
        ff_level *coarse = fine + 1;
        coarse->x = ff_field_make(arena, x, shape, channels);
        coarse->g = ff_field_make(arena, x, shape, channels);
        coarse->residual = overlay(&finest->residual, shape);
        if (has_corrections) coarse->correction = overlay(&finest->correction, shape);
        /* A flow's components change units separately, so a scalar hessian becomes diagonal. */
        const ff_field *hessian = &fine->system.hessian, *weight = &fine->system.weight;
        const int64_t entries = ff_max(ff_field_channels(hessian), is_flow(system) ? channels : 1);
        const ff_field coarse_hessian = coarse_map(arena, hessian, &coarse->x, entries);
        const ff_field coarse_weight =
            coarse_map(arena, weight, &coarse->x, ff_field_channels(weight));
        ff_system_plan(&coarse->system, system->call, &reg, &coarse->x);
        ff_system_set_maps(&coarse->system, &coarse_hessian, &coarse_weight);
    }
    return FF_OK;
}

static ff_status plan_average(ff_field_resize *average, const ff_call *call, const ff_field *coarse,
                              const ff_field *fine) {
    if (!fine->ndim) return FF_OK;
    ff_resizing mean = ff_resizing_make(fine->ndim, 1, FF_BOUND_DCT2);
    for (int d = 0; d < fine->ndim; d++) mean.antialias[d] = true;
    const ff_field source = ff_field_slice(fine, 0, ff_field_channels(coarse));
    return ff_field_resize_prepare(average, call, coarse, &source, &mean, false);
}

static ff_status plan_transfers(const ff_level *fine) {
    const ff_system *system = &fine->system;
    const ff_field large = ff_field_slice(&fine->x, 0, channels_per_transfer(system)),
                   small = ff_field_slice(&fine[1].x, 0, channels_per_transfer(system));
    for (int c = 0; c < distinct_transfers(system); c++) {
        ff_resizing resizing = fine->resizing;
        if (is_flow(system) && system->reg.bound[c] == FF_BOUND_SLIDING)
            resizing.bound[c] = FF_BOUND_DST2;
        FF_TRY(ff_field_resize_prepare(&fine->restriction[c], system->call, &small, &large,
                                       &resizing, true));
        FF_TRY(ff_field_resize_prepare(&fine->prolongation[c], system->call, &large, &small,
                                       &resizing, false));
    }
    FF_TRY(plan_average(fine->hessian_average, system->call, &fine[1].system.hessian,
                        &system->hessian));
    return plan_average(fine->weight_average, system->call, &fine[1].system.weight,
                        &system->weight);
}

ff_status ff_levels_reserve(ff_levels *levels) {
    for (const ff_level *fine = levels->level; fine + 1 < levels->level + levels->count; fine++) {
        FF_TRY(ff_reg_check_stencil(&fine[1].system.job,
                                    fine->x.bits == 32 ? FF_FLOAT32 : FF_FLOAT64));
        FF_TRY(plan_transfers(fine));
    }
    return FF_OK;
}

/* A flow is in voxels, so this factor converts component c from the next level to this one. */
static double unit_ratio(const ff_level *fine, int64_t c) {
    return is_flow(&fine->system) ? 1 / fine->resizing.scale[c] : 1;
}

/* Converts the next level's hessian to the units of that level's flow. */
static ff_status rescale_hessian(const ff_level *fine) {
    const ff_field *hessian = &fine[1].system.hessian;
    const int n = hessian->ndim;
    for (int i = 0; i < n; i++) {
        for (int j = i; j < n && ff_sym_entry(n, i, j) < ff_field_channels(hessian); j++) {
            const ff_field entry = ff_field_slice(hessian, ff_sym_entry(n, i, j), 1);
            FF_TRY(ff_field_scale(fine->system.call, &entry,
                                  unit_ratio(fine, i) * unit_ratio(fine, j)));
        }
    }
    return FF_OK;
}

ff_status ff_levels_set_up(ff_levels *levels, const ff_system *system) {
    levels->level->system = *system;
    for (const ff_level *fine = levels->level; fine + 1 < levels->level + levels->count; fine++) {
        const ff_system *from = &fine->system, *to = &fine[1].system;
        if (from->weight.ndim)
            FF_TRY(ff_field_resize_run(fine->weight_average, system->call, &to->weight,
                                       &from->weight));
        if (from->hessian.ndim)
            FF_TRY(ff_field_resize_run(fine->hessian_average, system->call, &to->hessian,
                                       &from->hessian));
        if (is_flow(system)) FF_TRY(rescale_hessian(fine));
    }
    return FF_OK;
}

ff_status ff_level_restrict(const ff_level *fine, const ff_field *field) {
    const ff_call *call = fine->system.call;
    const int64_t count = channels_per_transfer(&fine->system);
    double volume = 1; /* of a coarse voxel, in fine ones */
    for (int d = 0; d < field->ndim; d++) volume /= fine->resizing.scale[d];
    for (int64_t c = 0; c < ff_field_channels(field); c += count) {
        const ff_field in = ff_field_slice(field, c, count),
                       out = ff_field_slice(&fine[1].g, c, count);
        FF_TRY(ff_field_resize_run(&fine->restriction[c % distinct_transfers(&fine->system)], call,
                                   &out, &in));
        FF_TRY(ff_field_scale(call, &out, unit_ratio(fine, c) / volume));
    }
    return FF_OK;
}

ff_status ff_level_prolong(const ff_level *fine, const ff_field *field) {
    const ff_call *call = fine->system.call;
    const int64_t count = channels_per_transfer(&fine->system);
    for (int64_t c = 0; c < ff_field_channels(field); c += count) {
        const ff_field in = ff_field_slice(&fine[1].x, c, count),
                       out = ff_field_slice(field, c, count);
        FF_TRY(ff_field_scale(call, &in, unit_ratio(fine, c)));
        FF_TRY(ff_field_resize_run(&fine->prolongation[c % distinct_transfers(&fine->system)], call,
                                   &out, &in));
    }
    return FF_OK;
}
