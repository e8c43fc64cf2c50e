/* pushpull: the bounding box of a tile's taps, before folding. The boundary is applied once a
 * voxel, between the box and the field, and never at a point. */
#ifndef FF_CUDA_PUSHPULL_BOX_H
#define FF_CUDA_PUSHPULL_BOX_H

#include <assert.h>

#include "locate.h"

enum {
    FF_BOX_POINT_BITS = 10,
    FF_BOX_ROWS = 384,
    FF_BOX_VOXELS = FF_INDEX_BITS == 32 ? 5600 : 5200
};
static_assert(FF_BOX_STEPS * FF_BLOCK_THREADS <= 1 << FF_BOX_POINT_BITS, "a box cannot overflow");

/* A row of a box, after the boundary has folded it. */
typedef struct __attribute__((aligned(8))) {
    ff_index offset;
    float sign;
} ff_box_row;

typedef struct {
    ff_affine_shared affine;
    ff_box_row row[FF_BOX_ROWS];
    unsigned high_word[FF_BOX_VOXELS], low_word[FF_BOX_VOXELS];
    unsigned low[FF_MAX_DIM]; /* the range of the tile's first taps, plus FF_BOX_BIAS */
    int high[FF_MAX_DIM];
    int largest; /* the bits of its largest finite value */
} ff_box_shared;
static_assert(sizeof(ff_box_shared) <= FF_MAX_SHARED_BYTES, "a box fits in shared memory");

/* Its axes are those of a stencil, and its last is contiguous. */
typedef struct {
    int low[FF_MAX_DIM], extent[FF_MAX_DIM];
    int rows; /* 0 if it is empty or too large */
} ff_box;

/* One of a thread's FF_BOX_STEPS points. */
typedef struct {
    int corner; /* the index of its first tap in the box, or -1 if it takes no part */
    float u[FF_MAX_DIM];
    float value; /* in the channel that is being scattered */
} ff_box_point;

/* The first taps of those points. The bias makes them positive, so the -1 of a point that takes no
 * part changes neither their unsigned minimum nor their signed maximum. */
#define FF_BOX_BIAS (1 << 30)
typedef struct {
    int at[FF_BOX_STEPS][FF_MAX_DIM];
} ff_first_taps;

/* Locates the thread's points in float32. Returns a bit for each one that may be kept. */
FF_DEVICE unsigned ff_box_locate(ff_kernel_spec spec, const ff_pushpull_args *args,
                                 const ff_affine_shared *shared, ff_point_iterator it,
                                 ff_box_point *points, ff_first_taps *first) {
    /* Past its last point, a thread reads that one again, which takes no branch. */
    ff_dense_point dense[FF_BOX_STEPS] = {{{0}}};
    char *coords[FF_BOX_STEPS];
    FF_UNROLL
    for (int k = 0; k < FF_BOX_STEPS; k++) {
        const bool moves = it.at[0] + k * args->fast.step < it.end;
        if (k > 0)
            it.coords =
                ff_step(it.coords, moves ? it.coords_step : 0, ff_coordinate_bytes(spec, args));
        coords[k] = it.coords;
        ff_load_dense(spec, args, &it, &dense[k]);
    }
    unsigned pending = 0;
    FF_UNROLL
    for (int k = 0; k < FF_BOX_STEPS; k++, ff_advance_rest(spec, args, &it)) {
        it.coords = coords[k];
        ff_estimate estimate = ff_estimate_position(spec, args, shared, &it, dense[k]);
        const bool is_certain = ff_apply_view(spec.leaf.ndim, args, &estimate);
        const bool is_pending =
            ff_iterator_has_point(&it) && (!is_certain || estimate.sample.status == FF_POINT_KEPT);
        if (is_pending) pending |= 1U << k;
        FF_UNROLL
        for (int d = 0; d < spec.leaf.ndim; d++) {
            first->at[k][d] =
                is_pending && is_certain ? estimate.sample.first[d] + FF_BOX_BIAS : -1;
            points[k].u[d] = estimate.sample.u[d];
        }
    }
    return pending;
}

/* All the block's threads must call this. */
FF_DEVICE void ff_box_find_range(int ndim, ff_box_shared *shared, const ff_first_taps *first) {
    if (threadIdx.x < FF_MAX_DIM) {
        shared->low[threadIdx.x] = UINT32_MAX;
        shared->high[threadIdx.x] = -1;
        if (threadIdx.x == 0) shared->largest = 0;
    }
    __syncthreads();
    FF_UNROLL
    for (int d = 0; d < ndim; d++) {
        unsigned low = UINT32_MAX;
        int high = first->at[0][d];
        FF_UNROLL
        for (int k = 0; k < FF_BOX_STEPS; k++) {
            low = (unsigned)first->at[k][d] < low ? (unsigned)first->at[k][d] : low;
            high = max(high, first->at[k][d]);
        }
        atomicMin(&shared->low[d], low);
        atomicMax(&shared->high[d], high);
    }
    __syncthreads();
}

/* How many times over the box would fill shared memory. */
FF_DEVICE float ff_box_load(const ff_box *box) {
    const float rows = (float)box->extent[0] * (float)box->extent[1];
    return fmaxf(rows * (1.0F / (FF_BOX_ROWS - 1)),
                 rows * (float)box->extent[2] * (1.0F / (FF_BOX_VOXELS - 1)));
}

/* a / b, for an `a` below 2^16. */
FF_DEVICE int ff_small_quotient(int a, int b) {
    return (int)__fdividef((float)a + 0.5F, (float)b);
}

FF_DEVICE_CALLED ff_folded ff_fold_outside(int bound, int index, int n) {
    return ff_fold(bound, index, n);
}

/* An index on one of the box's axes, in the target. The sign is 0 where there is no voxel. */
FF_DEVICE ff_box_row ff_box_fold(int ndim, const ff_pushpull_args *args, const ff_box *box, int a,
                                 int index) {
    const int d = a - (FF_MAX_DIM - ndim);
    ff_box_row row = {0, 1};
    if (d < 0) return row;
    const ff_field_axis *axis = &args->job.axis[d];
    ff_folded folded = {box->low[a] + index, 1};
    if ((unsigned)folded.index >= (unsigned)axis->size)
        folded = ff_fold_outside(axis->bound, (int)folded.index, (int)axis->size);
    row.offset = folded.index * (ff_index)args->target.stride[d];
    row.sign = (float)folded.sign;
    return row;
}

FF_DEVICE void ff_box_list_rows(int ndim, const ff_pushpull_args *args, const ff_box *box,
                                ff_box_shared *shared) {
    FF_NO_UNROLL
    for (int r = (int)threadIdx.x; r < box->rows; r += FF_BLOCK_THREADS) {
        const int i = ndim < 3 ? 0 : ff_small_quotient(r, box->extent[1]);
        const ff_box_row plane = ff_box_fold(ndim, args, box, 0, i);
        const ff_box_row line = ff_box_fold(ndim, args, box, 1, r - i * box->extent[1]);
        const ff_box_row row = {plane.offset + line.offset, plane.sign * line.sign};
        shared->row[r] = row;
    }
}

/* The offset in the box of these indices in the field, plus a constant, modulo 2^32. */
FF_DEVICE unsigned ff_box_index(int ndim, const ff_box *box, const int *index) {
    unsigned offset = 0;
    FF_UNROLL
    for (int d = 0; d < ndim; d++)
        offset = offset * (unsigned)box->extent[FF_MAX_DIM - ndim + d] + (unsigned)index[d];
    return offset;
}

/* Finds the box, the points' corners in it, and its rows in the target. All the block's threads
 * must call this, and then wait at a barrier before they use the rows. */
FF_DEVICE ff_box ff_box_open(ff_leaf leaf, const ff_pushpull_args *args, ff_box_shared *shared,
                             const ff_first_taps *first, ff_box_point *points) {
    const int skipped = FF_MAX_DIM - leaf.ndim;
    ff_box_find_range(leaf.ndim, shared, first);
    ff_box box = {{0, 0, 0}, {1, 1, 1}, 0};
    if (shared->high[0] < 0) return box;
    FF_UNROLL
    for (int d = 0; d < leaf.ndim; d++) {
        box.low[skipped + d] = (int)shared->low[d] - FF_BOX_BIAS;
        /* Odd pitches spread a column of the box over the banks. */
        box.extent[skipped + d] =
            (shared->high[d] - (int)shared->low[d] + leaf.order + 1) | (d > 0);
    }
    if (ff_box_load(&box) > 1) return box;
    box.rows = box.extent[0] * box.extent[1];
    ff_box_list_rows(leaf.ndim, args, &box, shared);
    const unsigned origin = ff_box_index(leaf.ndim, &box, (const int *)shared->low);
    FF_UNROLL
    for (int k = 0; k < FF_BOX_STEPS; k++)
        points[k].corner =
            first->at[k][0] < 0 ? -1 : (int)(ff_box_index(leaf.ndim, &box, first->at[k]) - origin);
    return box;
}

#endif
