/* warp's voxel jobs: each thread's lines of voxels. */
#ifndef FF_CUDA_WARP_VOXEL_LINES_H
#define FF_CUDA_WARP_VOXEL_LINES_H

#include "lib-cuda/runtime/kernel.h"
#include "plan.h"

FF_DEVICE ff_voxel next_voxel(const ff_voxel_args *args, ff_voxel at) {
    const ff_voxel next = {at.out + args->step.out, at.in + args->step.in,
                           at.mask + args->step.mask, at.position + args->step.position};
    return next;
}

FF_DEVICE void compute_line(ff_voxel_operation operation, const ff_voxel_args *args, int64_t i,
                            ff_voxel at) {
    FF_NO_UNROLL
    for (; i < args->count; i += args->threads, at = next_voxel(args, at))
        ff_compute_voxel(operation, &args->job, at);
}

FF_DEVICE void compute_voxels(const ff_voxel_args *args) {
    FF_FOR_EACH(i, args->threads) {
        const ff_voxel at = ff_voxel_numbered(&args->job, i);
        switch (args->job.operation) {
#define CASE(OPERATION) \
    case FF_VOXELS_##OPERATION: compute_line(FF_VOXELS_##OPERATION, args, i, at); break;
            FF_VOXEL_OPERATIONS(CASE)
#undef CASE
        }
    }
}

/* Voxels of the variant's own type are read several at once, to keep enough loads in flight. */
FF_DEVICE bool line_has_nonfinite(const ff_voxel_args *args, int64_t i) {
    enum { AT_ONCE = 4 };
    const ff_voxel_array *in = &args->job.in;
    int64_t offset = ff_voxel_numbered(&args->job, i).in;
    bool found = false;
    FF_NO_UNROLL
    for (; in->type == FF_REAL && i + (AT_ONCE - 1) * args->threads < args->count;
         i += AT_ONCE * args->threads) {
        FF_UNROLL
        for (int k = 0; k < AT_ONCE; k++, offset += args->step.in)
            found |= !isfinite(((const ff_real *)in->data)[offset]);
    }
    FF_NO_UNROLL
    for (; i < args->count; i += args->threads, offset += args->step.in)
        found |= !isfinite(ff_voxel_load(in, offset));
    return found;
}

FF_DEVICE void search_voxels(const ff_voxel_args *args) {
    bool found = false;
    FF_FOR_EACH(i, args->threads) found |= line_has_nonfinite(args, i);
    if (__syncthreads_or(found) && threadIdx.x == 0) atomicMax(args->found, 1);
}

#endif
