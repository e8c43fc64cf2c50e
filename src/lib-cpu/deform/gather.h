/* Reads and interpolates u in the cells of a SIMD vector of points. */
#ifndef FF_CPU_DEFORM_GATHER_H
#define FF_CPU_DEFORM_GATHER_H

#include "cells.h"
#include "kernels/deform/interpolate.h"

/* Prefetches the cells two planes on, or in 2-D two rows. One lane in four is enough. */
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

/* u in the windows of a vector's cells, or else in the cells themselves. Its components are in the
 * order of u's channels, which may not be that of the axes. */
typedef struct {
    ff_cell cell;
    bool has_windows;
} ff_gathered;

/* For `count` vectors. */
FF_INLINE void ff_gather(int ndim, const ff_lattice *lattice, int count, const ff_cells *cells,
                         ff_gathered *restrict to) {
    const ff_operand *u = &lattice->job->u;
    const bool is_packed =
        2 * ndim >= FF_LANES_128 && u->channel_stride == 1 && u->stride[2] == ndim;
    for (int n = 0; n < count; n++, cells++, to++) {
        to->has_windows = !cells->wrapped && (is_packed || u->stride[2] == 1);
        if (!to->has_windows) {
            ff_gather_elements(lattice, cells, &to->cell);
        } else if (is_packed) {
            ff_gather_windows(ndim, true, lattice, cells, &to->cell);
        } else {
            ff_gather_windows(ndim, false, lattice, cells, &to->cell);
        }
    }
}

/* From a value at each voxel of the windows, to one at each end of the cells. */
FF_INLINE void ff_pick_ends(const ff_mask starts_window[2], ff_vec pair[2]) {
    const ff_vec first = pair[0], second = pair[1];
    pair[0] = ff_select(starts_window[0], first, second);
    pair[1] = ff_select(starts_window[1], first, second);
}

/* Makes cells of what ff_gather loaded. */
FF_RARE void ff_finish_cells(const ff_deform_job *job, const ff_cells *cells, ff_gathered *u) {
    const ff_mask starts[2] = {ff_starts_window(cells, 0), ff_starts_window(cells, 1)};
    const int ndim = job->ndim;
    if (u->has_windows && !ff_all(starts[0] & ~starts[1]))
        for (int c = 3 - ndim; c < 3; c++)
            for (int k = 0; k < 1 << ndim; k += 2) ff_pick_ends(starts, &u->cell.corner[c][k]);
    if (cells->signed_lanes) ff_apply_lane_signs(job, cells, &u->cell);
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
