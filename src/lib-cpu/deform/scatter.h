/* Adds a SIMD vector of points to the float64 sums of their cells, and moves the sums to d_u. */
#ifndef FF_CPU_DEFORM_SCATTER_H
#define FF_CPU_DEFORM_SCATTER_H

#include "cells.h"
#include "point.h"

/* The sums of a voxel are one access, or two on a narrow target. A later point that shares the
 * voxel loads exactly what was stored, so the store is forwarded to it. */
enum { FF_SUM_LANES = FF_VECTOR_BYTES > 16 ? 4 : 2 };
typedef double ff_sum __attribute__((vector_size(FF_SUM_LANES * sizeof(double))));
typedef ff_real ff_narrow_sum __attribute__((vector_size(FF_SUM_LANES * sizeof(ff_real))));
typedef double ff_sum_pair __attribute__((vector_size(2 * sizeof(double))));

FF_INLINE void ff_add_sum(int ndim, double *to, ff_sum x) {
    if (ndim == 3) *(ff_sum *)to += x;
    if (ndim == 2) *(ff_sum_pair *)to += (ff_sum_pair){x[0], x[1]};
    if (ndim == 1) *to += x[0];
}

FF_INLINE void ff_widen(double to[FF_LANES], ff_vec x) {
    typedef double wide __attribute__((vector_size(FF_LANES * sizeof(double))));
    const wide all = __builtin_convertvector(x, wide);
    memcpy(to, &all, sizeof all);
}

/* The points of a vector, for a loop over its lanes. */
typedef struct {
    ff_real value[FF_LANES][4];
    double row_weight[4][FF_LANES], end_weight[2][FF_LANES];
    ff_index row[4][FF_LANES], end[2][FF_LANES];
} ff_contributions;

/* g is by channel. Returns the lanes that this cannot describe, which are for ff_scatter_point. */
FF_INLINE unsigned ff_find_contributions(int ndim, const ff_deform_job *job, const ff_operand *sums,
                                         const ff_cells *cells, const ff_vec g[3],
                                         ff_contributions *to) {
    const int rows = 1 << (ndim - 1);
    unsigned fallback =
        ~ff_bits(ff_is_finite(ff_component_sum(ndim, g) + ff_component_sum(ndim, cells->fraction)));
    ff_vec weight[3][2] = {{ff_splat(1), ff_splat(1)}, {ff_splat(1), ff_splat(1)}};
    FF_UNROLL
    for (int d = 3 - ndim; d < 3; d++) {
        weight[d][0] = 1 - cells->fraction[d];
        weight[d][1] = cells->fraction[d];
        if (!cells->signed_lanes) continue;
        FF_UNROLL
        for (int side = 0; side < 2; side++) {
            if (job->axis[d].bound != job->axis[d].own_bound) fallback |= cells->negated[d][side];
            weight[d][side] =
                ff_where(ff_mask_of(~cells->zeros[d][side]),
                         ff_negate_where(ff_mask_of(cells->negated[d][side]), weight[d][side]));
        }
    }
    FF_UNROLL
    for (int r = 0; r < rows; r++)
        ff_widen(to->row_weight[r], weight[0][r >> 1] * weight[1][r & 1]);
    ff_find_rows(ndim, cells, sums->stride, (ff_int_vec){0}, to->row);
    FF_UNROLL
    for (int side = 0; side < 2; side++) {
        const ff_offsets end = FF_OFFSETS_OF(cells->index[2][side], ff_deform_sum_width(ndim));
        memcpy(to->end[side], &end, sizeof end);
        ff_widen(to->end_weight[side], weight[2][side]);
    }
    ff_vec x[4] = {{0}, {0}, {0}, {0}};
    ff_index offset[FF_LANES];
    FF_UNROLL
    for (int c = 0; c < ndim; c++) x[c] = g[3 - ndim + c];
    _Pragma("GCC unroll 16") for (int lane = 0; lane < FF_LANES; lane++) offset[lane] = 4 * lane;
    FF_UNROLL
    for (int c = 0; c < 4; c += FF_LANES_128)
        ff_store_across((ff_real *)to->value + c, offset, FF_LANES_128, x + c);
    return fallback;
}

FF_INLINE void ff_add_contributions(int ndim, double *sums, const ff_contributions *from,
                                    unsigned lanes) {
    const int rows = 1 << (ndim - 1);
    for (; lanes; lanes &= lanes - 1) {
        const size_t lane = (unsigned)__builtin_ctz(lanes);
        FF_UNROLL
        for (int c = 0; c < ndim; c += FF_SUM_LANES) {
            ff_narrow_sum narrow;
            memcpy(&narrow, &from->value[lane][c], sizeof narrow);
            const ff_sum value = __builtin_convertvector(narrow, ff_sum);
            const ff_sum low = value * from->end_weight[0][lane],
                         high = value * from->end_weight[1][lane];
            double *first = sums + c + from->end[0][lane], *second = sums + c + from->end[1][lane];
            FF_OPAQUE(first);
            FF_OPAQUE(second);
            FF_UNROLL
            for (int r = 0; r < rows; r++) {
                const double weight = from->row_weight[r][lane];
                const ff_index row = from->row[r][lane];
                ff_add_sum(ndim, first + row, weight * low);
                ff_add_sum(ndim, second + row, weight * high);
            }
        }
    }
}

/* The lanes of vector i in a plane of the grid. v is by component, and g by channel. */
FF_RARE void ff_scatter_lanes(const ff_lattice *lattice, int64_t item, int32_t plane, int i,
                              unsigned lanes, const ff_vec v[3], const ff_vec g[3]) {
    const ff_deform_job *job = lattice->job;
    const int first = 3 - job->ndim;
    for (; lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        const ff_index at[3] = {plane, lattice->at[0][i][lane], lattice->at[1][i][lane]};
        ff_real own_v[3] = {0, 0, 0}, own_g[3] = {0, 0, 0};
        for (int c = first; c < 3; c++) {
            own_v[c] = v[c][lane];
            own_g[c] = g[first + job->axis[c].component][lane];
        }
        ff_scatter_point(job->ndim, job, item, at, own_v, own_g);
    }
}

/* Rounds this many sums, and sets them to 0. */
FF_INLINE void ff_take_sums(ff_real *to, double *sums, ptrdiff_t count) {
    ptrdiff_t i = 0;
    for (; i + FF_WIDE_LANES <= count; i += FF_WIDE_LANES) {
        ff_wide x;
        memcpy(&x, sums + i, sizeof x);
        memset(sums + i, 0, sizeof x);
        const ff_narrowed rounded = __builtin_convertvector(x, ff_narrowed);
        memcpy(to + i, &rounded, sizeof rounded);
    }
    for (; i < count; i++) {
        to[i] = (ff_real)sums[i];
        sums[i] = 0;
    }
}

static void ff_flush_sums(const ff_deform_job *job, const ff_deform_tile *tile,
                          ff_deform_summary *summary) {
    (void)summary;
    const ff_operand sums = ff_deform_sums(job);
    const int width = (int)sums.stride[2], voxels = ff_plane_voxels(tile);
    const int64_t rows = tile->size[2] == job->axis[2].size ? 1 : tile->size[1];
    const int64_t count = voxels / rows * width;
    ff_plane packed[4], d_u[4];
    for (int64_t plane = tile->at[0]; plane < tile->at[0] + tile->size[0]; plane++) {
        for (int64_t r = 0; r < rows; r++)
            ff_take_sums((ff_real *)packed + r * count,
                         ff_deform_sums_at(&sums, tile->item, plane, tile->at[1] + r, tile->at[2]),
                         count);
        ff_load_run(&(ff_run){(ff_real *)packed, voxels, width, width, 1, 0},
                    (ff_planar){(ff_real *)d_u, FF_PLANE_PITCH});
        if (ff_deform_adds_gradients(job)) {
            ff_load_plane(packed, &job->d_u, tile, plane);
            for (int c = 0; c < job->ndim; c++)
                for (int i = 0; i < ff_vectors_in(voxels); i++) d_u[c].vec[i] += packed[c].vec[i];
        }
        ff_store_plane(&job->d_u, tile, plane, d_u);
    }
}

#endif
