/* Regularisers: the stencils of one voxel, or of a vector of voxels along axis 2, in any dimension.
 * docs/regularisers.md derives them.
 *
 * They sum differences from the centre, so that a constant cancels exactly. */
#ifndef FF_KERNELS_REG_STENCILS_H
#define FF_KERNELS_REG_STENCILS_H

#include "boundary.h"

/* One channel's stencil coefficients: those of its squared first, second and mixed differences
 * along each axis. mixed[d] is for the two axes other than d. */
typedef struct {
    int radius; /* the stencil's radius */
    ff_real absolute, first[3], second[3], mixed[3];
    ff_real nearest[3]; /* minus the tap one voxel away, without weights */
    ff_real cross;      /* elastic / 4, the factor of a flow's cross terms */
} ff_reg_terms;

FF_INLINE ff_reg_terms ff_reg_terms_of(const ff_reg_job *job, ff_penalties p, int64_t channel) {
    double inverse_area[3] = {0, 0, 0}, along[3] = {0, 0, 0}, scale = 1, sum = 0;
    for (int d = 0; d < 3; d++) {
        if (!ff_reg_has_axis(job->ndim, d)) continue;
        const double area = job->axis[d].voxel_size * job->axis[d].voxel_size;
        sum += inverse_area[d] = 1 / area;
        if (job->kind != FF_REG_FLOW || job->axis[d].component != channel) continue;
        scale = area;
        along[d] = job->elastic;
    }
    ff_reg_terms terms;
    terms.radius = ff_reg_radius(job, p);
    terms.absolute = (ff_real)(scale * p.absolute);
    terms.cross = (ff_real)(job->elastic / 4);
    for (int d = 0; d < 3; d++) {
        const double first = scale * p.membrane * inverse_area[d] + along[d];
        const double bending = scale * p.bending;
        terms.first[d] = (ff_real)first;
        terms.second[d] = (ff_real)(bending * inverse_area[d] * inverse_area[d]);
        terms.mixed[d] =
            (ff_real)(2 * bending * inverse_area[(d + 1) % 3] * inverse_area[(d + 2) % 3]);
        terms.nearest[d] = (ff_real)(first + 4 * bending * inverse_area[d] * sum);
    }
    return terms;
}

/* For host code only, because job->per_channel is in host memory. */
static inline ff_reg_terms ff_reg_channel_terms(const ff_reg_job *job, int64_t channel) {
    return ff_reg_terms_of(job, job->per_channel ? job->per_channel[channel] : job->penalties,
                           channel);
}

/* One channel around a voxel. The value at offset k is centre[sum of step[d][2 + k[d]]], times the
 * product of sign[d][2 + k[d]]. Either part may be left out, by flags that must be constants: a
 * padded copy needs no signs, and an impulse is signs alone. step[d][2] is 0, and a sign there is
 * not read. */
typedef struct {
    bool has_values, has_signs;
    const ff_real *centre;
    ff_index step[3][FF_REG_WIDTH];
    ff_lanes sign[3][FF_REG_WIDTH];
} ff_patch;

/* The value i voxels along axis d and j along axis e. */
FF_INLINE ff_lanes ff_patch_at(const ff_patch *p, int d, int i, int e, int j) {
    ff_lanes v = ff_lanes_of(1);
    if (p->has_values) v = ff_lanes_load(p->centre + (p->step[d][2 + i] + p->step[e][2 + j]));
    if (p->has_signs && i != 0) v *= p->sign[d][2 + i];
    if (p->has_signs && j != 0) v *= p->sign[e][2 + j];
    return v;
}

FF_INLINE ff_lanes ff_patch_along(const ff_patch *p, int d, int i) {
    return ff_patch_at(p, d, i, d, 0);
}

FF_INLINE ff_lanes ff_patch_centre(const ff_patch *p) {
    return ff_patch_at(p, 0, 0, 0, 0);
}

/* Whether a job of this kind and ndim can have cross terms. */
FF_INLINE bool ff_reg_may_cross(int kind, int ndim) {
    return kind == FF_REG_FLOW && ndim > 1;
}

/* Whether a job has both of the axes other than d. */
FF_INLINE bool ff_reg_has_plane(int ndim, int d) {
    return ndim == 3 || (ndim == 2 && d == 1);
}

FF_INLINE ff_lanes ff_reg_scaled_sum(ff_real factor, ff_lanes term, ff_lanes sum) {
    return ff_lanes_madd(ff_lanes_of(factor), term, sum);
}

/* The centre's differences from the two voxels k away along axis d, added up. The two forms round
 * alike. A GPU thread's consecutive voxels share the differences of the first, and x86 folds both
 * loads of the second into its subtractions. */
FF_INLINE ff_lanes ff_reg_pair_diff(const ff_patch *u, ff_lanes centre, int d, int k) {
#ifdef FF_DEVICE_CODE
    return (centre - ff_patch_along(u, d, -k)) - (ff_patch_along(u, d, k) - centre);
#else
    return (centre - ff_patch_along(u, d, -k)) + (centre - ff_patch_along(u, d, k));
#endif
}

/* (L u) for one channel without weights or cross terms. `fraction` is ff_reg_voxel_fraction. */
FF_INLINE ff_lanes ff_reg_product(int ndim, int radius, const ff_reg_terms *t, const ff_patch *u,
                                  ff_lanes fraction) {
    const ff_lanes c = ff_patch_centre(u);
    if (radius == 0) return t->absolute * c;
    ff_lanes sum = ff_lanes_of(0), far = sum;
    FF_UNROLL
    for (int d = 0; d < 3; d++) {
        const int e = (d + 1) % 3, f = (d + 2) % 3;
        if (ff_reg_has_axis(ndim, d))
            sum = ff_reg_scaled_sum(t->nearest[d], ff_reg_pair_diff(u, c, d, 1), sum);
        if (radius == 2 && ff_reg_has_axis(ndim, d))
            far = ff_reg_scaled_sum(t->second[d], ff_reg_pair_diff(u, c, d, 2), far);
        if (radius == 2 && ff_reg_has_plane(ndim, d))
            far = ff_reg_scaled_sum(
                t->mixed[d],
                ((c - ff_patch_at(u, e, -1, f, -1)) + (c - ff_patch_at(u, e, -1, f, 1))) +
                    ((c - ff_patch_at(u, e, 1, f, -1)) + (c - ff_patch_at(u, e, 1, f, 1))),
                far);
    }
    return ff_lanes_madd(fraction, radius == 2 ? sum - far : sum, t->absolute * c);
}

/* The first difference towards a side (-1 or 1) of axis d. */
FF_INLINE ff_lanes ff_reg_first_diff(const ff_patch *u, int d, int side) {
    return ff_patch_along(u, d, side) - ff_patch_centre(u);
}

/* The second difference at the voxel k (-1, 0 or 1) along axis d. */
FF_INLINE ff_lanes ff_reg_second_diff(const ff_patch *u, int d, int k) {
    const ff_lanes middle = ff_patch_along(u, d, k);
    return (ff_patch_along(u, d, k - 1) - middle) + (ff_patch_along(u, d, k + 1) - middle);
}

/* The mixed difference of the cell towards side i of axis d and side j of axis e. */
FF_INLINE ff_lanes ff_reg_mixed_diff(const ff_patch *u, int d, int i, int e, int j) {
    return (ff_patch_at(u, d, i, e, j) - ff_patch_along(u, d, i)) - ff_reg_first_diff(u, e, j);
}

/* Twice the mean weight of the edge from the voxel k along axis d to the next one. */
FF_INLINE ff_lanes ff_reg_edge_weight(const ff_patch *w, int d, int k) {
    return ff_patch_along(w, d, k) + ff_patch_along(w, d, k + 1);
}

/* The bending terms of ff_reg_weighted_product, times 4. */
FF_INLINE ff_lanes ff_reg_weighted_bending(int ndim, const ff_reg_terms *t, const ff_patch *u,
                                           const ff_patch *w) {
    ff_lanes sum = ff_lanes_of(0);
    FF_UNROLL
    for (int d = 0; d < 3; d++) {
        const int e = (d + 1) % 3, f = (d + 2) % 3;
        ff_lanes r[3], cells = ff_lanes_of(0);
        if (ff_reg_has_axis(ndim, d)) {
            FF_UNROLL
            for (int k = -1; k <= 1; k++)
                r[1 + k] = (ff_reg_edge_weight(w, d, k - 1) + ff_reg_edge_weight(w, d, k)) *
                           ff_reg_second_diff(u, d, k);
            sum = ff_reg_scaled_sum(t->second[d], (r[0] - r[1]) + (r[2] - r[1]), sum);
        }
        if (!ff_reg_has_plane(ndim, d)) continue;
        FF_UNROLL
        for (int corner = 0; corner < 4; corner++) {
            const int i = corner & 1 ? 1 : -1, j = corner & 2 ? 1 : -1;
            const ff_lanes weight = ff_reg_edge_weight(w, f, j < 0 ? -1 : 0) +
                                    (ff_patch_along(w, e, i) + ff_patch_at(w, e, i, f, j));
            cells = ff_lanes_madd(weight, ff_reg_mixed_diff(u, e, i, f, j), cells);
        }
        sum = ff_reg_scaled_sum(t->mixed[d], cells, sum);
    }
    return sum;
}

/* ff_reg_product with a weight, in which each difference takes the mean weight of the voxels that
 * it spans. */
FF_INLINE ff_lanes ff_reg_weighted_product(int ndim, int radius, const ff_reg_terms *t,
                                           const ff_patch *u, const ff_patch *w,
                                           ff_lanes fraction) {
    const ff_lanes absolute = t->absolute * ff_patch_centre(w) * ff_patch_centre(u);
    if (radius == 0) return absolute;
    ff_lanes sum = ff_lanes_of(0);
    FF_UNROLL
    for (int d = 0; d < 3; d++) {
        if (!ff_reg_has_axis(ndim, d)) continue;
        const ff_lanes flux =
            ff_lanes_madd(ff_reg_edge_weight(w, d, -1), ff_reg_first_diff(u, d, -1),
                          ff_reg_edge_weight(w, d, 0) * ff_reg_first_diff(u, d, 1));
        sum = ff_reg_scaled_sum(t->first[d] * -0.5F, flux, sum);
    }
    if (radius == 2) sum = ff_reg_scaled_sum(0.25F, ff_reg_weighted_bending(ndim, t, u, w), sum);
    return ff_lanes_madd(fraction, sum, absolute);
}

/* The cross term of a flow's component along axis c, without the factor
 * fraction * elastic / 4. u[d] is the component along axis d. `before` and `after` are
 * ff_reg_cross_factor on each side, times the weight there. */
FF_INLINE ff_lanes ff_reg_cross(int ndim, int c, const ff_patch u[3], ff_lanes before,
                                ff_lanes after) {
    ff_lanes divergence[2] = {ff_lanes_of(0), ff_lanes_of(0)};
    FF_UNROLL
    for (int s = 0; s < 2; s++) {
        bool is_first = true;
        FF_UNROLL
        for (int e = 0; e < 3; e++) {
            if (e == c || !ff_reg_has_axis(ndim, e)) continue;
            const ff_lanes change =
                ff_patch_at(&u[e], c, 2 * s - 1, e, 1) - ff_patch_at(&u[e], c, 2 * s - 1, e, -1);
            divergence[s] = is_first ? change : divergence[s] + change;
            is_first = false;
        }
    }
    return ff_lanes_madd(before, divergence[0], -(after * divergence[1]));
}

/* ff_reg_zero_ghost on each side of each axis. */
typedef struct {
    ff_lanes side[3][2];
} ff_reg_ghosts;

/* The fraction of an edge's energy that goes to the voxel: half, or all if the edge ends at a zero
 * ghost. */
FF_INLINE ff_lanes ff_reg_edge_fraction(const ff_reg_ghosts *ghosts, int d, int side) {
    return ff_reg_scaled_sum(0.5F, ghosts->side[d][side > 0], ff_lanes_of(0.5F));
}

FF_INLINE ff_lanes ff_reg_bending_density(int ndim, const ff_reg_terms *t, const ff_patch *x,
                                          const ff_patch *y, const ff_reg_ghosts *ghosts) {
    ff_lanes sum = ff_lanes_of(0);
    FF_UNROLL
    for (int d = 0; d < 3; d++) {
        const int e = (d + 1) % 3, f = (d + 2) % 3;
        ff_lanes seconds = ff_lanes_of(0), cells = seconds;
        if (ff_reg_has_axis(ndim, d)) {
            FF_UNROLL
            for (int k = -1; k <= 1; k++) {
                const ff_lanes fraction =
                    k == 0 ? 0.5F + 0.25F * (ghosts->side[d][0] + ghosts->side[d][1])
                           : 0.25F + 0.75F * ghosts->side[d][k > 0];
                seconds = ff_lanes_madd(fraction * ff_reg_second_diff(x, d, k),
                                        ff_reg_second_diff(y, d, k), seconds);
            }
            sum = ff_reg_scaled_sum(t->second[d], seconds, sum);
        }
        if (!ff_reg_has_plane(ndim, d)) continue;
        FF_UNROLL
        for (int corner = 0; corner < 4; corner++) {
            const int i = corner & 1 ? 1 : -1, j = corner & 2 ? 1 : -1;
            const ff_lanes fraction =
                ff_reg_edge_fraction(ghosts, e, i) * ff_reg_edge_fraction(ghosts, f, j);
            cells = ff_lanes_madd(fraction * ff_reg_mixed_diff(x, e, i, f, j),
                                  ff_reg_mixed_diff(y, e, i, f, j), cells);
        }
        sum = ff_reg_scaled_sum(t->mixed[d], cells, sum);
    }
    return sum;
}

/* One channel's density, without cross terms: each product of differences, times the voxel's
 * coefficient in the mean weight of that difference. */
FF_INLINE ff_lanes ff_reg_channel_density(int ndim, int radius, const ff_reg_terms *t,
                                          const ff_patch *x, const ff_patch *y, ff_lanes fraction,
                                          const ff_reg_ghosts *ghosts) {
    ff_lanes sum = radius == 2 ? ff_reg_bending_density(ndim, t, x, y, ghosts) : ff_lanes_of(0);
    FF_UNROLL
    for (int d = 0; d < 3; d++) {
        if (radius == 0 || !ff_reg_has_axis(ndim, d)) continue;
        FF_UNROLL
        for (int side = -1; side <= 1; side += 2)
            sum = ff_lanes_madd(t->first[d] * ff_reg_edge_fraction(ghosts, d, side),
                                ff_reg_first_diff(x, d, side) * ff_reg_first_diff(y, d, side), sum);
    }
    return 0.5F *
           ff_lanes_madd(fraction, sum, t->absolute * ff_patch_centre(x) * ff_patch_centre(y));
}

/* The density of a flow's cross terms, without the factor fraction * elastic / 8. */
FF_INLINE ff_lanes ff_reg_cross_density(int ndim, const ff_patch x[3], const ff_patch y[3]) {
    ff_lanes sum = ff_lanes_of(0);
    FF_UNROLL
    for (int c = 0; c < 3; c++) {
        FF_UNROLL
        for (int e = 0; e < 3; e++)
            if (e != c && ff_reg_has_axis(ndim, c) && ff_reg_has_axis(ndim, e))
                sum =
                    ff_lanes_madd(ff_patch_along(&x[c], c, 1) - ff_patch_along(&x[c], c, -1),
                                  ff_patch_along(&y[e], e, 1) - ff_patch_along(&y[e], e, -1), sum);
    }
    return sum;
}

#endif
