/* Regularisers: the stencils at one voxel, read directly from the job's arrays. The scalar leaves
 * and CUDA's voxel kernels use these.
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

/* `leaf_bound` may be FF_BOUND_NONE, for a voxel that is in the interior on every axis. */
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
    return ff_reg_may_cross(v->kind, v->ndim) && ff_reg_has_cross(v->job);
}

FF_INLINE ff_real *ff_voxel_element(const ff_reg_voxel *v, const ff_operand *operand,
                                    ff_index channel) {
    return ff_operand_at(operand, v->item, v->at) + channel * (ff_index)operand->channel_stride;
}

/* FF_PATCH_IMPULSE is a field that is 1 at the voxel and 0 elsewhere, and reads no array. */
typedef enum { FF_PATCH_FIELD, FF_PATCH_WEIGHT, FF_PATCH_IMPULSE } ff_patch_role;

FF_INLINE ff_patch ff_voxel_patch(const ff_reg_voxel *v, ff_patch_role role,
                                  const ff_operand *operand, ff_index channel) {
    ff_patch p = {role != FF_PATCH_IMPULSE, role != FF_PATCH_WEIGHT, NULL, {{0}}, {{0}}};
    if (p.has_values) p.centre = ff_voxel_element(v, operand, channel);
    FF_UNROLL
    for (int d = 0; d < 3; d++) {
        if (!ff_reg_has_axis(v->ndim, d)) continue;
        const bool takes_sign =
            v->kind == FF_REG_FIELD || !v->near->slides[d] || v->job->axis[d].component == channel;
        FF_UNROLL
        for (int k = 0; k < FF_REG_NEIGHBOURS; k++) {
            const int tap = FF_REG_MAX_RADIUS + ff_reg_neighbour_offset(k);
            const ff_index shift = v->near->shift[d][k];
            const ff_real sign = v->near->sign[d][k];
            if (p.has_values) p.step[d][tap] = shift * (ff_index)operand->stride[d];
            p.sign[d][tap] = !p.has_values && shift != 0 ? 0 : takes_sign ? sign : 1;
        }
    }
    return p;
}

/* u[d] becomes the component of a flow along axis d. */
FF_INLINE void ff_voxel_components(const ff_reg_voxel *v, const ff_operand *flow, ff_patch u[3]) {
    FF_UNROLL
    for (int d = 0; d < 3; d++)
        u[d] = ff_voxel_patch(v, FF_PATCH_FIELD, flow,
                              ff_reg_has_axis(v->ndim, d) ? v->job->axis[d].component : 0);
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

/* The cross term of the component along axis c. */
FF_INLINE ff_real ff_voxel_cross(const ff_reg_voxel *v, const ff_patch u[3], int c) {
    ff_real before = v->near->cross_factor[c][0], after = v->near->cross_factor[c][1];
    if (v->job->weight.data) {
        const ff_patch w = ff_voxel_patch(v, FF_PATCH_WEIGHT, &v->job->weight, 0);
        before *= ff_patch_along(&w, c, -1);
        after *= ff_patch_along(&w, c, 1);
    }
    return v->near->fraction * (ff_real)(v->job->elastic / 4) *
           ff_reg_cross(v->ndim, c, u, before, after);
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
    return v->near->fraction * (ff_real)(v->job->elastic / 8) * ff_reg_cross_density(v->ndim, x, y);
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
    return sum + ff_sym_row_product(ff_voxel_channels(v), ff_voxel_element(v, &job->hessian, 0),
                                    (ff_index)job->hessian.channel_stride,
                                    ff_voxel_element(v, &job->x, 0),
                                    (ff_index)job->x.channel_stride, channel);
}

/* One channel of diag L. */
FF_INLINE ff_real ff_voxel_diagonal(const ff_reg_voxel *v, ff_index channel) {
    return ff_voxel_channel_product(v, FF_PATCH_IMPULSE, channel);
}

/* Writes the voxel's density, or for FF_REG_ENERGY returns its contribution to the energy. */
FF_INLINE double ff_voxel_density(const ff_reg_voxel *v) {
    const ff_reg_job *job = v->job;
    const bool is_energy = job->operation == FF_REG_ENERGY;
    double sum = 0;
    FF_NO_UNROLL
    for (ff_index c = 0; c < ff_voxel_channels(v); c++) {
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

#endif
