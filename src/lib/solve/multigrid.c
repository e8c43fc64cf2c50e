#include "multigrid.h"

#include "kernels/common/bound.h"
#include "kernels/posdef/ldl.h"

/* Relaxation smooths only along the finest axes, so one with longer voxels waits for those. */
#define COARSENED_WITHIN 1.5

/* A coarse sweep is cheap, and makes up for the coarse matrix not being the fine one's projection.
 */
enum { FINE_SWEEPS = 1, COARSE_SWEEPS = 2, JACOBI_SWEEPS = 2 };

static bool is_flow(const ff_level *level) {
    return level->system.reg.kind == FF_REG_FLOW;
}

/* Linear interpolation has kinks, which cost too much once bending is the main penalty. */
static int transfer_order(const ff_regulariser *reg, double voxel_size) {
    const ff_penalties p = reg->per_channel
                               ? reg->per_channel[0]
                               : (ff_penalties){0, reg->membrane + reg->shears, reg->bending};
    return p.bending > 16 * p.membrane * voxel_size * voxel_size ? 2 : 1;
}

/* Both grids mirror about the same two points, `margin` voxels beyond their end voxels. */
static int64_t coarsen_axis(ff_level *fine, int d) {
    const ff_regulariser *reg = &fine->system.reg;
    const int64_t n = fine->x.shape[1 + d];
    const int bound = reg->bound[d];
    const double margin = ff_bound_has_zeros(bound) ? 1 : bound == FF_BOUND_DCT1 && n > 2 ? 0 : 0.5;
    const int64_t m = (n + (int64_t)(2 - 2 * margin)) / 2;
    const double scale = ((double)m - 1 + 2 * margin) / ((double)n - 1 + 2 * margin);
    fine->transfer.order[d] = transfer_order(reg, reg->voxel_size[d]);
    fine->transfer.scale[d] = scale;
    fine->transfer.shift[d] = margin * (scale - 1);
    return m;
}

/* Returns false at the last level. */
static bool choose_coarse_shape(ff_level *fine, int64_t shape[FF_MAX_DIM]) {
    const ff_regulariser *reg = &fine->system.reg;
    double finest = INFINITY;
    for (int d = 0; d < reg->ndim; d++)
        if (fine->x.shape[1 + d] > 1) finest = fmin(finest, reg->voxel_size[d]);
    fine->transfer = ff_resizing_make(reg->ndim, 0, FF_BOUND_DCT2);
    for (int d = 0; d < reg->ndim; d++) {
        shape[d] = fine->x.shape[1 + d];
        fine->transfer.anchor[d] = FF_ANCHOR_NONE;
        if (reg->bound[d] != FF_BOUND_SLIDING && reg->bound[d] != FF_BOUND_REPLICATE)
            fine->transfer.bound[d] = reg->bound[d];
        if (shape[d] > 1 && reg->voxel_size[d] <= COARSENED_WITHIN * finest)
            shape[d] = coarsen_axis(fine, d);
    }
    return finest < INFINITY;
}

/* It goes on broadcasting along the axes that it did. */
static ff_field coarse_map(ff_arena *arena, const ff_field *map, const ff_field *x,
                           int64_t channels) {
    int64_t shape[FF_MAX_DIM];
    for (int d = 0; d < x->ndim; d++) shape[d] = ff_min(map->shape[1 + d], x->shape[1 + d]);
    return map->ndim ? ff_field_make(arena, x, shape, channels) : *map;
}

void ff_multigrid_lay_out(ff_multigrid *m, ff_arena *arena, const ff_system *system,
                          const ff_field *model) {
    const int64_t channels = ff_field_channels(model);
    const ff_arena spare = *arena;
    ff_level *level = m->level;
    level->system = *system;
    level->x = level->spare = ff_field_make(arena, model, model->shape + 1, channels);
    for (int64_t shape[FF_MAX_DIM]; choose_coarse_shape(level, shape); level++) {
        ff_level *coarse = level + 1;
        ff_arena shared = spare;
        coarse->x = ff_field_make(arena, model, shape, channels);
        coarse->g = ff_field_make(arena, model, shape, channels);
        coarse->spare = ff_field_make(&shared, model, shape, channels);
        coarse->system = level->system;
        for (int d = 0; d < model->ndim; d++)
            coarse->system.reg.voxel_size[d] /= level->transfer.scale[d];
        const ff_field *hessian = &level->system.hessian, *weight = &level->system.weight;
        coarse->system.hessian =
            coarse_map(arena, hessian, &coarse->x,
                       ff_max(ff_field_channels(hessian), is_flow(level) ? channels : 1));
        coarse->system.weight = coarse_map(arena, weight, &coarse->x, ff_field_channels(weight));
    }
    m->count = (int)(level - m->level) + 1;
    m->is_symmetric = false;
}

void ff_multigrid_lay_out_symmetric(ff_multigrid *m, ff_arena *arena) {
    const ff_arena start = *arena;
    for (int i = 0; i < m->count; i++) {
        const ff_field *like = &m->level[i].spare;
        ff_arena shared = start;
        m->level[i].change =
            ff_field_make(i ? &shared : arena, like, like->shape + 1, ff_field_channels(like));
    }
}

/* A flow is in voxels, so a coarse one's component c is worth this many of the fine one's. */
static double unit_of(const ff_level *fine, int64_t c) {
    return is_flow(fine) ? 1 / fine->transfer.scale[c] : 1;
}

static ff_status scale_channel(const ff_call *call, const ff_field *field, int64_t channel,
                               double factor) {
    const ff_field slice = ff_field_slice(field, channel, 1);
    return ff_field_scale(call, &slice, factor);
}

static ff_status average(const ff_call *call, const ff_field *coarse, const ff_field *fine) {
    if (!fine->ndim) return FF_OK;
    ff_resizing mean = ff_resizing_make(fine->ndim, 1, FF_BOUND_DCT2);
    for (int d = 0; d < fine->ndim; d++) mean.antialias[d] = true;
    const ff_field source = ff_field_slice(fine, 0, ff_field_channels(coarse));
    return ff_resize(call->ctx, FF_TENSOR(coarse), FF_TENSOR(&source), &mean);
}

ff_status ff_multigrid_prepare(const ff_multigrid *m) {
    const ff_call *call = m->level->system.call;
    for (const ff_level *fine = m->level; fine + 1 < m->level + m->count; fine++) {
        const ff_field *hessian = &fine[1].system.hessian;
        FF_TRY(average(call, &fine[1].system.weight, &fine->system.weight));
        FF_TRY(average(call, hessian, &fine->system.hessian));
        const int n = is_flow(fine) ? hessian->ndim : 0;
        for (int i = 0; i < n; i++)
            for (int j = i; j < n && ff_sym_entry(n, i, j) < ff_field_channels(hessian); j++)
                FF_TRY(scale_channel(call, hessian, ff_sym_entry(n, i, j),
                                     unit_of(fine, i) * unit_of(fine, j)));
    }
    return FF_OK;
}

/* Between `field`, on this level, and the next level's g or x. Interpolating spoils that x. */
static ff_status transfer(const ff_level *fine, const ff_field *field, bool restricts) {
    const ff_call *call = fine->system.call;
    const int64_t channels = ff_field_channels(field), together = is_flow(fine) ? 1 : channels;
    double volume = 1;
    for (int d = 0; d < field->ndim; d++) volume /= fine->transfer.scale[d];
    for (int64_t c = 0; c < channels; c += together) {
        const ff_field own = ff_field_slice(field, c, together);
        const ff_field coarse = ff_field_slice(restricts ? &fine[1].g : &fine[1].x, c, together);
        ff_resizing resizing = fine->transfer;
        if (is_flow(fine) && fine->system.reg.bound[c] == FF_BOUND_SLIDING)
            resizing.bound[c] = FF_BOUND_DST2;
        if (restricts)
            FF_TRY(ff_restrict(call->ctx, FF_TENSOR(&coarse), FF_TENSOR(&own), &resizing));
        FF_TRY(ff_field_scale(call, &coarse, unit_of(fine, c) / (restricts ? volume : 1)));
        if (!restricts)
            FF_TRY(ff_resize(call->ctx, FF_TENSOR(&own), FF_TENSOR(&coarse), &resizing));
    }
    return FF_OK;
}

/* Jacobi overshoots by at most the number of voxels in one of L's squared differences. It converges
 * if that times the damping is below 2. */
static double damping_of(const ff_regulariser *reg) {
    const bool is_elastic = reg->kind == FF_REG_FLOW && (reg->shears > 0 || reg->div > 0);
    return 1.5 / (is_elastic ? 6 : reg->bending > 0 || reg->per_channel ? 4 : 2);
}

static ff_status smooth_by_jacobi(const ff_level *level) {
    const ff_system *system = &level->system;
    ff_axpby_job add = ff_axpby_make(&level->x, &level->x, &level->change);
    for (int64_t i = 0; i < level->x.shape[0]; i++) add.b[i] = damping_of(&system->reg);
    for (int sweep = 0; sweep < JACOBI_SWEEPS; sweep++) {
        FF_TRY(ff_system_residual(system, &level->spare, &level->x, &level->g));
        FF_TRY(ff_system_precond(system, &level->change, &level->spare));
        FF_TRY(FF_DRIVER(system->call, blas1)->run(system->call->ctx, &add, NULL));
    }
    return FF_OK;
}

static ff_status smooth(const ff_multigrid *m, const ff_level *level) {
    if (m->is_symmetric) return smooth_by_jacobi(level);
    return ff_system_relax(&level->system, &level->x, &level->g,
                           level == m->level ? FINE_SWEEPS : COARSE_SWEEPS);
}

/* A V-cycle from the x of level `top`. */
static ff_status improve(const ff_multigrid *m, const ff_level *top) {
    const ff_call *call = top->system.call;
    const ff_level *level = top;
    for (; level + 1 < m->level + m->count; level++) {
        FF_TRY(smooth(m, level));
        FF_TRY(ff_system_residual(&level->system, &level->spare, &level->x, &level->g));
        FF_TRY(transfer(level, &level->spare, true));
        FF_TRY(ff_field_scale(call, &level[1].x, 0));
    }
    FF_TRY(smooth(m, level));
    while (level > top) {
        level--;
        FF_TRY(transfer(level, &level->spare, false));
        const ff_axpby_job add = ff_axpby_make(&level->x, &level->x, &level->spare);
        FF_TRY(FF_DRIVER(call, blas1)->run(call->ctx, &add, NULL));
        FF_TRY(smooth(m, level));
    }
    return FF_OK;
}

ff_status ff_multigrid_cycle(ff_multigrid *m, const ff_field *x, const ff_field *g, bool is_full) {
    ff_level *level = m->level;
    level->x = *x;
    level->g = *g;
    for (; is_full && level + 1 < m->level + m->count; level++)
        FF_TRY(transfer(level, &level->g, true));
    FF_TRY(ff_field_scale(level->system.call, &level->x, 0));
    FF_TRY(improve(m, level));
    while (level > m->level) {
        level--;
        FF_TRY(transfer(level, &level->x, false));
        FF_TRY(improve(m, level));
    }
    return FF_OK;
}
