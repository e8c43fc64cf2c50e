/* Regularisers: the SIMD stages that depend on the kind and ndim. They apply the stencils along
 * the cursor's row. */
#ifndef FF_CPU_REG_ROW_STENCILS_H
#define FF_CPU_REG_ROW_STENCILS_H

#include "cursor.h"

/* What a stencil reads of the cursor. A local copy stays in registers across the stores. */
typedef struct {
    ff_index plane[FF_REG_WIDTH], centre;
    ff_planar factor_rows;
    const ff_real *factors[2];
    ff_real fraction; /* along axes 0 and 1 */
    ff_index begin, end;
} ff_row;

FF_INLINE ff_row ff_row_of(const ff_cursor *cur) {
    return (ff_row){{cur->plane[0], cur->plane[1], 0, cur->plane[3], cur->plane[4]},
                    cur->centre,
                    cur->factor_rows,
                    {cur->factors[0], cur->factors[1]},
                    cur->factors[0][FF_FRACTION] * cur->factors[1][FF_FRACTION],
                    cur->begin,
                    cur->end};
}

FF_INLINE const ff_real *ff_row_channel(const ff_row *r, const ff_ring *ring, ff_index c) {
    return ring->operand ? ring->memory + r->centre + c * ring->channel_pitch : NULL;
}

FF_INLINE ff_patch ff_row_patch(const ff_row *r, const ff_real *channel, ff_index v) {
    return (ff_patch){
        .has_values = true,
        .centre = channel + v * FF_LANES,
        .step = {{r->plane[0], r->plane[1], 0, r->plane[3], r->plane[4]},
                 {-2 * FF_RING_PITCH, -FF_RING_PITCH, 0, FF_RING_PITCH, 2 * FF_RING_PITCH},
                 {-2, -1, 0, 1, 2}}};
}

FF_INLINE ff_vec ff_row_factor(const ff_row *r, int d, int factor, ff_index v) {
    return d == 2 ? ff_planar_row(r->factor_rows, factor)[v] : ff_splat(r->factors[d][factor]);
}

FF_INLINE ff_vec ff_row_fraction(const ff_row *r, ff_index v) {
    return r->fraction * ff_row_factor(r, 2, FF_FRACTION, v);
}

FF_INLINE void ff_unweighted_product_row(int ndim, int radius, const ff_cursor *cur, ff_index c,
                                         ff_vec *out) {
    const ff_row r = ff_row_of(cur);
    const ff_reg_terms terms = cur->terms[c];
    const ff_real *x = ff_row_channel(&r, &cur->x, c);
    for (ff_index v = r.begin; v < r.end; v++) {
        const ff_patch u = ff_row_patch(&r, x, v);
        out[v] = ff_reg_product(ndim, radius, &terms, &u, ff_row_fraction(&r, v));
    }
}

/* L x for channel c of the group, without cross terms. */
FF_INLINE void ff_product_row(int ndim, const ff_cursor *cur, ff_index c, ff_vec *out) {
    const int radius = cur->terms[c].radius;
    if (!cur->weight.operand) {
        if (radius == 2) ff_unweighted_product_row(ndim, 2, cur, c, out);
        if (radius == 1) ff_unweighted_product_row(ndim, 1, cur, c, out);
        if (radius == 0) ff_unweighted_product_row(ndim, 0, cur, c, out);
        return;
    }
    const ff_row r = ff_row_of(cur);
    const ff_reg_terms terms = cur->terms[c];
    const ff_real *x = ff_row_channel(&r, &cur->x, c),
                  *weight = ff_row_channel(&r, &cur->weight, c);
    for (ff_index v = r.begin; v < r.end; v++) {
        const ff_patch u = ff_row_patch(&r, x, v), w = ff_row_patch(&r, weight, v);
        out[v] = ff_reg_weighted_product(ndim, radius, &terms, &u, &w, ff_row_fraction(&r, v));
    }
}

FF_INLINE void ff_diagonal_row(int kind, int ndim, const ff_cursor *cur, ff_index c, ff_vec *out) {
    const ff_row r = ff_row_of(cur);
    const ff_reg_terms terms = cur->terms[c];
    const ff_real *weight = ff_row_channel(&r, &cur->weight, c);
    int impulse[3];
    for (int d = 0; d < 3; d++)
        impulse[d] = kind == FF_REG_FLOW && cur->job->axis[d].component == cur->first_channel + c
                         ? FF_OWN_IMPULSE
                         : FF_IMPULSE;
    for (ff_index v = r.begin; v < r.end; v++) {
        ff_patch u = {.has_signs = true};
        FF_UNROLL
        for (int d = 0; d < 3; d++) {
            FF_UNROLL
            for (int e = 0; e < FF_REG_NEIGHBOURS; e++)
                u.sign[d][FF_REG_MAX_RADIUS + ff_reg_neighbour_offset(e)] =
                    ff_row_factor(&r, d, impulse[d] + e, v);
        }
        if (weight) {
            const ff_patch w = ff_row_patch(&r, weight, v);
            out[v] =
                ff_reg_weighted_product(ndim, terms.radius, &terms, &u, &w, ff_row_fraction(&r, v));
        } else {
            out[v] = ff_reg_product(ndim, terms.radius, &terms, &u, ff_row_fraction(&r, v));
        }
    }
}

FF_INLINE void ff_pair_density_row(int ndim, bool is_square, const ff_cursor *cur, ff_index c,
                                   ff_vec *out) {
    const ff_row r = ff_row_of(cur);
    const ff_reg_terms terms = cur->terms[c];
    const ff_real *x = ff_row_channel(&r, &cur->x, c),
                  *y = is_square ? x : ff_row_channel(&r, &cur->other, c);
    for (ff_index v = r.begin; v < r.end; v++) {
        const ff_patch a = ff_row_patch(&r, x, v), b = ff_row_patch(&r, y, v);
        ff_reg_ghosts ghosts;
        FF_UNROLL
        for (int d = 0; d < 3; d++) {
            ghosts.side[d][0] = ff_row_factor(&r, d, FF_ZERO_GHOST, v);
            ghosts.side[d][1] = ff_row_factor(&r, d, FF_ZERO_GHOST + 1, v);
        }
        out[v] = ff_reg_channel_density(ndim, terms.radius, &terms, &a, &b, ff_row_fraction(&r, v),
                                        &ghosts);
    }
}

FF_INLINE void ff_density_row(int ndim, const ff_cursor *cur, ff_index c, ff_vec *out) {
    if (cur->other.operand) ff_pair_density_row(ndim, false, cur, c, out);
    if (!cur->other.operand) ff_pair_density_row(ndim, true, cur, c, out);
}

/* component[d] becomes the row of the component of a flow along axis d. */
FF_INLINE void ff_row_components(int ndim, const ff_cursor *cur, const ff_row *r,
                                 const ff_ring *ring, const ff_real *component[3]) {
    FF_UNROLL
    for (int d = 0; d < 3; d++)
        component[d] =
            ff_row_channel(r, ring, ff_reg_has_axis(ndim, d) ? cur->job->axis[d].component : 0);
}

FF_INLINE void ff_row_patches(const ff_row *r, const ff_real *const component[3], ff_index v,
                              ff_patch u[3]) {
    FF_UNROLL
    for (int d = 0; d < 3; d++) u[d] = ff_row_patch(r, component[d], v);
}

/* Adds a flow's cross terms to all its components. */
FF_INLINE void ff_cross_rows(int ndim, const ff_cursor *cur, ff_planar out) {
    const ff_row r = ff_row_of(cur);
    const ff_real *component[3], *weight = ff_row_channel(&r, &cur->weight, 0);
    const ff_real scale = (ff_real)(cur->job->elastic / 4);
    ff_row_components(ndim, cur, &r, &cur->x, component);
    FF_UNROLL
    for (int c = 0; c < 3; c++) {
        if (!ff_reg_has_axis(ndim, c)) continue;
        ff_vec *sum = ff_planar_row(out, cur->job->axis[c].component);
        for (ff_index v = r.begin; v < r.end; v++) {
            ff_patch u[3];
            ff_row_patches(&r, component, v, u);
            ff_vec before = ff_row_factor(&r, c, FF_CROSS, v),
                   after = ff_row_factor(&r, c, FF_CROSS + 1, v);
            if (weight) {
                const ff_patch w = ff_row_patch(&r, weight, v);
                before *= ff_patch_along(&w, c, -1);
                after *= ff_patch_along(&w, c, 1);
            }
            sum[v] = ff_madd(scale * ff_row_fraction(&r, v),
                             ff_reg_cross(ndim, c, u, before, after), sum[v]);
        }
    }
}

/* Adds the density of the cross terms to the first row. */
FF_INLINE void ff_cross_density_rows(int ndim, const ff_cursor *cur, ff_planar out) {
    const ff_row r = ff_row_of(cur);
    const ff_real *x[3], *y[3], scale = (ff_real)(cur->job->elastic / 8);
    ff_row_components(ndim, cur, &r, &cur->x, x);
    ff_row_components(ndim, cur, &r, cur->other.operand ? &cur->other : &cur->x, y);
    ff_vec *sum = ff_planar_row(out, 0);
    for (ff_index v = r.begin; v < r.end; v++) {
        ff_patch a[3], b[3];
        ff_row_patches(&r, x, v, a);
        ff_row_patches(&r, y, v, b);
        sum[v] = ff_madd(scale * ff_row_fraction(&r, v), ff_reg_cross_density(ndim, a, b), sum[v]);
    }
}

/* The size of the group, which is a constant for a flow in one dimension. */
FF_INLINE ff_index ff_group_channels(int kind, int ndim, const ff_cursor *cur) {
    return kind == FF_REG_FLOW && ndim == 1 ? 1 : cur->channels;
}

FF_INLINE void ff_product_rows(int kind, int ndim, const ff_cursor *cur, ff_planar out) {
    for (ff_index c = 0; c < ff_group_channels(kind, ndim, cur); c++)
        ff_product_row(ndim, cur, c, ff_planar_row(out, c));
    if (ff_reg_may_cross(kind, ndim) && ff_reg_has_cross(cur->job)) ff_cross_rows(ndim, cur, out);
}

FF_INLINE void ff_diagonal_rows(int kind, int ndim, const ff_cursor *cur, ff_planar out) {
    for (ff_index c = 0; c < ff_group_channels(kind, ndim, cur); c++)
        ff_diagonal_row(kind, ndim, cur, c, ff_planar_row(out, c));
}

FF_INLINE void ff_density_rows(int kind, int ndim, const ff_cursor *cur, ff_planar out) {
    for (ff_index c = 0; c < ff_group_channels(kind, ndim, cur); c++)
        ff_density_row(ndim, cur, c, ff_planar_row(out, c));
    if (ff_reg_may_cross(kind, ndim) && ff_reg_has_cross(cur->job))
        ff_cross_density_rows(ndim, cur, out);
}

#endif
