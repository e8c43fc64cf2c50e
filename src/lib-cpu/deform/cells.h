/* Locates the cells around a SIMD vector of points. */
#ifndef FF_CPU_DEFORM_CELLS_H
#define FF_CPU_DEFORM_CELLS_H

#include "kernels/deform/corners.h"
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

/* The lanes where one end of the cell is the first voxel of the window. */
FF_INLINE ff_mask ff_starts_window(const ff_cells *cells, int side) {
    return __builtin_convertvector(cells->index[2][side] == cells->window, ff_mask);
}

#endif
