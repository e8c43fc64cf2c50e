/* Locates and gathers the cells of u around a SIMD vector of points. */
#ifndef FF_CPU_DEFORM_CELLS_H
#define FF_CPU_DEFORM_CELLS_H

#include "kernels/deform/corners.h"
#include "kernels/deform/interpolate.h"
#include "planes.h"

typedef uint32_t ff_uint_vec __attribute__((vector_size(sizeof(ff_int_vec))));

FF_INLINE unsigned ff_int_bits(ff_int_vec mask) {
    return ff_bits(__builtin_convertvector(mask, ff_mask));
}

FF_INLINE ff_int_vec ff_int_select(ff_int_vec mask, ff_int_vec yes, ff_int_vec no) {
    return (mask & yes) | (~mask & no);
}

/* A macro, since ff_offsets may be wider than any vector that a function can return. */
#define FF_OFFSETS_OF(index, stride) \
    (__builtin_convertvector(index, ff_offsets) * (ff_index)(stride))

/* One fold of a boundary: an index k outside the grid becomes slope * k + below, or + above. */
typedef struct {
    int32_t size, slope, below, above, sign;
} ff_axis_fold;

FF_INLINE ff_axis_fold ff_axis_fold_of(const ff_deform_axis *axis) {
    const int bound = axis->own_bound;
    const int32_t n = (int32_t)axis->size;
    if (bound == FF_BOUND_DFT) return (ff_axis_fold){n, 1, n, -n, 1};
    if (!ff_bound_repeats(bound)) return (ff_axis_fold){n, 0, 0, n - 1, bound != FF_BOUND_ZERO};
    const int32_t mirror = (int32_t)ff_bound_mirror(bound, n);
    return (ff_axis_fold){n, -1, 2 * n - 2 - mirror, mirror, ff_bound_negates(bound) ? -1 : 1};
}

/* The voxels of a tile's plane, in the order of its buffer. Past its end they are the first. */
typedef struct {
    const ff_deform_job *job;
    const ff_real *u; /* the tile's item */
    ff_axis_fold fold[3];
    ff_int_vec at[2][FF_PLANE_VECTORS]; /* along axes 1 and 2 */
} ff_lattice;

static void ff_make_lattice(ff_lattice *lattice, const ff_deform_job *job,
                            const ff_deform_tile *tile) {
    const ff_int_vec zero = {0}, iota = __builtin_convertvector(ff_iota(), ff_int_vec);
    lattice->job = job;
    lattice->u =
        job->u.data ? (const ff_real *)job->u.data + tile->item * job->u.item_stride : NULL;
    for (int d = 0; d < 3; d++) lattice->fold[d] = ff_axis_fold_of(&job->axis[d]);
    const int rows = (int)tile->size[1], length = (int)tile->size[2];
    for (int r = 0; r <= rows; r++) {
        for (int i = 0; i < (r < rows ? length : 1); i += FF_LANES) {
            const ff_int_vec row = (int32_t)tile->at[1] + (r < rows ? r : 0) + zero,
                             column = (int32_t)tile->at[2] + (r < rows ? i + iota : zero);
            memcpy((int32_t *)lattice->at[0] + r * length + i, &row, sizeof row);
            memcpy((int32_t *)lattice->at[1] + r * length + i, &column, sizeof column);
        }
    }
}

/* The cells of a vector of points, with the boundary conditions applied. A point that is not finite
 * has some cell of the grid, and a fraction of NaN. */
typedef struct {
    ff_vec fraction[3];
    ff_int_vec index[3][2];              /* of the two ends along each axis */
    unsigned zeros[3][2], negated[3][2]; /* the lanes where an end has that sign */
    unsigned signed_lanes;               /* all of those */
    bool is_folded;                      /* along axis 2, so some ends there may not be in order */
    ff_index row[4][FF_LANES];           /* the offsets in u of the cell's rows along axis 2 */
    ff_int_vec start;                    /* where those start */
} ff_cells;

/* For the lanes that one fold does not bring into the grid. */
FF_RARE void ff_fold_lanes(ff_cells *cells, const ff_deform_axis *axis, int d, unsigned lanes,
                           ff_int_vec at, ff_vec whole) {
    for (; lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        const ff_edge edge =
            ff_fold_edge(axis->own_bound, (ff_index)axis->size, at[lane], whole[lane]);
        for (int side = 0; side < 2; side++) {
            const unsigned bit = 1U << lane;
            const int sign = edge.end[side].sign;
            cells->index[d][side][lane] = (int32_t)edge.end[side].index;
            cells->zeros[d][side] = (cells->zeros[d][side] & ~bit) | (sign == 0 ? bit : 0);
            cells->negated[d][side] = (cells->negated[d][side] & ~bit) | (sign < 0 ? bit : 0);
        }
    }
}

/* Returns whether any cell was not inside the grid. */
FF_INLINE bool ff_locate_on_axis(ff_cells *cells, const ff_lattice *lattice, int d, ff_int_vec at,
                                 ff_vec v) {
    const ff_axis_fold *fold = &lattice->fold[d];
    const ff_vec whole = ff_floor(v), limit = ff_splat(FF_MAX_INTEGER_SHIFT);
    const ff_mask is_large = ff_magnitude(v) >= limit;
    const ff_int_vec first =
        at + __builtin_convertvector(ff_where(ff_magnitude(v) < limit, whole), ff_int_vec);
    cells->fraction[d] = v - whole;
    cells->index[d][0] = first;
    cells->index[d][1] = first + 1;
    cells->zeros[d][0] = cells->zeros[d][1] = cells->negated[d][0] = cells->negated[d][1] = 0;
    const ff_int_vec is_outside = (ff_uint_vec)first >= (uint32_t)fold->size - 1;
    if (!ff_bits(__builtin_convertvector(is_outside, ff_mask) | is_large)) return false;

    ff_int_vec is_far = __builtin_convertvector(is_large, ff_int_vec);
    FF_UNROLL
    for (int side = 0; side < 2; side++) {
        const ff_int_vec k = first + side, is_beyond = (ff_uint_vec)k >= (uint32_t)fold->size;
        const ff_int_vec image =
            fold->slope * k + (((k >> 31) & (fold->below - fold->above)) + fold->above);
        cells->index[d][side] = ff_int_select(is_beyond, image, k);
        is_far |= (ff_uint_vec)cells->index[d][side] >= (uint32_t)fold->size;
        if (fold->sign < 1)
            (fold->sign ? cells->negated : cells->zeros)[d][side] = ff_int_bits(is_beyond);
    }
    if (ff_int_bits(is_far))
        ff_fold_lanes(cells, &lattice->job->axis[d], d, ff_int_bits(is_far), at, whole);
    cells->signed_lanes |=
        cells->zeros[d][0] | cells->zeros[d][1] | cells->negated[d][0] | cells->negated[d][1];
    return true;
}

/* The offsets of the cells' rows along axis 2, in an array of these strides. */
FF_INLINE void ff_find_rows(int ndim, const ff_cells *cells, const int64_t stride[3],
                            ff_int_vec start, ff_index row[4][FF_LANES]) {
    const int count = 1 << (ndim - 1);
    FF_UNROLL
    for (int r = 0; r < count; r++) {
        ff_offsets offsets = FF_OFFSETS_OF(start, stride[2]);
        if (ndim > 1) offsets += FF_OFFSETS_OF(cells->index[1][r & 1], stride[1]);
        if (ndim > 2) offsets += FF_OFFSETS_OF(cells->index[0][r >> 1], stride[0]);
        memcpy(row[r], &offsets, sizeof offsets);
    }
}

/* The cells at p + v, for the voxels p of vector i in a plane of the grid. */
FF_INLINE void ff_locate_cells(int ndim, const ff_lattice *lattice, int32_t plane, int i,
                               const ff_vec v[3], ff_cells *cells) {
    const int64_t *stride = lattice->job->u.stride;
    cells->signed_lanes = 0;
    if (ndim > 2) (void)ff_locate_on_axis(cells, lattice, 0, plane + (ff_int_vec){0}, v[0]);
    if (ndim > 1) (void)ff_locate_on_axis(cells, lattice, 1, lattice->at[0][i], v[1]);
    cells->is_folded = ff_locate_on_axis(cells, lattice, 2, lattice->at[1][i], v[2]);
    ff_int_vec start = cells->index[2][0];
    if (cells->is_folded) { /* two voxels that include both ends, if they are near enough */
        start += (start > cells->index[2][1]) | (start == lattice->fold[2].size - 1);
        start &= start > 0;
    }
    cells->start = start;
    ff_find_rows(ndim, cells, stride, start, cells->row);
}

/* For any strides and any cells. */
FF_RARE void ff_gather_elements(const ff_lattice *lattice, const ff_cells *cells, ff_cell *cell) {
    const ff_operand *u = &lattice->job->u;
    const int ndim = lattice->job->ndim;
    for (int k = 0; k < 1 << ndim; k++) {
        ff_offsets offsets;
        ff_index offset[FF_LANES];
        memcpy(&offsets, cells->row[k >> 1], sizeof offsets);
        offsets += FF_OFFSETS_OF(cells->index[2][k & 1] - cells->start, u->stride[2]);
        memcpy(offset, &offsets, sizeof offset);
        for (int c = 0; c < ndim; c++) {
            ff_vec x[FF_LANES_128];
            ff_load_across(lattice->u + c * u->channel_stride, offset, 1, x);
            cell->corner[3 - ndim + c][k] = x[0];
        }
    }
}

/* Each row of a cell is one or two loads, or one for each channel. */
FF_INLINE void ff_gather_rows(int ndim, bool is_packed, const ff_lattice *lattice,
                              const ff_cells *cells, ff_cell *cell) {
    const ptrdiff_t channel_stride = lattice->job->u.channel_stride;
    const ff_real *u = lattice->u;
    const int packed = is_packed ? 2 * ndim : 0, rows = 1 << (ndim - 1);
    for (int r = 0; r < rows; r++) {
        ff_vec x[6 + FF_LANES_128];
        FF_UNROLL
        for (int next = 0; next < packed; next += FF_LANES_128) {
            const int first = next + FF_LANES_128 <= 2 * ndim ? next : 2 * ndim - FF_LANES_128;
            const ff_real *from = u + first;
            FF_OPAQUE(from);
            ff_load_across(from, cells->row[r], FF_LANES_128, x + first);
        }
        FF_UNROLL
        for (int c = 0; c < ndim; c++) {
            const ff_real *from = u + c * channel_stride;
            FF_OPAQUE(from);
            if (!is_packed) ff_load_across(from, cells->row[r], 2, x);
            cell->corner[3 - ndim + c][2 * r] = x[is_packed ? c : 0];
            cell->corner[3 - ndim + c][2 * r + 1] = x[is_packed ? c + ndim : 1];
        }
    }
}

/* With a sliding boundary, only the component along the axis takes the signs. */
FF_RARE void ff_apply_lane_signs(const ff_deform_job *job, const ff_cells *cells, ff_cell *cell) {
    const int ndim = job->ndim;
    for (int end = 2 * (3 - ndim); end < 6; end++) {
        const int d = end / 2, side = end % 2;
        const ff_deform_axis *axis = &job->axis[d];
        if (!(cells->zeros[d][side] | cells->negated[d][side])) continue;
        const ff_mask is_kept = ff_mask_of(~cells->zeros[d][side]),
                      is_negated = ff_mask_of(cells->negated[d][side]);
        for (int c = 0; c < ndim; c++) {
            if (axis->bound != axis->own_bound && c != axis->component) continue;
            ff_vec *corner = cell->corner[3 - ndim + c];
            for (int k = 0; k < 1 << ndim; k++)
                if ((k >> (2 - d) & 1) == side)
                    corner[k] = ff_where(is_kept, ff_negate_where(is_negated, corner[k]));
        }
    }
}

/* The cell's components are in the order of u's channels, which may not be that of the axes. */
FF_INLINE void ff_gather_cells(int ndim, const ff_lattice *lattice, const ff_cells *cells,
                               ff_cell *cell) {
    const ff_operand *u = &lattice->job->u;
    const bool is_packed =
        2 * ndim >= FF_LANES_128 && u->channel_stride == 1 && u->stride[2] == ndim;
    const ff_int_vec low = cells->index[2][0] - cells->start,
                     high = cells->index[2][1] - cells->start;
    const bool has_rows = (is_packed || u->stride[2] == 1) &&
                          !(cells->is_folded && ff_int_bits((ff_uint_vec)(low | high) > 1));
    if (!has_rows) ff_gather_elements(lattice, cells, cell);
    if (has_rows && is_packed) ff_gather_rows(ndim, true, lattice, cells, cell);
    if (has_rows && !is_packed) ff_gather_rows(ndim, false, lattice, cells, cell);
    if (has_rows && cells->is_folded) {
        const int corners = 1 << ndim;
        const ff_mask low_is_second = __builtin_convertvector(-low, ff_mask),
                      high_is_second = __builtin_convertvector(-high, ff_mask);
        for (int c = 3 - ndim; c < 3; c++) {
            FF_UNROLL
            for (int k = 0; k < corners; k += 2) {
                const ff_vec first = cell->corner[c][k], second = cell->corner[c][k + 1];
                cell->corner[c][k] = ff_select(low_is_second, second, first);
                cell->corner[c][k + 1] = ff_select(high_is_second, second, first);
            }
        }
    }
    if (cells->signed_lanes) ff_apply_lane_signs(lattice->job, cells, cell);
}

/* As ff_interpolate_cell, but a corner of weight 0 contributes nothing. Returns false if some value
 * may not be finite. */
FF_INLINE bool ff_sample_cells(int ndim, const ff_cell *cell, const ff_vec fraction[3],
                               ff_vec value[3], ff_jacobian *jacobian) {
    *jacobian = ff_interpolate_cell(ndim, false, cell, fraction, value);
    const unsigned finite = ff_bits(ff_is_finite(ff_component_sum(ndim, value)));
    if (__builtin_expect(finite == FF_ALL_LANES, 1)) return true;
    /* Stops the compiler from keeping the corners in registers for this rare path. */
    FF_OPAQUE(cell);
    FF_OPAQUE(fraction);
    if (~finite & ff_bits(ff_weight_product(ndim, fraction) == 0))
        ff_interpolate_cell_masked(ndim, cell, fraction, value, jacobian);
    return false;
}

#endif
