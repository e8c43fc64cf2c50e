/* Displacement field operations on CUDA. The volume is cut into tiles: blockIdx.x runs over them,
 * and blockIdx.y over the batch items. A thread takes a line of voxels across a tile. */
#ifndef FF_CUDA_DEFORM_PLAN_H
#define FF_CUDA_DEFORM_PLAN_H

#include "kernels/dispatch/deform_dispatch.h"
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
    ff_line_field out, v;
    void *u[3];                     /* its components */
    bool loads_pairs, stores_pairs; /* u, or out, has aligned rows of interleaved 3-D voxels */
    float float_scale;              /* the job's, which a kernel would convert for each voxel */
    ff_invert_report *report;       /* or NULL */
} ff_deform_args;

FF_BEGIN_C
FF_DEFORM_VARIANTS(FF_DECLARE_TABLE, ff_kernel, ff_deform_leaves)
FF_END_C

#endif
