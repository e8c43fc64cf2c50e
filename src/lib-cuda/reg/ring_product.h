/* Regularisers: the ring kernels, which compute (H + L) x without weights in 2-D and 3-D. */
#ifndef FF_CUDA_REG_RING_PRODUCT_H
#define FF_CUDA_REG_RING_PRODUCT_H

#include "kernels/posdef/ldl.h"
#include "ring_loader.h"

/* A thread's outputs: one channel of `count` voxels in consecutive rows, from `at`. */
typedef struct {
    ff_index at[3], channel;
    int count;
    ff_patch u; /* around the first voxel */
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

#define FF_BY_AXIS(d, v0, v1, v2) ((d) == 0 ? (v0) : (d) == 1 ? (v1) : (v2))

/* The threads of a warp have different components. To avoid divergence, each rotates the axes so
 * that its own comes first. */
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
            before = ff_reg_cross_factor(r->bound, &axis[c], i, -1);
            after = ff_reg_cross_factor(r->bound, &axis[c], i, 1);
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

/* `newest` is the slot of the last layer that the stencils read. */
FF_DEVICE void ff_ring_compute(const ff_ring *r, const ff_reg_terms *terms, ff_ring_element column,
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
    if (r->bound == FF_BOUND_ANY ? r->has_fractions : r->bound == FF_BOUND_DCT1) {
        FF_UNROLL
        for (int j = 0; j < FF_RING_OUTPUTS; j++) {
            const ff_index at[3] = {s.at[0] + (d == 0 ? j : 0), s.at[1] + (d == 1 ? j : 0),
                                    s.at[2]};
            s.fraction[j] = ff_reg_voxel_fraction(r->bound, r->ndim, job, at);
        }
    }
    FF_UNROLL
    for (int j = 0; j < FF_RING_OUTPUTS; j++) {
        const ff_patch u = ff_segment_patch(s.u, j);
        s.product[j] = ff_reg_product(r->ndim, r->radius, terms, &u, s.fraction[j]);
    }
    if (ff_reg_may_cross(r->kind, r->ndim) && ff_reg_has_cross(job)) ff_segment_add_cross(r, &s);
    if (job->hessian.data) ff_segment_add_hessian(r, &s);
    ff_segment_store(r, &s);
}

FF_DEVICE void ff_ring_sweep(const ff_ring *r, const ff_reg_args *args, ff_index begin,
                             ff_index end) {
    const int halo = r->ndim == 3 ? r->radius : 0;
    const ff_ring_element column = ff_ring_column(r, (int)threadIdx.x % FF_RING_COLUMNS);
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

FF_DEVICE void ff_ring_multiply(int kind, int ndim, int bound, int radius,
                                const ff_reg_args *args) {
    const ff_reg_kernel_plan *plan = &args->plan;
    const ff_index groups = (ff_index)plan->job.channels / plan->group;
    const ff_index across = (ff_index)plan->tiles[2], down = (ff_index)plan->tiles[1];
    for (ff_index row = (ff_index)blockIdx.y; row < plan->job.items * groups;
         row += (ff_index)gridDim.y) {
        for (ff_index tile = (ff_index)blockIdx.x; tile < plan->tiles[0] * down * across;
             tile += (ff_index)gridDim.x) {
            const ff_ring r = {kind,
                               ndim,
                               bound,
                               radius,
                               &plan->job,
                               row / groups,
                               row % groups * plan->group,
                               tile / across % down * FF_RING_ROWS,
                               tile % across * FF_RING_COLUMNS,
                               plan->group,
                               plan->has_fractions};
            const ff_index begin = tile / across / down * plan->depth;
            ff_ring_sweep(&r, args, begin, (ff_index)ff_min(begin + plan->depth, plan->layers));
        }
    }
}

#endif
