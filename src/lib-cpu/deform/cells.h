/* Gathers and interpolates the cells of u around a SIMD vector of points. */
#ifndef FF_CPU_DEFORM_CELLS_H
#define FF_CPU_DEFORM_CELLS_H

#include "kernels/deform/corners.h"
#include "kernels/deform/interpolate.h"
#include "lib-cpu/simd/transpose.h"
#include "plan.h"

FF_INLINE ff_index ff_corner_offset(const ff_deform_job *job, int corner) {
    return (corner >> 2) * (ff_index)job->u.stride[0] +
           (corner >> 1 & 1) * (ff_index)job->u.stride[1] +
           (corner & 1) * (ff_index)job->u.stride[2];
}

/* The cell that starts `whole` voxels from voxel i of the run, anywhere. */
FF_RARE void ff_load_boundary_cell(const ff_deform_job *job, const ff_deform_run *run, int i,
                                   const ff_real whole[3], ff_real corner[3][8]) {
    const ff_components u = ff_components_of(job, (ff_index)run->item);
    const ff_index at[3] = {(ff_index)run->at[0], (ff_index)run->at[1], (ff_index)run->at[2] + i};
    const ff_corners corners = ff_find_corners(3, job, &u, at, whole);
    ff_load_corners(3, &u, &corners, corner);
    ff_apply_signs(3, &corners, corner);
}

/* Loads every corner of the cells that start at `offset` from `u`. */
FF_INLINE void ff_gather_cells(int ndim, const ff_deform_job *job, const ff_real *u,
                               const ff_index offset[FF_LANES], ff_cell *cell) {
    const bool is_packed =
        2 * ndim >= FF_LANES_128 && job->u.channel_stride == 1 && job->u.stride[2] == ndim;
    for (int corner = 0; corner < 1 << ndim; corner += 2) {
        const ff_real *row = u + ff_corner_offset(job, corner);
        ff_vec x[6 + FF_LANES_128];
        FF_UNROLL
        for (int next = 0; next < 2 * ndim; next += FF_LANES_128) {
            const int first = next + FF_LANES_128 <= 2 * ndim ? next : 2 * ndim - FF_LANES_128;
            if (is_packed) ff_load_across(row + first, offset, FF_LANES_128, x + first);
        }
        for (int c = 3 - ndim; c < 3; c++) {
            const ff_real *own = row + ff_component_offset(job, &job->u, c);
            ff_vec *pair = &cell->corner[c][corner];
            if (is_packed) {
                pair[0] = x[job->axis[c].component];
                pair[1] = x[job->axis[c].component + ndim];
            } else if (job->u.stride[2] == 1) {
                ff_load_across(own, offset, 2, pair);
            } else {
                for (int side = 0; side < 2; side++)
                    ff_load_across(own + side * job->u.stride[2], offset, 1, pair + side);
            }
        }
    }
}

/* Loads the cells at p + v, where p is voxel i of the run in the first lane. Lanes past the end of
 * the run, and those where v is not finite, get unspecified values. */
FF_INLINE void ff_load_cells(int ndim, const ff_deform_job *job, const ff_deform_run *run, int i,
                             const ff_vec v[3], ff_cell *cell, ff_vec fraction[3]) {
    const ff_real *u = (const ff_real *)job->u.data + run->item * job->u.item_stride;
    const ff_mask is_used = ff_iota() < (ff_real)(run->length - i);
    ff_mask is_inside = is_used;
    ff_vec whole[3] = {{0}, {0}, {0}}, moved[3];
    FF_UNROLL
    for (int d = 3 - ndim; d < 3; d++) {
        const int64_t at = run->at[d] + (d == 2 ? i : 0);
        whole[d] = ff_floor(v[d]);
        fraction[d] = v[d] - whole[d];
        moved[d] = d == 2 ? whole[d] + ff_iota() : whole[d];
        is_inside &= (moved[d] >= (ff_real)-at) &
                     (moved[d] < (ff_real)(job->axis[d].size - 1 - at)) &
                     (ff_magnitude(v[d]) < FF_MAX_INTEGER_SHIFT);
    }
    ff_offsets offsets = {0};
    FF_UNROLL
    for (int d = 3 - ndim; d < 3; d++) {
        const ff_int_vec cells = __builtin_convertvector(ff_where(is_inside, moved[d]), ff_int_vec);
        offsets += (__builtin_convertvector(cells, ff_offsets) +
                    (ff_index)(run->at[d] + (d == 2 ? i : 0))) *
                   (ff_index)job->u.stride[d];
    }
    offsets &= __builtin_convertvector(is_inside, ff_offsets);
    ff_index offset[FF_LANES];
    memcpy(offset, &offsets, sizeof offset);
    if (ff_bits(is_inside)) ff_gather_cells(ndim, job, u, offset, cell);
    if (!ff_bits(is_inside)) memset(cell, 0, sizeof *cell);
    unsigned at_boundary = ff_bits(is_used & ~is_inside);
    if (at_boundary) at_boundary &= ~ff_bits(ff_is_nan(ff_component_sum(ndim, fraction)));
    for (; at_boundary; at_boundary &= at_boundary - 1) {
        const int lane = __builtin_ctz(at_boundary);
        const ff_real own_whole[3] = {whole[0][lane], whole[1][lane], whole[2][lane]};
        ff_real own[3][8];
        ff_load_boundary_cell(job, run, i + lane, own_whole, own);
        for (int c = 3 - ndim; c < 3; c++)
            for (int corner = 0; corner < 1 << ndim; corner++)
                cell->corner[c][corner][lane] = own[c][corner];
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
