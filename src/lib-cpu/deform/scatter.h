/* Adds a SIMD vector of points to the sums of their cells, and moves the sums to d_u. */
#ifndef FF_CPU_DEFORM_SCATTER_H
#define FF_CPU_DEFORM_SCATTER_H

#include "cells.h"
#include "kernels/deform/interpolate.h"
#include "lib-cpu/simd/widen.h"
#include "point.h"

/* The points of a vector, for a loop over its lanes. */
typedef struct {
    ff_vec value[2 * 4];       /* for each lane in turn, what a window of weight 1 gets */
    ff_vec weight[4];          /* of each window */
    ff_index row[4][FF_LANES]; /* its offset in the item's sums */
} ff_contributions;

/* The weights of the cells' ends, with their signs. Returns the lanes where those differ between
 * components. */
FF_INLINE unsigned ff_find_weights(int ndim, const ff_deform_job *job, const ff_cells *cells,
                                   ff_vec weight[3][2]) {
    unsigned sliding = 0;
    FF_UNROLL
    for (int d = 0; d < 3; d++) {
        weight[d][0] = d < 3 - ndim ? ff_splat(1) : 1 - cells->fraction[d];
        if (d < 3 - ndim) continue;
        weight[d][1] = cells->fraction[d];
        if (!cells->signed_lanes) continue;
        FF_UNROLL
        for (int side = 0; side < 2; side++) {
            if (job->axis[d].bound != job->axis[d].own_bound) sliding |= cells->negated[d][side];
            weight[d][side] =
                ff_where(ff_mask_of(~cells->zeros[d][side]),
                         ff_negate_where(ff_mask_of(cells->negated[d][side]), weight[d][side]));
        }
    }
    return sliding;
}

/* g is by channel. Returns the lanes that this cannot describe, which are for ff_scatter_lanes. */
FF_INLINE unsigned ff_find_contributions(int ndim, const ff_deform_job *job, const ff_operand *sums,
                                         const ff_cells *cells, const ff_vec g[3],
                                         ff_contributions *restrict to) {
    const int rows = 1 << (ndim - 1), width = ff_deform_sum_width(ndim), count = 2 * width;
    ff_vec weight[3][2], x[2 * 4] = {{0}};
    const unsigned sliding = ff_find_weights(ndim, job, cells, weight);
    FF_UNROLL
    for (int r = 0; r < rows; r++) to->weight[r] = weight[0][r >> 1] * weight[1][r & 1];
    ff_find_rows(ndim, cells->index[0], cells->index[1], cells->window, sums->stride, to->row);

    const ff_mask low = ff_starts_window(cells, 0), high = ff_starts_window(cells, 1);
    const ff_vec first = ff_where(low, weight[2][0]) + ff_where(high, weight[2][1]),
                 second = ff_where(~low, weight[2][0]) + ff_where(~high, weight[2][1]);
    FF_UNROLL
    for (int c = 0; c < ndim; c++) {
        x[c] = first * g[3 - ndim + c];
        x[width + c] = second * g[3 - ndim + c];
    }
    ff_index offset[FF_LANES];
    const ff_offsets offsets = FF_OFFSETS_OF(__builtin_convertvector(ff_iota(), ff_int_vec), count);
    memcpy(offset, &offsets, sizeof offset);
    FF_UNROLL
    for (int e = 0; e < count; e += FF_LANES_128)
        ff_store_across((ff_real *)to->value + e, offset, FF_LANES_128, x + e);

    const ff_vec all = ff_component_sum(ndim, g) + ff_component_sum(ndim, cells->fraction);
    return sliding | cells->wrapped | ~ff_bits(ff_is_finite(all));
}

/* Parts of a window's sums, which may be as little aligned as one of them. */
enum { FF_PART_BYTES = sizeof(ff_quad) };
typedef ff_real ff_part __attribute__((vector_size(FF_PART_BYTES), aligned(sizeof(ff_real))));
typedef ff_real ff_short_part __attribute__((vector_size(16), aligned(sizeof(ff_real))));
typedef ff_real ff_narrowed_part
    __attribute__((vector_size(FF_QUAD_LANES * sizeof(ff_real)), aligned(sizeof(ff_real))));

/* Adds weight * value to `count` sums, which are float64 if `is_wide`, and otherwise ff_real. */
FF_INLINE void ff_add_to_sums(bool is_wide, int count, void *sums, ff_real weight,
                              const ff_real *value) {
    const int bytes = count * (int)(is_wide ? sizeof(double) : sizeof(ff_real));
    const int parts = bytes / FF_PART_BYTES;
    if (parts == 0) *(ff_short_part *)sums += weight * *(const ff_short_part *)value;
    FF_UNROLL
    for (int n = 0; n < parts; n++) {
        if (is_wide) {
            ((ff_quad *)sums)[n] +=
                (double)weight *
                __builtin_convertvector(((const ff_narrowed_part *)value)[n], ff_quad);
        } else {
            ((ff_part *)sums)[n] += weight * ((const ff_part *)value)[n];
        }
    }
}

/* Takes the even lanes and then the odd ones. Neighbours' windows partly overlap, and a load that
 * partly overlaps a recent store has to wait for it. The sums `plane` further on are prefetched. */
FF_INLINE void ff_add_contributions(int ndim, bool is_wide, char *sums, ptrdiff_t plane,
                                    const ff_contributions *restrict from, unsigned lanes) {
    const int rows = 1 << (ndim - 1), count = 2 * ff_deform_sum_width(ndim);
    const ptrdiff_t bytes = is_wide ? sizeof(double) : sizeof(ff_real);
    const int apart = is_wide ? 2 : 4; /* the voxels of a cache line */
    FF_UNROLL_FULLY
    for (int lane = 0; lane < FF_LANES; lane += apart)
        ff_prefetch(sums, (from->row[rows - 1][lane] + plane) * bytes);
    for (lanes = (lanes & 0x5555) | (lanes & 0xaaaa) << 16; lanes; lanes &= lanes - 1) {
        const size_t lane = (unsigned)__builtin_ctz(lanes) % 16;
        FF_UNROLL
        for (int r = 0; r < rows; r++)
            ff_add_to_sums(is_wide, count, sums + from->row[r][lane] * bytes, from->weight[r][lane],
                           (const ff_real *)from->value + lane * count);
    }
}

/* Scatters some lanes of vector i, whose v is in `flow`, a point at a time. */
FF_RARE void ff_scatter_lanes(const ff_lattice *lattice, int64_t item, int i, unsigned lanes,
                              const ff_plane *flow, const ff_vec g[3]) {
    const ff_deform_job *job = lattice->job;
    const int first = 3 - job->ndim;
    for (; lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        const ff_index at[3] = {lattice->plane, lattice->at[0][i][lane], lattice->at[1][i][lane]};
        ff_real own_v[3] = {0, 0, 0}, own_g[3] = {0, 0, 0};
        for (int c = first; c < 3; c++) {
            own_v[c] = (ff_real)job->scale * flow[job->axis[c].component].vec[i][lane];
            own_g[c] = g[first + job->axis[c].component][lane];
        }
        ff_scatter_point(job->ndim, job, item, at, own_v, own_g);
    }
}

/* Rounds this many sums, and sets them to 0. */
FF_INLINE void ff_take_wide_sums(ff_real *to, double *sums, ptrdiff_t count) {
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
    const int width = ff_deform_sum_width(job->ndim), voxels = ff_plane_voxels(tile);
    const int64_t rows = tile->size[2] == job->axis[2].size ? 1 : tile->size[1];
    const int64_t length = voxels / rows, plane = tile->at[0];
    ff_plane spare[4], d_u[4];
    for (int64_t r = 0; r < rows; r++) {
        void *sums = ff_deform_sums_at(job, tile->item, plane, tile->at[1] + r, tile->at[2]);
        const bool is_wide = job->sum_bits > FF_REAL_BITS;
        if (is_wide) ff_take_wide_sums((ff_real *)spare, sums, length * width);
        ff_load_run(&(ff_run){is_wide ? (void *)spare : sums, length, width, width, 1, 2048},
                    (ff_planar){(ff_real *)d_u + r * length, FF_PLANE_PITCH});
        if (!is_wide) memset(sums, 0, length * width * sizeof(ff_real));
    }
    if (ff_deform_adds_gradients(job)) {
        ff_load_plane(spare, &job->d_u, tile, plane);
        for (int c = 0; c < job->ndim; c++)
            for (int i = 0; i < ff_vectors_in(voxels); i++) d_u[c].vec[i] += spare[c].vec[i];
    }
    ff_store_plane(&job->d_u, tile, plane, d_u);
}

#endif
