/* Regularisers: (H + L) x, or its residual, on a segment of a ring. */
#ifndef FF_CUDA_REG_RING_PRODUCT_H
#define FF_CUDA_REG_RING_PRODUCT_H

#include "ring_patches.h"

/* What a system reads besides its rings: the segment's row of each matrix, and `other`. */
typedef struct {
    ff_real hessian[FF_RING_GROUP][FF_RING_OUTPUTS], other[FF_RING_OUTPUTS];
} ff_segment_inputs;

/* The entries in a row of the Hessian. */
FF_DEVICE int ff_ring_hessian_entries(const ff_ring *r) {
    return ff_reg_is_packed(r->job) ? r->group : r->job->hessian.data != NULL;
}

/* The loads are issued before the layer's barrier, and are not needed until after its stencils. */
FF_DEVICE void ff_segment_fetch(const ff_segment *s, const ff_ring *r, ff_segment_inputs *in) {
    const ff_reg_job *job = r->job;
    FF_UNROLL
    for (int k = 0; k < FF_RING_GROUP; k++) {
        if (k >= ff_ring_hessian_entries(r)) break;
        const ff_index entry =
            ff_reg_is_packed(job) ? ff_sym_entry(r->group, s->channel, k) : s->channel;
        ff_segment_load(s, r, &job->hessian, entry, in->hessian[k]);
    }
    if (job->other.data) ff_segment_load(s, r, &job->other, s->channel, in->other);
}

/* The threads of a warp have different components. To avoid divergence in the cross terms, each
 * rotates the axes so that its own comes first. The arrays are by rotated axis. */
typedef struct {
    int own_axis;
    ff_index step[3];       /* to the next voxel in a layer, or 0 along the axis of the layers */
    ff_index to_channel[3]; /* from the thread's component to that along the axis */
    ff_index interior;      /* how many positions on axis 0 have all their cross factors 1 */
} ff_cross_axes;

FF_DEVICE ff_cross_axes ff_cross_axes_of(const ff_segment *s, const ff_ring *r) {
    const ff_reg_axis *axis = r->job->axis;
    const int ndim = r->spec.ndim, c = ff_reg_axis_of(r->job, s->channel);
    ff_cross_axes cross = {c, {0}, {0}, 0};
    if (!ff_ring_has_cross(r)) return cross;
    FF_UNROLL
    for (int rotated = 0; rotated < 3; rotated++) {
        if (!ff_reg_has_axis(ndim, rotated)) continue;
        const int d = ndim == 2 ? c ^ rotated : (c + rotated) % 3;
        cross.step[rotated] = d == 2 ? r->group : d == ff_ring_row_axis(r) ? FF_RING_PITCH : 0;
        cross.to_channel[rotated] = rotated == 0 ? 0 : axis[d].component - s->channel;
        FF_HIDE_INDEX(cross.step[rotated]); /* or it is computed again for each layer */
    }
    const ff_index first = c == 1 ? s->at[1] : s->at[2],
                   last = first + (c == 1 ? FF_RING_OUTPUTS - 1 : 0);
    if (c == 0 || (ff_reg_is_interior(&axis[c], first) && ff_reg_is_interior(&axis[c], last)))
        cross.interior = (ff_index)ff_max(
            axis[0].size - 2 * FF_REG_MAX_RADIUS - (ndim == 2 ? FF_RING_OUTPUTS - 1 : 0), 0);
    FF_HIDE_INDEX(cross.interior);
    return cross;
}

FF_DEVICE void ff_segment_add_cross(const ff_segment *s, const ff_ring *r, ff_segment_place place,
                                    const ff_cross_axes *cross, const ff_real *fraction,
                                    ff_real *product) {
    const int ndim = r->spec.ndim, c = cross->own_axis;
    ff_patch own = {true, false, place.layer[0], {{0}}, {{0}}};
    FF_UNROLL
    for (int d = 0; d < 3; d++) {
        const bool is_in_layer = ndim == 2 || cross->step[d] != 0;
        own.step[d][1] = is_in_layer ? -cross->step[d] : place.step[0];
        own.step[d][3] = is_in_layer ? cross->step[d] : place.step[1];
    }
    ff_patch u[3] = {own, own, own};
    FF_UNROLL
    for (int d = 0; d < 3; d++) u[d].centre += cross->to_channel[d];
    ff_real factor[FF_RING_OUTPUTS][2];
    FF_UNROLL
    for (int j = 0; j < FF_RING_OUTPUTS; j++) factor[j][0] = factor[j][1] = 1;
    if ((ff_unsigned)(s->at[0] - FF_REG_MAX_RADIUS) >= (ff_unsigned)cross->interior) {
        const ff_index first = c == 0 ? s->at[0] : c == 1 ? s->at[1] : s->at[2];
        const int along = c == ff_ring_row_axis(r);
        FF_UNROLL
        for (int j = 0; j < FF_RING_OUTPUTS; j++) {
            const ff_neighbours *near = ff_args_class(r->args, c, first + along * j);
            factor[j][0] = near->cross_factor[c][0];
            factor[j][1] = near->cross_factor[c][1];
        }
    }
    FF_UNROLL
    for (int j = 0; j < FF_RING_OUTPUTS; j++) {
        const ff_patch at_j[3] = {ff_segment_patch(u[0], j), ff_segment_patch(u[1], j),
                                  ff_segment_patch(u[2], j)};
        product[j] += fraction[j] * r->args->terms[0].cross *
                      ff_reg_cross(ndim, 0, at_j, factor[j][0], factor[j][1]);
    }
}

FF_DEVICE void ff_segment_add_hessian(const ff_segment *s, const ff_ring *r,
                                      const ff_segment_inputs *in, const ff_real *centre,
                                      ff_real *product) {
    const ff_real *x = centre - (ff_reg_is_packed(r->job) ? s->channel : 0);
    FF_UNROLL
    for (int k = 0; k < FF_RING_GROUP; k++) {
        if (k >= ff_ring_hessian_entries(r)) break;
        FF_UNROLL
        for (int j = 0; j < FF_RING_OUTPUTS; j++)
            product[j] += in->hessian[k][j] * x[k + j * FF_RING_PITCH];
    }
}

/* L x without cross terms, at the element `offset` after the first voxel. */
FF_DEVICE ff_real ff_segment_product(const ff_segment *s, const ff_ring *r, ff_segment_place place,
                                     int offset, ff_real fraction) {
    ff_window values, weights;
    const ff_patch u = ff_window_load(&values, r, place, offset);
    if (r->spec.operation != FF_RING_WEIGHTED)
        return ff_reg_product(r->spec.ndim, r->spec.radius, &s->terms, &u, fraction);
    const ff_patch w = ff_window_load(&weights, r, place, offset + ff_ring_size(r));
    return ff_reg_weighted_product(r->spec.ndim, r->spec.radius, &s->terms, &u, &w, fraction);
}

FF_DEVICE void ff_segment_multiply(const ff_segment *s, const ff_ring *r, ff_segment_place place,
                                   const ff_cross_axes *cross, const ff_segment_inputs *in) {
    ff_real fraction[FF_RING_OUTPUTS], product[FF_RING_OUTPUTS];
    ff_segment_fractions(s, r, fraction);
    FF_UNROLL
    for (int j = 0; j < FF_RING_OUTPUTS; j++)
        product[j] = ff_segment_product(s, r, place, j * FF_RING_PITCH, fraction[j]);
    if (ff_ring_has_cross(r)) ff_segment_add_cross(s, r, place, cross, fraction, product);
    if (ff_ring_has_system(r)) {
        ff_segment_add_hessian(s, r, in, place.layer[0], product);
        FF_UNROLL
        for (int j = 0; j < FF_RING_OUTPUTS; j++)
            if (r->job->other.data) product[j] = in->other[j] - product[j];
    }
    if (!ff_ring_has_system(r) || r->job->mode == FF_MODE_SET) {
        ff_segment_put(s, r, FF_MODE_SET, product);
    } else {
        ff_segment_put(s, r, r->job->mode, product);
    }
}

#endif
