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
    bool may_wrap; /* some cells may have no window */
    int32_t plane, vectors;
    ff_int_vec at[2][FF_PLANE_VECTORS]; /* along axes 1 and 2 */
} ff_lattice;

static void ff_make_lattice(ff_lattice *lattice, const ff_deform_job *job,
                            const ff_deform_tile *tile) {
    const ff_int_vec zero = {0}, iota = __builtin_convertvector(ff_iota(), ff_int_vec);
    lattice->job = job;
    lattice->u =
        job->u.data ? (const ff_real *)job->u.data + tile->item * job->u.item_stride : NULL;
    for (int d = 0; d < 3; d++) lattice->fold[d] = ff_axis_fold_of(&job->axis[d]);
    lattice->plane = (int32_t)tile->at[0];
    lattice->vectors = (int32_t)ff_vectors_in(ff_plane_voxels(tile));
    lattice->may_wrap = job->axis[2].bound == FF_BOUND_DFT || job->axis[2].size == 1;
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
 * has some cell of the grid, and a fraction of NaN.
 *
 * Along axis 2, a cell's two ends lie in a window of two adjacent voxels, unless it wraps around.
 * At the border they may be reversed, or the same. */
typedef struct {
    ff_vec fraction[3];
    ff_int_vec index[3][2];    /* of the two ends along each axis */
    ff_int_vec window;         /* the index of its first voxel */
    ff_index row[4][FF_LANES]; /* the offsets of the windows in u */
    unsigned wrapped;          /* the lanes that have no window */
    unsigned signed_lanes;     /* those with an end whose sign is not 1 */
    unsigned zeros[3][2], negated[3][2];
} ff_cells;

/* Sets the signs along an axis, and folds the points that one fold does not bring into the grid. */
FF_RARE void ff_fold_lanes(ff_cells *cells, const ff_lattice *lattice, int d, ff_int_vec first,
                           ff_int_vec is_far, ff_int_vec at, ff_vec whole) {
    const ff_axis_fold *fold = &lattice->fold[d];
    const ff_mask is_lost = ~ff_is_finite(whole);
    const unsigned far = ff_int_bits(is_far);
    unsigned *zeros = cells->zeros[d], *negated = cells->negated[d];
    for (int side = 0; side < 2; side++) {
        const unsigned beyond = ff_int_bits((ff_uint_vec)(first + side) >= (uint32_t)fold->size);
        if (fold->sign < 1) (fold->sign ? negated : zeros)[side] = beyond & ~far;
        cells->index[d][side] =
            ff_int_select(__builtin_convertvector(is_lost, ff_int_vec), at, cells->index[d][side]);
    }
    for (unsigned lanes = far & ~ff_bits(is_lost); lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        const ff_edge edge =
            ff_fold_edge(lattice->job->axis[d].own_bound, fold->size, at[lane], whole[lane]);
        for (int side = 0; side < 2; side++) {
            cells->index[d][side][lane] = (int32_t)edge.end[side].index;
            zeros[side] |= (unsigned)(edge.end[side].sign == 0) << lane;
            negated[side] |= (unsigned)(edge.end[side].sign < 0) << lane;
        }
    }
    cells->signed_lanes |= zeros[0] | zeros[1] | negated[0] | negated[1];
}

/* Along axis 2 so many vectors reach the border that a test for it would not pay. */
FF_INLINE void ff_locate_on_axis(ff_cells *restrict cells, const ff_lattice *lattice, int d,
                                 ff_int_vec at, ff_vec v, ff_int_vec index[2]) {
    const ff_axis_fold *fold = &lattice->fold[d];
    const ff_vec whole = ff_floor(v), limit = ff_splat(FF_MAX_INTEGER_SHIFT);
    const ff_vec shift = ff_lesser(ff_greater(whole, -limit), limit);
    const ff_int_vec first = at + __builtin_convertvector(shift, ff_int_vec);
    ff_int_vec is_far = __builtin_convertvector(ff_magnitude(shift) == limit, ff_int_vec);
    cells->fraction[d] = v - whole;
    cells->zeros[d][0] = cells->zeros[d][1] = cells->negated[d][0] = cells->negated[d][1] = 0;
    cells->index[d][0] = index[0] = first;
    cells->index[d][1] = index[1] = first + 1;
    if (d < 2 && !ff_int_bits(is_far | ((ff_uint_vec)first >= (uint32_t)fold->size - 1))) return;

    FF_UNROLL
    for (int side = 0; side < 2; side++) {
        const ff_int_vec k = first + side;
        const ff_int_vec image =
            fold->slope * k + (((k >> 31) & (fold->below - fold->above)) + fold->above);
        index[side] = ff_int_select((ff_uint_vec)k >= (uint32_t)fold->size, image, k);
        is_far |= (ff_uint_vec)index[side] >= (uint32_t)fold->size;
        cells->index[d][side] = index[side];
    }
    if (fold->sign == 1 && !ff_int_bits(is_far)) return;
    ff_fold_lanes(cells, lattice, d, first, is_far, at, whole);
    index[0] = cells->index[d][0];
    index[1] = cells->index[d][1];
}

/* The offsets of the windows, in an array of these strides. */
FF_INLINE void ff_find_rows(int ndim, const ff_int_vec planes[2], const ff_int_vec lines[2],
                            ff_int_vec window, const int64_t stride[3],
                            ff_index (*restrict row)[FF_LANES]) {
    const int count = 1 << (ndim - 1);
    const ff_index plane_stride = (ff_index)stride[0], line_stride = (ff_index)stride[1];
    const ff_offsets start = FF_OFFSETS_OF(window, stride[2]);
    FF_UNROLL
    for (int r = 0; r < count; r++) {
        ff_offsets offsets = start;
        if (ndim > 1) offsets += FF_OFFSETS_OF(lines[r & 1], line_stride);
        if (ndim > 2) offsets += FF_OFFSETS_OF(planes[r >> 1], plane_stride);
        memcpy(row[r], &offsets, sizeof offsets);
    }
}

/* The cells at p + scale * v, for the voxels p of `count` vectors from vector i. */
FF_INLINE void ff_locate_cells(int ndim, const ff_lattice *lattice, int i, int count,
                               const ff_vec *const v[3], ff_cells *restrict cells) {
    const ff_real scale = (ff_real)lattice->job->scale;
    for (int n = 0; n < count; n++, cells++) {
        const ff_int_vec at[3] = {lattice->plane + (ff_int_vec){0}, lattice->at[0][i + n],
                                  lattice->at[1][i + n]};
        ff_int_vec index[3][2];
        cells->signed_lanes = 0;
        FF_UNROLL
        for (int d = 3 - ndim; d < 3; d++)
            ff_locate_on_axis(cells, lattice, d, at[d], scale * v[d][n], index[d]);
        const ff_int_vec *ends = index[2];
        const ff_int_vec window =
            ends[0] + ((ends[0] > ends[1]) | (ends[0] == lattice->fold[2].size - 1));
        cells->window = window;
        cells->wrapped = 0;
        if (lattice->may_wrap)
            cells->wrapped = ff_int_bits((window < 0) | ((ff_uint_vec)(ends[1] - window) > 1));
        ff_find_rows(ndim, index[0], index[1], window, lattice->job->u.stride, cells->row);
    }
}

/* The cells two planes on, or in 2-D two rows. A few lanes stand for their neighbours. */
FF_INLINE void ff_prefetch_cells(int ndim, const ff_lattice *lattice, const ff_cells *cells) {
    const ff_operand *u = &lattice->job->u;
    const int arrays = u->channel_stride == 1 ? 1 : ndim;
    for (int c = 0; c < arrays; c++) {
        const ptrdiff_t ahead = 2 * u->stride[3 - ndim] + c * u->channel_stride;
        FF_UNROLL
        for (int lane = 0; lane < FF_LANES; lane += 4)
            ff_prefetch(lattice->u, (cells->row[(1 << (ndim - 1)) - 1][lane] + ahead) *
                                        (ptrdiff_t)sizeof(ff_real));
    }
}

/* For any strides and any cells. */
FF_RARE void ff_gather_elements(const ff_lattice *lattice, const ff_cells *cells, ff_cell *cell) {
    const ff_operand *u = &lattice->job->u;
    const int ndim = lattice->job->ndim;
    for (int k = 0; k < 1 << ndim; k++) {
        ff_offsets offsets;
        ff_index offset[FF_LANES];
        memcpy(&offsets, cells->row[k >> 1], sizeof offsets);
        offsets += FF_OFFSETS_OF(cells->index[2][k & 1] - cells->window, u->stride[2]);
        memcpy(offset, &offsets, sizeof offset);
        for (int c = 0; c < ndim; c++) {
            ff_vec x[FF_LANES_128];
            ff_load_across(lattice->u + c * u->channel_stride, offset, 1, x);
            cell->corner[3 - ndim + c][k] = x[0];
        }
    }
}

/* Lane i of x[e] becomes u[offset[i] + e], for the 2 * ndim elements of a window. Each offset is
 * used for all its loads at once, since there are too few registers to keep it. */
FF_INLINE void ff_load_packed_windows(int ndim, const ff_real *u, const ff_index *offset,
                                      ff_vec x[6]) {
    const int count = (2 * ndim + FF_LANES_128 - 1) / FF_LANES_128, last = 2 * ndim - FF_LANES_128;
    ff_vec parts[3][FF_LANES_128];
    FF_UNROLL
    for (int j = 0; j < FF_LANES_128; j++) {
        const ff_real *from[FF_VEC128S];
        FF_UNROLL
        for (int s = 0; s < FF_VEC128S; s++) from[s] = u + offset[s * FF_LANES_128 + j];
        FF_UNROLL
        for (int n = 0; n < count; n++)
            parts[n][j] = ff_load_vec128s(from, ff_min(n * FF_LANES_128, last), FF_LANES_128);
    }
    FF_UNROLL
    for (int n = 0; n < count; n++) {
        ff_transpose(parts[n]);
        FF_UNROLL
        for (int j = 0; j < FF_LANES_128; j++) x[ff_min(n * FF_LANES_128, last) + j] = parts[n][j];
    }
}

/* The same where each channel's rows are contiguous. */
FF_INLINE void ff_load_planar_windows(int ndim, const ff_real *const u[3], const ff_index *offset,
                                      ff_vec x[6]) {
    ff_vec pairs[3][2];
    FF_UNROLL
    for (int half = 0; half < 2; half++) {
        FF_UNROLL
        for (int c = 0; c < ndim; c++) {
            ff_vec128 parts[FF_VEC128S];
            FF_UNROLL
            for (int s = 0; s < FF_VEC128S; s++) {
                const ff_index *own = offset + (2 * s + half) * (FF_LANES_128 / 2);
                parts[s] = ff_load_pairs(u[c] + own[0], u[c] + own[FF_LANES_128 / 2 - 1]);
            }
            pairs[c][half] = ff_join_vec128s(parts);
        }
    }
    FF_UNROLL
    for (int c = 0; c < ndim; c++) {
        ff_deinterleave(pairs[c], 2);
        x[c] = pairs[c][0];
        x[c + ndim] = pairs[c][1];
    }
}

FF_INLINE void ff_gather_windows(int ndim, bool is_packed, const ff_lattice *lattice,
                                 const ff_cells *cells, ff_cell *restrict cell) {
    const ff_real *u[3] = {lattice->u};
    FF_UNROLL
    for (int c = 1; c < ndim; c++) {
        u[c] = u[c - 1] + lattice->job->u.channel_stride;
        FF_OPAQUE(u[c]);
    }
    const int rows = 1 << (ndim - 1);
    FF_KEEP_ROLLED
    for (int r = 0; r < rows; r++) {
        ff_vec x[6];
        if (is_packed) ff_load_packed_windows(ndim, u[0], cells->row[r], x);
        if (!is_packed) ff_load_planar_windows(ndim, u, cells->row[r], x);
        FF_UNROLL
        for (int c = 0; c < ndim; c++) {
            cell->corner[3 - ndim + c][2 * r] = x[c];
            cell->corner[3 - ndim + c][2 * r + 1] = x[c + ndim];
        }
    }
}

/* With a sliding boundary, only the component along the axis takes the signs. */
FF_INLINE void ff_apply_lane_signs(const ff_deform_job *job, const ff_cells *cells, ff_cell *cell) {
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

/* Loads the windows, or else the cells themselves, and returns whether it was the windows. Their
 * components are in the order of u's channels, which may not be that of the axes. */
FF_INLINE bool ff_gather(int ndim, const ff_lattice *lattice, const ff_cells *cells,
                         ff_cell *cell) {
    const ff_operand *u = &lattice->job->u;
    const bool is_packed =
        2 * ndim >= FF_LANES_128 && u->channel_stride == 1 && u->stride[2] == ndim;
    if (cells->wrapped || !(is_packed || u->stride[2] == 1)) {
        ff_gather_elements(lattice, cells, cell);
        return false;
    }
    if (is_packed) ff_gather_windows(ndim, true, lattice, cells, cell);
    if (!is_packed) ff_gather_windows(ndim, false, lattice, cells, cell);
    return true;
}

/* The lanes where one end of the cell is the first voxel of the window. */
FF_INLINE ff_mask ff_starts_window(const ff_cells *cells, int side) {
    return __builtin_convertvector(cells->index[2][side] == cells->window, ff_mask);
}

/* Replaces anything that is known at the two voxels of the windows by the same at the cells' ends.
 */
FF_INLINE void ff_pick_ends(const ff_mask starts_window[2], ff_vec pair[2]) {
    const ff_vec first = pair[0], second = pair[1];
    pair[0] = ff_select(starts_window[0], first, second);
    pair[1] = ff_select(starts_window[1], first, second);
}

/* Makes cells of what ff_gather loaded. */
FF_RARE void ff_finish_cells(const ff_deform_job *job, const ff_cells *cells, bool has_windows,
                             ff_cell *cell) {
    const ff_mask starts[2] = {ff_starts_window(cells, 0), ff_starts_window(cells, 1)};
    const int ndim = job->ndim;
    if (has_windows && !ff_all(starts[0] & ~starts[1]))
        for (int c = 3 - ndim; c < 3; c++)
            for (int k = 0; k < 1 << ndim; k += 2) ff_pick_ends(starts, &cell->corner[c][k]);
    if (cells->signed_lanes) ff_apply_lane_signs(job, cells, cell);
}

FF_INLINE ff_vec ff_lerp(ff_vec low, ff_vec high, ff_vec fraction) {
    return ff_madd(fraction, high - low, low);
}

/* The values of ff_interpolate_cell, from windows. It picks their ends last, when they are few. */
FF_INLINE void ff_interpolate_windows(int ndim, const ff_cells *cells, const ff_cell *windows,
                                      ff_vec value[3]) {
    const ff_mask starts[2] = {ff_starts_window(cells, 0), ff_starts_window(cells, 1)};
    FF_UNROLL
    for (int c = 3 - ndim; c < 3; c++) {
        ff_vec pair[2];
        FF_UNROLL
        for (int side = 0; side < 2; side++) {
            const ff_vec *x = windows->corner[c] + side, *fraction = cells->fraction;
            pair[side] = ndim == 1   ? x[0]
                         : ndim == 2 ? ff_lerp(x[0], x[2], fraction[1])
                                     : ff_lerp(ff_lerp(x[0], x[4], fraction[0]),
                                               ff_lerp(x[2], x[6], fraction[0]), fraction[1]);
        }
        ff_pick_ends(starts, pair);
        value[c] = ff_lerp(pair[0], pair[1], cells->fraction[2]);
    }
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
