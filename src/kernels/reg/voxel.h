/* Regularisers: the stencils at one voxel, read directly from the job's arrays. The scalar leaves
 * and CUDA's voxel and brick kernels use these.
 *
 * ff_find_neighbours depends on the boundary, and all that follows on the kind and ndim. */
#ifndef FF_KERNELS_REG_VOXEL_H
#define FF_KERNELS_REG_VOXEL_H

#include "kernels/posdef/ldl.h"
#include "stencils.h"

/* The boundary conditions as one voxel sees them. The first index is the axis. */
typedef struct {
    ff_index shift[3][FF_REG_NEIGHBOURS]; /* in voxels, to the stored voxel of each neighbour */
    ff_real sign[3][FF_REG_NEIGHBOURS];
    bool slides[3];
    ff_real fraction, cross_factor[3][2];
    ff_reg_ghosts ghosts;
} ff_neighbours;

FF_INLINE void ff_find_neighbours(int leaf_bound, int ndim, const ff_reg_job *job,
                                  const ff_index at[3], ff_neighbours *near) {
    near->fraction = ff_reg_voxel_fraction(leaf_bound, ndim, job, at);
    FF_UNROLL
    for (int d = 0; d < 3; d++) {
        if (!ff_reg_has_axis(ndim, d)) continue;
        const ff_reg_axis *axis = &job->axis[d];
        near->slides[d] = ff_reg_slides(leaf_bound, axis);
        FF_UNROLL
        for (int k = 0; k < FF_REG_NEIGHBOURS; k++) {
            const ff_folded source =
                ff_reg_source(leaf_bound, axis, at[d] + ff_reg_neighbour_offset(k));
            near->shift[d][k] = source.index - at[d];
            near->sign[d][k] = (ff_real)source.sign;
        }
        FF_UNROLL
        for (int s = 0; s < 2; s++) {
            near->cross_factor[d][s] = ff_reg_cross_factor(leaf_bound, axis, at[d], 2 * s - 1);
            near->ghosts.side[d][s] = ff_reg_zero_ghost(ff_reg_bound(leaf_bound, axis),
                                                        (ff_index)axis->size, at[d], 2 * s - 1);
        }
    }
}

typedef struct {
    int kind, ndim; /* the job's, as constants in a specialised stage */
    const ff_reg_job *job;
    const ff_reg_terms *terms; /* one for each of ff_reg_distinct_channels */
    ff_index terms_step;       /* from one channel's to the next: 1 or 0 */
    ff_index item, at[3];
    const ff_neighbours *near;
} ff_reg_voxel;

FF_INLINE ff_index ff_voxel_channels(const ff_reg_voxel *v) {
    return v->kind == FF_REG_FLOW ? v->ndim : (ff_index)v->job->channels;
}

FF_INLINE bool ff_voxel_has_cross(const ff_reg_voxel *v) {
    return ff_reg_may_cross(v->kind, v->ndim) && v->terms->cross > 0;
}

FF_INLINE ff_real *ff_voxel_element(const ff_reg_voxel *v, const ff_operand *operand,
                                    ff_index channel) {
    return ff_operand_at(operand, v->item, v->at) + channel * (ff_index)operand->channel_stride;
}

/* The axis that a flow's component is along. */
FF_INLINE int ff_reg_axis_of(const ff_reg_job *job, ff_index channel) {
    return job->axis[0].component == channel ? 0 : job->axis[1].component == channel ? 1 : 2;
}

/* FF_PATCH_IMPULSE is a field that is 1 at the voxel and 0 elsewhere, and reads no array. */
typedef enum { FF_PATCH_FIELD, FF_PATCH_WEIGHT, FF_PATCH_IMPULSE } ff_patch_role;

/* `own_axis` is the axis that a flow's component is along, or else -1. */
FF_INLINE ff_patch ff_patch_around(int ndim, const ff_neighbours *near, ff_patch_role role,
                                   const ff_real *centre, const int64_t stride[3], int own_axis) {
    ff_patch p = {role != FF_PATCH_IMPULSE, role != FF_PATCH_WEIGHT, centre, {{0}}, {{0}}};
    FF_UNROLL
    for (int d = 0; d < 3; d++) {
        if (!ff_reg_has_axis(ndim, d)) continue;
        const bool takes_sign = own_axis < 0 || !near->slides[d] || d == own_axis;
        FF_UNROLL
        for (int k = 0; k < FF_REG_NEIGHBOURS; k++) {
            const int tap = FF_REG_MAX_RADIUS + ff_reg_neighbour_offset(k);
            const ff_index shift = near->shift[d][k];
            const ff_real sign = takes_sign ? near->sign[d][k] : 1;
            if (role != FF_PATCH_IMPULSE) p.step[d][tap] = shift * (ff_index)stride[d];
            p.sign[d][tap] = role == FF_PATCH_IMPULSE && shift != 0 ? 0 : sign;
        }
    }
    return p;
}

FF_INLINE ff_patch ff_voxel_patch(const ff_reg_voxel *v, ff_patch_role role,
                                  const ff_operand *operand, ff_index channel) {
    return ff_patch_around(v->ndim, v->near, role,
                           role == FF_PATCH_IMPULSE ? NULL : ff_voxel_element(v, operand, channel),
                           operand->stride,
                           v->kind == FF_REG_FLOW ? ff_reg_axis_of(v->job, channel) : -1);
}

/* The cross term of a flow's component along axis c. u[d] is its component along axis d. */
FF_INLINE ff_real ff_patch_cross(int ndim, const ff_neighbours *near, const ff_reg_terms *terms,
                                 int c, const ff_patch u[3], bool has_weights, const ff_patch *w) {
    ff_real before = near->cross_factor[c][0], after = near->cross_factor[c][1];
    if (has_weights) {
        before *= ff_patch_along(w, c, -1);
        after *= ff_patch_along(w, c, 1);
    }
    return near->fraction * terms->cross * ff_reg_cross(ndim, c, u, before, after);
}

/* u[d] becomes the component of a flow along axis d. */
FF_INLINE void ff_voxel_components(const ff_reg_voxel *v, const ff_operand *flow, ff_patch u[3]) {
    FF_UNROLL
    for (int d = 0; d < 3; d++)
        u[d] = ff_patch_around(
            v->ndim, v->near, FF_PATCH_FIELD,
            ff_voxel_element(v, flow, ff_reg_has_axis(v->ndim, d) ? v->job->axis[d].component : 0),
            flow->stride, d);
}

/* One channel of L x without cross terms, or with FF_PATCH_IMPULSE of diag L. */
FF_INLINE ff_real ff_voxel_channel_product(const ff_reg_voxel *v, ff_patch_role role,
                                           ff_index channel) {
    const ff_reg_terms *terms = &v->terms[channel * v->terms_step];
    const ff_patch u = ff_voxel_patch(v, role, &v->job->x, channel);
    if (!v->job->weight.data)
        return ff_reg_product(v->ndim, terms->radius, terms, &u, v->near->fraction);
    const ff_patch w = ff_voxel_patch(v, FF_PATCH_WEIGHT, &v->job->weight, channel);
    return ff_reg_weighted_product(v->ndim, terms->radius, terms, &u, &w, v->near->fraction);
}

/* The cross term of one component of a flow. */
FF_INLINE ff_real ff_voxel_cross(const ff_reg_voxel *v, ff_index channel) {
    const ff_reg_job *job = v->job;
    ff_patch u[3];
    ff_voxel_components(v, &job->x, u);
    const ff_patch w = ff_patch_around(
        v->ndim, v->near, FF_PATCH_WEIGHT,
        job->weight.data ? ff_voxel_element(v, &job->weight, 0) : NULL, job->weight.stride, -1);
    ff_real cross = 0;
    FF_UNROLL
    for (int c = 0; c < 3; c++)
        if (ff_reg_has_axis(v->ndim, c) && job->axis[c].component == channel)
            cross = ff_patch_cross(v->ndim, v->near, v->terms, c, u, job->weight.data != NULL, &w);
    return cross;
}

/* A density is of x and `other`, or else of x and x. */
FF_INLINE const ff_operand *ff_reg_second_field(const ff_reg_job *job) {
    return job->other.data ? &job->other : &job->x;
}

FF_INLINE ff_real ff_voxel_channel_density(const ff_reg_voxel *v, ff_index channel) {
    const ff_reg_terms *terms = &v->terms[channel * v->terms_step];
    const ff_patch x = ff_voxel_patch(v, FF_PATCH_FIELD, &v->job->x, channel);
    const ff_patch y = ff_voxel_patch(v, FF_PATCH_FIELD, ff_reg_second_field(v->job), channel);
    return ff_reg_channel_density(v->ndim, terms->radius, terms, &x, &y, v->near->fraction,
                                  &v->near->ghosts);
}

FF_INLINE ff_real ff_voxel_cross_density(const ff_reg_voxel *v) {
    ff_patch x[3], y[3];
    ff_voxel_components(v, &v->job->x, x);
    ff_voxel_components(v, ff_reg_second_field(v->job), y);
    return v->near->fraction * (0.5F * v->terms->cross) * ff_reg_cross_density(v->ndim, x, y);
}

/* One channel of (H + L) x. */
FF_INLINE ff_real ff_voxel_product(const ff_reg_voxel *v, ff_index channel) {
    const ff_reg_job *job = v->job;
    ff_real sum = ff_voxel_channel_product(v, FF_PATCH_FIELD, channel);
    if (ff_voxel_has_cross(v)) sum += ff_voxel_cross(v, channel);
    if (!job->hessian.data) return sum;
    if (!ff_reg_is_packed(job))
        return sum + *ff_voxel_element(v, &job->hessian, channel) *
                         *ff_voxel_element(v, &job->x, channel);
    return sum + ff_sym_row_product(ff_voxel_channels(v), ff_voxel_element(v, &job->hessian, 0),
                                    (ff_index)job->hessian.channel_stride,
                                    ff_voxel_element(v, &job->x, 0),
                                    (ff_index)job->x.channel_stride, channel);
}

/* One channel of diag L. */
FF_INLINE ff_real ff_voxel_diagonal(const ff_reg_voxel *v, ff_index channel) {
    return ff_voxel_channel_product(v, FF_PATCH_IMPULSE, channel);
}

/* One channel's density, with any cross terms in channel 0. It is weighted for FF_REG_ENERGY, and
 * is written if the output has that channel. */
FF_INLINE ff_real ff_voxel_put_channel_density(const ff_reg_voxel *v, ff_index channel) {
    const ff_reg_job *job = v->job;
    ff_real density = ff_voxel_channel_density(v, channel);
    if (channel == 0 && ff_voxel_has_cross(v)) density += ff_voxel_cross_density(v);
    if (job->operation == FF_REG_ENERGY && job->weight.data)
        density *= *ff_voxel_element(v, &job->weight, channel);
    if (job->out.channels > 1) ff_put(job->mode, ff_voxel_element(v, &job->out, channel), density);
    return density;
}

/* Writes the sum of the channels' densities, if that is the output. */
FF_INLINE void ff_voxel_put_total_density(const ff_reg_voxel *v, ff_real total) {
    const ff_reg_job *job = v->job;
    if (job->operation == FF_REG_DENSITY && job->out.channels == 1)
        ff_put(job->mode, ff_voxel_element(v, &job->out, 0), total);
}

#endif
