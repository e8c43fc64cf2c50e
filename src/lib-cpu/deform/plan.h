/* Displacement field operations on the CPU. The grid is cut into tiles, and a leaf computes one.
 * A tile has a few rows of one plane, or of several planes if it takes finite differences.
 *
 *   driver.c          the tiles, and their order in a scatter
 *   planes.h          the buffers that hold a plane of a tile
 *   cells.h           where the points are
 *   gather.h          reading u there
 *   scatter.h         adding to the sums there, with point.h
 *   determinants.h    finite differences, in a ring buffer of planes */
#ifndef FF_CPU_DEFORM_PLAN_H
#define FF_CPU_DEFORM_PLAN_H

#include "kernels/dispatch/deform_dispatch.h"

/* One channel of a tile's plane fits in this, with the halo of any finite differences. */
enum { FF_DEFORM_PLANE_BYTES = 4096 };

/* The SIMD leaves keep indices in 32 bits, for axes shorter than this. */
enum { FF_DEFORM_SIMD_AXIS = 1 << 29 };

typedef struct {
    int64_t item, at[3], size[3];
} ff_deform_tile;

/* What leaves find out about their tiles. */
typedef struct {
    ff_invert_report report;
    double largest[3]; /* the largest finite magnitude in each channel of v */
} ff_deform_summary;

typedef void ff_deform_leaf(const ff_deform_job *job, const ff_deform_tile *tile,
                            ff_deform_summary *summary);

typedef struct {
    ff_deform_leaf *const *leaves;
    ff_deform_leaf *measure; /* updates `largest` */
    ff_deform_leaf *flush;   /* moves the sums to d_u */
} ff_deform_table;

/* The sums are in C order, with the channels last. */
FF_INLINE ff_operand ff_deform_sums(const ff_deform_job *job) {
    const int64_t width = ff_deform_sum_width(job->ndim), row = width * job->axis[2].size,
                  plane = row * job->axis[1].size;
    return (ff_operand){job->sums, job->ndim, 1, plane * job->axis[0].size, {plane, row, width}, 0};
}

FF_INLINE char *ff_deform_sums_at(const ff_deform_job *job, int64_t item, int64_t plane,
                                  int64_t row, int64_t column) {
    const ff_operand sums = ff_deform_sums(job);
    return (char *)sums.data + job->sum_bits / 8 *
                                   (item * sums.item_stride + plane * sums.stride[0] +
                                    row * sums.stride[1] + column * sums.stride[2]);
}

#endif
