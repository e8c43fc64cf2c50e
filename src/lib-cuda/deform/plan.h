/* Displacement field operations on CUDA. The volume is cut into tiles: blockIdx.x runs over them,
 * and blockIdx.y over the batch items. A thread takes a line of voxels across a tile. */
#ifndef FF_CUDA_DEFORM_PLAN_H
#define FF_CUDA_DEFORM_PLAN_H

#include "kernels/dispatch/deform_dispatch.h"
#include "lib-cuda/pushpull/plan.h"
#include "lib-cuda/runtime/tiles.h"

/* A field that is read or written at a thread's own voxels. */
typedef struct {
    void *component[3];
    int64_t step; /* the offset from one voxel of a line to the next */
} ff_line_field;

typedef struct {
    ff_deform_job job;
    ff_tiling tiling;
    int step[3]; /* from one voxel of a line to the next, along each of the job's axes */
    ff_line_field out, v, d_out;
    void *u[3];                     /* its components */
    bool loads_pairs, stores_pairs; /* u, or out, has aligned rows of interleaved 3-D voxels */
    float float_scale;              /* the job's, which a kernel would convert for each voxel */
    ff_invert_report *report;       /* or NULL */
    /* For a scatter. Its sums are in C order, with the channels first. */
    double *sums[3];
    ff_operand sum_layout;
    ff_scatter_pass pass;
    bool is_last_pass, adds; /* for the kernel that moves the sums to `out` */
} ff_deform_args;

/* A table has that kernel first, and then the leaves. */
enum { FF_DEFORM_FLUSH = -1 };

FF_BEGIN_C
FF_DEFORM_VARIANTS(FF_DECLARE_TABLE, ff_kernel, ff_deform_leaves)
FF_END_C

#endif
