/* Regularisers: the stencils along the row in hand, for each number of dimensions. */
#ifndef FF_CPU_REG_ROW_STENCILS_H
#define FF_CPU_REG_ROW_STENCILS_H

#include "ring.h"

/* What a stage reads of a sheet. As a local copy it stays in registers across the stores. */
typedef struct {
    ptrdiff_t plane[FF_REG_WIDTH], centre;
    ff_planar factor_rows;
    const ff_real *factors[2];
    ff_real fraction; /* along axes 0 and 1 */
    ff_index begin, end;
} ff_row;

FF_INLINE ff_row ff_row_of(const ff_cursor *s) {
    return (ff_row){{s->plane[0], s->plane[1], 0, s->plane[3], s->plane[4]},
                    s->centre,
                    s->factor_rows,
                    {s->factors[0], s->factors[1]},
                    s->factors[0][FF_FRACTION] * s->factors[1][FF_FRACTION],
                    s->begin,
                    s->end};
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

FF_INLINE void ff_unweighted_product_row(int ndim, int radius, const ff_cursor *s, ff_index c,
                                         ff_vec *out) {
    const ff_row r = ff_row_of(s);
    const ff_reg_terms terms = s->terms[c];
    const ff_real *x = ff_row_channel(&r, &s->x, c);
    for (ff_index v = r.begin; v < r.end; v++) {
        const ff_patch u = ff_row_patch(&r, x, v);
        out[v] = ff_reg_product(ndim, radius, &terms, &u, ff_row_fraction(&r, v));
    }
}

/* L x for channel c of the group, without cross terms. */
FF_INLINE void ff_product_row(int ndim, const ff_cursor *s, ff_index c, ff_vec *out) {
    const int radius = s->terms[c].reach;
    if (!s->weight.operand) {
        if (radius == 2) ff_unweighted_product_row(ndim, 2, s, c, out);
        if (radius == 1) ff_unweighted_product_row(ndim, 1, s, c, out);
        if (radius == 0) ff_unweighted_product_row(ndim, 0, s, c, out);
        return;
    }
    const ff_row r = ff_row_of(s);
    const ff_reg_terms terms = s->terms[c];
    const ff_real *x = ff_row_channel(&r, &s->x, c), *weight = ff_row_channel(&r, &s->weight, c);
    for (ff_index v = r.begin; v < r.end; v++) {
        const ff_patch u = ff_row_patch(&r, x, v), w = ff_row_patch(&r, weight, v);
        out[v] = ff_reg_weighted_product(ndim, radius, &terms, &u, &w, ff_row_fraction(&r, v));
    }
}

FF_INLINE void ff_diagonal_row(int ndim, const ff_cursor *s, ff_index c, ff_vec *out) {
    const ff_row r = ff_row_of(s);
    const ff_reg_terms terms = s->terms[c];
    const ff_real *weight = ff_row_channel(&r, &s->weight, c);
    int impulse[3];
    for (int d = 0; d < 3; d++)
        impulse[d] =
            s->job->axis[d].component == s->first_channel + c ? FF_OWN_IMPULSE : FF_IMPULSE;
    for (ff_index v = r.begin; v < r.end; v++) {
        ff_patch u = {.has_signs = true};
        FF_UNROLL
        for (int d = 0; d < 3; d++) {
            FF_UNROLL
            for (int e = 0; e < FF_HALO_VOXELS; e++)
                u.sign[d][FF_REG_MAX_RADIUS + ff_halo_offset(e)] =
                    ff_row_factor(&r, d, impulse[d] + e, v);
        }
        if (weight) {
            const ff_patch w = ff_row_patch(&r, weight, v);
            out[v] =
                ff_reg_weighted_product(ndim, terms.reach, &terms, &u, &w, ff_row_fraction(&r, v));
        } else {
            out[v] = ff_reg_product(ndim, terms.reach, &terms, &u, ff_row_fraction(&r, v));
        }
    }
}

FF_INLINE void ff_pair_density_row(int ndim, bool is_square, const ff_cursor *s, ff_index c,
                                   ff_vec *out) {
    const ff_row r = ff_row_of(s);
    const ff_reg_terms terms = s->terms[c];
    const ff_real *x = ff_row_channel(&r, &s->x, c),
                  *y = is_square ? x : ff_row_channel(&r, &s->other, c);
    for (ff_index v = r.begin; v < r.end; v++) {
        const ff_patch a = ff_row_patch(&r, x, v), b = ff_row_patch(&r, y, v);
        ff_reg_ghosts ghosts;
        FF_UNROLL
        for (int d = 0; d < 3; d++) {
            ghosts.side[d][0] = ff_row_factor(&r, d, FF_ZERO_GHOST, v);
            ghosts.side[d][1] = ff_row_factor(&r, d, FF_ZERO_GHOST + 1, v);
        }
        out[v] = ff_reg_channel_density(ndim, terms.reach, &terms, &a, &b, ff_row_fraction(&r, v),
                                        &ghosts);
    }
}

FF_INLINE void ff_density_row(int ndim, const ff_cursor *s, ff_index c, ff_vec *out) {
    if (s->other.operand) ff_pair_density_row(ndim, false, s, c, out);
    if (!s->other.operand) ff_pair_density_row(ndim, true, s, c, out);
}

/* A flow's components, by the axis that each is along. */
FF_INLINE void ff_row_components(int ndim, const ff_cursor *s, const ff_row *r, const ff_ring *ring,
                                 const ff_real *component[3]) {
    FF_UNROLL
    for (int d = 0; d < 3; d++)
        component[d] =
            ff_row_channel(r, ring, ff_reg_has_axis(ndim, d) ? s->job->axis[d].component : 0);
}

FF_INLINE void ff_row_patches(const ff_row *r, const ff_real *const component[3], ff_index v,
                              ff_patch u[3]) {
    FF_UNROLL
    for (int d = 0; d < 3; d++) u[d] = ff_row_patch(r, component[d], v);
}

/* Adds a flow's cross terms to all its components. */
FF_INLINE void ff_cross_rows(int ndim, const ff_cursor *s, ff_planar out) {
    const ff_row r = ff_row_of(s);
    const ff_real *component[3], *weight = ff_row_channel(&r, &s->weight, 0);
    const ff_real scale = (ff_real)(s->job->elastic / 4);
    ff_row_components(ndim, s, &r, &s->x, component);
    FF_UNROLL
    for (int c = 0; c < 3; c++) {
        if (!ff_reg_has_axis(ndim, c)) continue;
        ff_vec *sum = ff_planar_row(out, s->job->axis[c].component);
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

/* Adds their density to the first row. */
FF_INLINE void ff_cross_density_rows(int ndim, const ff_cursor *s, ff_planar out) {
    const ff_row r = ff_row_of(s);
    const ff_real *x[3], *y[3], scale = (ff_real)(s->job->elastic / 8);
    ff_row_components(ndim, s, &r, &s->x, x);
    ff_row_components(ndim, s, &r, s->other.operand ? &s->other : &s->x, y);
    ff_vec *sum = ff_planar_row(out, 0);
    for (ff_index v = r.begin; v < r.end; v++) {
        ff_patch a[3], b[3];
        ff_row_patches(&r, x, v, a);
        ff_row_patches(&r, y, v, b);
        sum[v] = ff_madd(scale * ff_row_fraction(&r, v), ff_reg_cross_density(ndim, a, b), sum[v]);
    }
}

typedef enum { FF_PRODUCT_STAGE, FF_DIAGONAL_STAGE, FF_DENSITY_STAGE } ff_stage;

/* Fills one row of `out` for each channel of the group. */
FF_INLINE void ff_run_stage(int ndim, ff_stage stage, const ff_cursor *s, ff_planar out) {
    for (ff_index c = 0; c < s->channels; c++) {
        if (stage == FF_PRODUCT_STAGE) ff_product_row(ndim, s, c, ff_planar_row(out, c));
        if (stage == FF_DIAGONAL_STAGE) ff_diagonal_row(ndim, s, c, ff_planar_row(out, c));
        if (stage == FF_DENSITY_STAGE) ff_density_row(ndim, s, c, ff_planar_row(out, c));
    }
    if (ndim == 1 || !ff_reg_has_cross(s->job)) return;
    if (stage == FF_PRODUCT_STAGE) ff_cross_rows(ndim, s, out);
    if (stage == FF_DENSITY_STAGE) ff_cross_density_rows(ndim, s, out);
}

typedef struct {
    void (*product)(const ff_cursor *s, ff_planar out);
    void (*diagonal)(const ff_cursor *s, ff_planar out);
    void (*density)(const ff_cursor *s, ff_planar out);
} ff_stages;

#define FF_STAGE(name, STAGE, ndim)                                        \
    static void ff_##name##_##ndim##d(const ff_cursor *s, ff_planar out) { \
        ff_run_stage(ndim, FF_##STAGE##_STAGE, s, out);                    \
    }
FF_EACH_NDIM(FF_STAGE, product, PRODUCT)
FF_EACH_NDIM(FF_STAGE, diagonal, DIAGONAL)
FF_EACH_NDIM(FF_STAGE, density, DENSITY)

#define FF_STAGES(unused, ndim) {ff_product_##ndim##d, ff_diagonal_##ndim##d, ff_density_##ndim##d},
static const ff_stages ff_stages_by_ndim[] = {FF_EACH_NDIM(FF_STAGES, ~)};

#endif
