/* Regularisers: the product without weights, through a ring of layers in shared memory.
 *
 * A column is one channel of one position on axis 2, so a warp reads and writes whole lines of an
 * interleaved field. Boundaries are applied as a layer is loaded, so the stencils see no face. */
#ifndef FF_CUDA_REG_RING_H
#define FF_CUDA_REG_RING_H

#include "args.h"

#include "kernels/posdef/ldl.h"

enum {
    FF_RING_OUTPUTS = FF_RING_THREAD_BYTES / sizeof(ff_real),
    FF_RING_ROWS = FF_BLOCK_THREADS / FF_RING_COLUMNS * FF_RING_OUTPUTS,
    FF_RING_ROWS_AT_ONCE = FF_BLOCK_THREADS / FF_RING_PITCH,
    FF_RING_LOADS = (FF_RING_ROWS + 2 * FF_REG_MAX_RADIUS - 1) / FF_RING_ROWS_AT_ONCE + 1
};

/* One tile of one group of channels. ndim and radius are constants. */
typedef struct {
    int ndim, radius;
    const ff_reg_job *job;
    ff_index item, first_channel, first_row, first_column;
    int group;
    bool has_fractions;
} ff_ring;

FF_DEVICE int ff_ring_row_axis(const ff_ring *r) {
    return r->ndim == 3 ? 1 : 0;
}

FF_DEVICE ff_index ff_ring_row(const ff_ring *r, ff_index layer) {
    return r->ndim == 3 ? r->first_row : layer * FF_RING_ROWS;
}

/* Where a layer starts, for a place that may be up to one turn behind. */
FF_DEVICE int ff_ring_offset(const ff_ring *r, int slot) {
    return (slot < 0 ? slot + ff_ring_layers(r->ndim, r->radius) : slot) *
           (FF_RING_ROWS + 2 * r->radius) * FF_RING_PITCH;
}

typedef struct {
    ff_index position, channel;
} ff_ring_source;

/* `column` counts from the tile's first, and may be in its margin. */
FF_DEVICE ff_ring_source ff_ring_column(const ff_ring *r, int column) {
    const ff_index ahead = r->first_column + column + FF_RING_HALO * r->group;
    const ff_ring_source found = {ahead / r->group - FF_RING_HALO,
                                  r->first_channel + ahead % r->group};
    return found;
}

/* A thread loads one column of every few rows. It holds them while it computes the layer before.
 * Bit k of a mask is for load number k. */
typedef struct {
    const ff_real *column;
    int bound[2], column_sign;
    ff_index offset[FF_RING_LOADS];
    unsigned negated, zeroed;
    int plane_sign;
    ff_real value[FF_RING_LOADS];
} ff_loader;

FF_DEVICE bool ff_loader_is_idle(void) {
    return threadIdx.x >= FF_RING_ROWS_AT_ONCE * FF_RING_PITCH;
}

FF_DEVICE bool ff_loader_has(const ff_ring *r, int k) {
    const int rows_left = FF_RING_ROWS + 2 * r->radius - k * FF_RING_ROWS_AT_ONCE;
    return rows_left >= FF_RING_ROWS_AT_ONCE || (int)threadIdx.x < rows_left * FF_RING_PITCH;
}

FF_DEVICE void ff_loader_find_rows(ff_loader *l, const ff_ring *r, ff_index layer) {
    const int d = ff_ring_row_axis(r);
    const ff_index first = ff_ring_row(r, layer) - r->radius + (int)threadIdx.x / FF_RING_PITCH;
    l->negated = l->zeroed = 0;
    FF_UNROLL
    for (int k = 0; k < FF_RING_LOADS; k++) {
        const ff_folded row = ff_reg_fold(l->bound[d], first + k * FF_RING_ROWS_AT_ONCE,
                                          (ff_index)r->job->axis[d].size);
        l->offset[k] = row.index * (ff_index)r->job->x.stride[d];
        l->negated |= (unsigned)(row.sign * l->column_sign < 0) << k;
        l->zeroed |= (unsigned)(row.sign * l->column_sign == 0) << k;
    }
}

FF_DEVICE void ff_loader_open(ff_loader *l, const ff_ring *r, ff_index layer) {
    const ff_reg_job *job = r->job;
    const ff_ring_source column =
        ff_ring_column(r, (int)threadIdx.x % FF_RING_PITCH - FF_RING_HALO);
    const ff_folded folded =
        ff_reg_fold(ff_reg_channel_bound(&job->axis[2], job->kind, column.channel), column.position,
                    (ff_index)job->axis[2].size);
    const ff_index at[3] = {0, 0, folded.index};
    l->column =
        ff_operand_at(&job->x, r->item, at) + column.channel * (ff_index)job->x.channel_stride;
    l->column_sign = folded.sign;
    FF_UNROLL
    for (int d = 0; d < 2; d++)
        l->bound[d] = ff_reg_channel_bound(&job->axis[d], job->kind, column.channel);
    ff_loader_find_rows(l, r, layer);
}

/* In 2-D, from the band before this one. */
FF_DEVICE void ff_loader_advance(ff_loader *l, const ff_ring *r, ff_index layer) {
    if (layer < 2 || (layer + 2) * FF_RING_ROWS > (ff_index)r->job->axis[0].size) {
        ff_loader_find_rows(l, r, layer);
        return;
    }
    FF_UNROLL
    for (int k = 0; k < FF_RING_LOADS; k++)
        l->offset[k] += FF_RING_ROWS * (ff_index)r->job->x.stride[0];
}

FF_DEVICE void ff_loader_fetch(ff_loader *l, const ff_ring *r, ff_index layer) {
    ff_folded plane = {0, 1};
    if (r->ndim == 3) plane = ff_reg_fold(l->bound[0], layer, (ff_index)r->job->axis[0].size);
    const ff_real *column = l->column + plane.index * (ff_index)r->job->x.stride[0];
    FF_HIDE_GLOBAL(column);
    l->plane_sign = plane.sign;
    FF_UNROLL
    for (int k = 0; k < FF_RING_LOADS; k++)
        if (ff_loader_has(r, k)) l->value[k] = column[l->offset[k]];
}

FF_DEVICE void ff_loader_store(ff_loader *l, const ff_ring *r, ff_real *layer) {
    if (l->negated || l->zeroed || l->plane_sign != 1) {
        FF_UNROLL
        for (int k = 0; k < FF_RING_LOADS; k++) {
            if ((l->negated >> k & 1) != (l->plane_sign < 0)) l->value[k] = -l->value[k];
            if (l->zeroed >> k & 1 || l->plane_sign == 0) l->value[k] = 0;
        }
    }
    FF_UNROLL
    for (int k = 0; k < FF_RING_LOADS; k++)
        if (ff_loader_has(r, k))
            layer[threadIdx.x + k * FF_RING_ROWS_AT_ONCE * FF_RING_PITCH] = l->value[k];
}

/* A thread's outputs: one channel of `count` voxels in consecutive rows, from `at`. */
typedef struct {
    ff_index at[3], channel;
    int count;
    ff_patch u; /* of the first */
    ff_real fraction[FF_RING_OUTPUTS], product[FF_RING_OUTPUTS];
} ff_segment;

FF_DEVICE ff_patch ff_segment_patch(ff_patch first, int j) {
    first.centre += j * FF_RING_PITCH;
    return first;
}

FF_DEVICE ff_real *ff_segment_element(const ff_ring *r, const ff_segment *s,
                                      const ff_operand *operand, ff_index channel, int j) {
    return ff_operand_at(operand, r->item, s->at) +
           (channel * (ff_index)operand->channel_stride +
            j * (ff_index)operand->stride[ff_ring_row_axis(r)]);
}

/* The threads of a warp have different components, so each numbers the axes from its own. */
#define FF_BY_AXIS(d, v0, v1, v2) ((d) == 0 ? (v0) : (d) == 1 ? (v1) : (v2))

FF_DEVICE void ff_segment_add_cross(const ff_ring *r, ff_segment *s) {
    const ff_reg_axis *axis = r->job->axis;
    const int c = axis[0].component == s->channel ? 0 : axis[1].component == s->channel ? 1 : 2;
    ff_patch u[3] = {s->u, s->u, s->u};
    FF_UNROLL
    for (int rotated = 0; rotated < 3; rotated++) {
        if (!ff_reg_has_axis(r->ndim, rotated)) continue;
        const int d = r->ndim == 3 ? (c + rotated) % 3 : c ^ rotated;
        u[rotated].centre += axis[d].component - s->channel;
        FF_UNROLL
        for (int k = 1; k <= 3; k += 2)
            u[0].step[rotated][k] = u[1].step[rotated][k] = u[2].step[rotated][k] =
                FF_BY_AXIS(d, s->u.step[0][k], s->u.step[1][k], s->u.step[2][k]);
    }
    const ff_index n = (ff_index)axis[c].size, first = FF_BY_AXIS(c, s->at[0], s->at[1], s->at[2]);
    const bool is_interior =
        first >= FF_REG_MAX_RADIUS && first + FF_RING_OUTPUTS + FF_REG_MAX_RADIUS <= n;
    FF_UNROLL
    for (int j = 0; j < FF_RING_OUTPUTS; j++) {
        const ff_patch at_j[3] = {ff_segment_patch(u[0], j), ff_segment_patch(u[1], j),
                                  ff_segment_patch(u[2], j)};
        const ff_index i = first + (c == ff_ring_row_axis(r) ? j : 0);
        ff_real before = 1, after = 1;
        if (!is_interior) {
            before = ff_reg_cross_factor(axis[c].bound, axis[c].own_bound, n, i, -1);
            after = ff_reg_cross_factor(axis[c].bound, axis[c].own_bound, n, i, 1);
        }
        s->product[j] += s->fraction[j] * (ff_real)(r->job->elastic / 4) *
                         ff_reg_cross(r->ndim, 0, at_j, before, after);
    }
}

FF_DEVICE void ff_segment_add_hessian(const ff_ring *r, ff_segment *s) {
    const bool is_packed = ff_reg_is_packed(r->job);
    FF_NO_UNROLL
    for (int k = 0; k < (is_packed ? r->group : 1); k++) {
        const ff_index entry = is_packed ? ff_sym_entry(r->group, s->channel, k) : s->channel;
        const ff_real *x = s->u.centre + (is_packed ? k - s->channel : 0);
        FF_UNROLL
        for (int j = 0; j < FF_RING_OUTPUTS; j++)
            if (j < s->count)
                s->product[j] +=
                    *ff_segment_element(r, s, &r->job->hessian, entry, j) * x[j * FF_RING_PITCH];
    }
}

FF_DEVICE void ff_segment_store(const ff_ring *r, const ff_segment *s) {
    const ff_reg_job *job = r->job;
    if (!job->other.data && job->mode == FF_MODE_SET) {
        FF_UNROLL
        for (int j = 0; j < FF_RING_OUTPUTS; j++)
            if (j < s->count) *ff_segment_element(r, s, &job->out, s->channel, j) = s->product[j];
        return;
    }
    FF_UNROLL
    for (int j = 0; j < FF_RING_OUTPUTS; j++)
        if (j < s->count)
            ff_put(job->mode, ff_segment_element(r, s, &job->out, s->channel, j),
                   job->other.data
                       ? *ff_segment_element(r, s, &job->other, s->channel, j) - s->product[j]
                       : s->product[j]);
}

/* `newest` is the place in the ring of the last layer that the stencils radius. */
FF_DEVICE void ff_ring_compute(const ff_ring *r, const ff_reg_terms *terms, ff_ring_source column,
                               ff_index layer, int newest) {
    const ff_reg_job *job = r->job;
    const int d = ff_ring_row_axis(r);
    const int first_row = (int)threadIdx.x / FF_RING_COLUMNS * FF_RING_OUTPUTS;
    const int middle = ff_ring_offset(r, newest - (r->ndim == 3 ? r->radius : 0));
    const int centre = middle + (r->radius + first_row) * FF_RING_PITCH + FF_RING_HALO +
                       (int)threadIdx.x % FF_RING_COLUMNS;
    ff_segment s = {{layer, 0, column.position},
                    column.channel,
                    0,
                    {true, false, (const ff_real *)ff_shared_memory() + centre, {{0}}, {{0}}},
                    {0},
                    {0}};
    s.at[d] = ff_ring_row(r, layer) + first_row;
    s.count = (int)ff_min((ff_index)job->axis[d].size - s.at[d], FF_RING_OUTPUTS);
    FF_UNROLL
    for (int k = -r->radius; k <= r->radius; k++) {
        if (k != 0) s.u.step[0][2 + k] = ff_ring_offset(r, newest - r->radius + k) - middle;
        s.u.step[d][2 + k] = k * FF_RING_PITCH;
        s.u.step[2][2 + k] = k * r->group;
    }
    FF_UNROLL
    for (int j = 0; j < FF_RING_OUTPUTS; j++) s.fraction[j] = 1;
    if (r->has_fractions) {
        FF_UNROLL
        for (int j = 0; j < FF_RING_OUTPUTS; j++) {
            const ff_index at[3] = {s.at[0] + (d == 0 ? j : 0), s.at[1] + (d == 1 ? j : 0),
                                    s.at[2]};
            s.fraction[j] = ff_reg_voxel_fraction(job, r->ndim, at);
        }
    }
    FF_UNROLL
    for (int j = 0; j < FF_RING_OUTPUTS; j++) {
        const ff_patch u = ff_segment_patch(s.u, j);
        s.product[j] = ff_reg_product(r->ndim, r->radius, terms, &u, s.fraction[j]);
    }
    if (ff_reg_has_cross(job)) ff_segment_add_cross(r, &s);
    if (job->hessian.data) ff_segment_add_hessian(r, &s);
    ff_segment_store(r, &s);
}

FF_DEVICE void ff_ring_sweep(const ff_ring *r, const ff_reg_args *args, ff_index begin,
                             ff_index end) {
    const int halo = r->ndim == 3 ? r->radius : 0;
    const ff_ring_source column = ff_ring_column(r, (int)threadIdx.x % FF_RING_COLUMNS);
    const ff_reg_terms terms = ff_args_terms(args)[column.channel * ff_args_terms_step(args)];
    ff_loader loader = {0};
    ff_loader_open(&loader, r, begin);
    ff_loader_fetch(&loader, r, begin - halo);
    int slot = 0;
    FF_NO_UNROLL
    for (ff_index layer = begin - halo; layer < end + halo; layer++) {
        if (!ff_loader_is_idle()) {
            ff_loader_store(&loader, r, (ff_real *)ff_shared_memory() + ff_ring_offset(r, slot));
            if (r->ndim == 2) ff_loader_advance(&loader, r, layer + 1);
            if (layer + 1 < end + halo) ff_loader_fetch(&loader, r, layer + 1);
        }
        __syncthreads();
        if (layer - halo >= begin && column.position < (ff_index)r->job->axis[2].size)
            ff_ring_compute(r, &terms, column, layer - halo, slot);
        slot = slot + 1 < ff_ring_layers(r->ndim, r->radius) ? slot + 1 : 0;
    }
    __syncthreads();
}

FF_DEVICE void ff_ring_multiply(int ndim, int radius, const ff_reg_args *args) {
    const ff_reg_kernel_plan *work = &args->work;
    const ff_index groups = (ff_index)work->job.channels / work->group;
    const ff_index across = (ff_index)work->tiles[2], down = (ff_index)work->tiles[1];
    for (ff_index row = (ff_index)blockIdx.y; row < work->job.items * groups;
         row += (ff_index)gridDim.y) {
        for (ff_index tile = (ff_index)blockIdx.x; tile < work->tiles[0] * down * across;
             tile += (ff_index)gridDim.x) {
            const ff_ring r = {ndim,
                               radius,
                               &work->job,
                               row / groups,
                               row % groups * work->group,
                               tile / across % down * FF_RING_ROWS,
                               tile % across * FF_RING_COLUMNS,
                               work->group,
                               work->has_fractions};
            const ff_index begin = tile / across / down * work->depth;
            ff_ring_sweep(&r, args, begin, (ff_index)ff_min(begin + work->depth, work->layers));
        }
    }
}

#endif
