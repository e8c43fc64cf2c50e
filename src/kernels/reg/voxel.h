/* Regularisers: the stencils at one voxel of a job, read straight from its arrays through their
 * boundaries. */
#ifndef FF_KERNELS_REG_VOXEL_H
#define FF_KERNELS_REG_VOXEL_H

#include "kernels/posdef/ldl.h"
#include "stencils.h"

/* `bound` is FF_BOUND_ANY, or FF_BOUND_NONE for a voxel whose stencils meet no face. */
typedef struct {
    const ff_reg_job *job;
    int ndim, bound;
    const ff_reg_terms *terms; /* one for each of ff_reg_distinct_channels */
    ff_index terms_step;       /* from one channel's to the next: 1 or 0 */
    ff_index item, at[3];
} ff_reg_voxel;

FF_INLINE int ff_voxel_bound(const ff_reg_voxel *v, int d) {
    return v->bound == FF_BOUND_ANY ? v->job->axis[d].bound : v->bound;
}

FF_INLINE int ff_voxel_channel_bound(const ff_reg_voxel *v, int d, ff_index channel) {
    return v->bound == FF_BOUND_ANY ? ff_reg_channel_bound(&v->job->axis[d], v->job->kind, channel)
                                    : v->bound;
}

FF_INLINE ff_index ff_voxel_extent(const ff_reg_voxel *v, int d) {
    return (ff_index)v->job->axis[d].size;
}

FF_INLINE ff_real *ff_voxel_element(const ff_reg_voxel *v, const ff_operand *operand,
                                    ff_index channel) {
    return ff_operand_at(operand, v->item, v->at) + channel * (ff_index)operand->channel_stride;
}

typedef enum { FF_PATCH_FIELD, FF_PATCH_WEIGHT, FF_PATCH_IMPULSE } ff_patch_role;

FF_INLINE ff_patch ff_voxel_patch(const ff_reg_voxel *v, ff_patch_role role,
                                  const ff_operand *operand, ff_index channel) {
    ff_patch p = {role != FF_PATCH_IMPULSE, role != FF_PATCH_WEIGHT, NULL, {{0}}, {{0}}};
    if (p.has_values) p.centre = ff_voxel_element(v, operand, channel);
    FF_UNROLL
    for (int d = 0; d < 3; d++) {
        if (!ff_reg_has_axis(v->ndim, d)) continue;
        const int bound = role == FF_PATCH_WEIGHT ? ff_reg_weight_bound(ff_voxel_bound(v, d))
                                                  : ff_voxel_channel_bound(v, d, channel);
        FF_UNROLL
        for (int side = 0; side < 4; side++) {
            const int k = side < 2 ? side - 2 : side - 1;
            ff_folded folded = {v->at[d] + k, 1};
            if (v->bound != FF_BOUND_NONE)
                folded = ff_reg_fold(bound, folded.index, ff_voxel_extent(v, d));
            if (p.has_values)
                p.step[d][2 + k] = (folded.index - v->at[d]) * (ff_index)operand->stride[d];
            p.sign[d][2 + k] = p.has_values || folded.index == v->at[d] ? (ff_real)folded.sign : 0;
        }
    }
    return p;
}

/* A flow's components, by the axis that each is along. */
FF_INLINE void ff_voxel_components(const ff_reg_voxel *v, const ff_operand *flow, ff_patch u[3]) {
    FF_UNROLL
    for (int d = 0; d < 3; d++)
        u[d] = ff_voxel_patch(v, FF_PATCH_FIELD, flow,
                              ff_reg_has_axis(v->ndim, d) ? v->job->axis[d].component : 0);
}

FF_INLINE ff_real ff_voxel_fraction(const ff_reg_voxel *v) {
    return v->bound == FF_BOUND_NONE ? 1 : ff_reg_voxel_fraction(v->job, v->ndim, v->at);
}

FF_INLINE bool ff_voxel_has_cross(const ff_reg_voxel *v) {
    return v->ndim > 1 && ff_reg_has_cross(v->job);
}

/* One channel of L x without cross terms, or with FF_PATCH_IMPULSE of diag L. */
FF_INLINE ff_real ff_voxel_channel_product(const ff_reg_voxel *v, ff_patch_role role,
                                           ff_index channel) {
    const ff_reg_terms *terms = &v->terms[channel * v->terms_step];
    const ff_patch u = ff_voxel_patch(v, role, &v->job->x, channel);
    if (!v->job->weight.data)
        return ff_reg_product(v->ndim, terms->reach, terms, &u, ff_voxel_fraction(v));
    const ff_patch w = ff_voxel_patch(v, FF_PATCH_WEIGHT, &v->job->weight, channel);
    return ff_reg_weighted_product(v->ndim, terms->reach, terms, &u, &w, ff_voxel_fraction(v));
}

/* The cross term of the component along axis c, if ff_voxel_has_cross. */
FF_INLINE ff_real ff_voxel_cross(const ff_reg_voxel *v, const ff_patch u[3], int c) {
    const int own_bound = ff_voxel_channel_bound(v, c, v->job->axis[c].component);
    ff_real factor[2];
    FF_UNROLL
    for (int s = 0; s < 2; s++)
        factor[s] = ff_reg_cross_factor(ff_voxel_bound(v, c), own_bound, ff_voxel_extent(v, c),
                                        v->at[c], 2 * s - 1);
    if (v->job->weight.data) {
        const ff_patch w = ff_voxel_patch(v, FF_PATCH_WEIGHT, &v->job->weight, 0);
        factor[0] *= ff_patch_along(&w, c, -1);
        factor[1] *= ff_patch_along(&w, c, 1);
    }
    return ff_voxel_fraction(v) * (ff_real)(v->job->elastic / 4) *
           ff_reg_cross(v->ndim, c, u, factor[0], factor[1]);
}

/* The second field of a density. */
FF_INLINE const ff_operand *ff_reg_second_field(const ff_reg_job *job) {
    return job->other.data ? &job->other : &job->x;
}

FF_INLINE ff_real ff_voxel_channel_density(const ff_reg_voxel *v, ff_index channel) {
    const ff_reg_terms *terms = &v->terms[channel * v->terms_step];
    const ff_patch x = ff_voxel_patch(v, FF_PATCH_FIELD, &v->job->x, channel);
    const ff_patch y = ff_voxel_patch(v, FF_PATCH_FIELD, ff_reg_second_field(v->job), channel);
    ff_reg_ghosts ghosts;
    FF_UNROLL
    for (int d = 0; d < 3; d++) {
        const int bound = ff_voxel_bound(v, d);
        ghosts.side[d][0] = ff_reg_zero_ghost(bound, ff_voxel_extent(v, d), v->at[d], -1);
        ghosts.side[d][1] = ff_reg_zero_ghost(bound, ff_voxel_extent(v, d), v->at[d], 1);
    }
    return ff_reg_channel_density(v->ndim, terms->reach, terms, &x, &y, ff_voxel_fraction(v),
                                  &ghosts);
}

/* If ff_voxel_has_cross. */
FF_INLINE ff_real ff_voxel_cross_density(const ff_reg_voxel *v) {
    ff_patch x[3], y[3];
    ff_voxel_components(v, &v->job->x, x);
    ff_voxel_components(v, ff_reg_second_field(v->job), y);
    return ff_voxel_fraction(v) * (ff_real)(v->job->elastic / 8) *
           ff_reg_cross_density(v->ndim, x, y);
}

/* One channel of (H + L) x. */
FF_INLINE ff_real ff_voxel_product(const ff_reg_voxel *v, ff_index channel) {
    const ff_reg_job *job = v->job;
    ff_real sum = ff_voxel_channel_product(v, FF_PATCH_FIELD, channel);
    if (ff_voxel_has_cross(v)) {
        ff_patch u[3];
        ff_voxel_components(v, &job->x, u);
        FF_UNROLL
        for (int c = 0; c < 3; c++)
            if (ff_reg_has_axis(v->ndim, c) && job->axis[c].component == channel)
                sum += ff_voxel_cross(v, u, c);
    }
    if (!job->hessian.data) return sum;
    if (!ff_reg_is_packed(job))
        return sum + *ff_voxel_element(v, &job->hessian, channel) *
                         *ff_voxel_element(v, &job->x, channel);
    return sum + ff_sym_row_product((ff_index)job->channels, ff_voxel_element(v, &job->hessian, 0),
                                    (ff_index)job->hessian.channel_stride,
                                    ff_voxel_element(v, &job->x, 0),
                                    (ff_index)job->x.channel_stride, channel);
}

FF_INLINE void ff_voxel_matvec(const ff_reg_voxel *v) {
    const ff_reg_job *job = v->job;
    FF_NO_UNROLL
    for (ff_index c = 0; c < (ff_index)job->channels; c++) {
        const ff_real product = ff_voxel_product(v, c);
        ff_put(job->mode, ff_voxel_element(v, &job->out, c),
               job->other.data ? *ff_voxel_element(v, &job->other, c) - product : product);
    }
}

FF_INLINE void ff_voxel_diag(const ff_reg_voxel *v) {
    FF_NO_UNROLL
    for (ff_index c = 0; c < (ff_index)v->job->channels; c++)
        ff_put(v->job->mode, ff_voxel_element(v, &v->job->out, c),
               ff_voxel_channel_product(v, FF_PATCH_IMPULSE, c));
}

/* FF_REG_DENSITY, or FF_REG_ENERGY, for which it returns the voxel's part. */
FF_INLINE double ff_voxel_density(const ff_reg_voxel *v) {
    const ff_reg_job *job = v->job;
    const bool is_energy = job->operation == FF_REG_ENERGY;
    double sum = 0;
    FF_NO_UNROLL
    for (ff_index c = 0; c < (ff_index)job->channels; c++) {
        ff_real density = ff_voxel_channel_density(v, c);
        if (c == 0 && ff_voxel_has_cross(v)) density += ff_voxel_cross_density(v);
        if (is_energy && job->weight.data) density *= *ff_voxel_element(v, &job->weight, c);
        if (job->out.channels > 1) ff_put(job->mode, ff_voxel_element(v, &job->out, c), density);
        sum += density;
    }
    if (!is_energy && job->out.channels == 1)
        ff_put(job->mode, ff_voxel_element(v, &job->out, 0), (ff_real)sum);
    return sum;
}

/* FF_REG_PRECOND or FF_REG_RELAX, in a room for ff_reg_coupled_channels. */
FF_INLINE void ff_voxel_solve(const ff_reg_voxel *v, ff_real *memory, ff_index pitch) {
    const ff_reg_job *job = v->job;
    const bool relaxes = job->operation == FF_REG_RELAX;
    const ff_index n = (ff_index)ff_reg_coupled_channels(job);
    const ff_sym_scratch scratch = ff_sym_scratch_at(n, ff_reg_is_packed(job), memory, pitch);
    FF_NO_UNROLL
    for (ff_index first = 0; first < (ff_index)job->channels; first += n) {
        FF_NO_UNROLL
        for (ff_index k = 0; k < (scratch.is_packed ? (ff_index)job->hessian.channels : n); k++)
            scratch.matrix[k * scratch.pitch] =
                job->hessian.data ? *ff_voxel_element(v, &job->hessian, first + k) : 0;
        FF_NO_UNROLL
        for (ff_index k = 0; k < n; k++) {
            scratch.matrix[k * scratch.pitch] +=
                ff_voxel_channel_product(v, FF_PATCH_IMPULSE, first + k);
            scratch.vector[k * scratch.pitch] = *ff_voxel_element(v, &job->other, first + k) -
                                                (relaxes ? ff_voxel_product(v, first + k) : 0);
        }
        ff_sym_factor(n, scratch);
        ff_sym_substitute(n, scratch);
        FF_NO_UNROLL
        for (ff_index k = 0; k < n; k++)
            ff_put(relaxes ? FF_MODE_ADD : FF_MODE_SET,
                   ff_voxel_element(v, relaxes ? &job->x : &job->out, first + k),
                   scratch.vector[k * scratch.pitch]);
    }
}

#endif
