/* The CUDA kernels for displacement fields, with one voxel in each thread. */
#include "kernels/deform/voxel.h"
#include "lib-cuda/runtime/kernel.h"
#include "plan.h"

/* Integer atomics serve for the residual too: non-negative doubles sort as their bits do. */
FF_DEVICE void merge_report(ff_invert_report *total, const ff_invert_report *part) {
    typedef unsigned long long word;
    const word residual = (word)__double_as_longlong(part->residual);
    if (residual > *(volatile word *)&total->residual)
        atomicMax((word *)&total->residual, residual);
    if (part->iterations > *(volatile int64_t *)&total->iterations)
        atomicMax((word *)&total->iterations, (word)part->iterations);
    if (part->unconverged) atomicAdd((word *)&total->unconverged, (word)part->unconverged);
    if (part->folded) atomicAdd((word *)&total->folded, (word)part->folded);
}

FF_DEVICE void compute_tiles(int operation, int ndim, const ff_deform_args *args) {
    ff_invert_report report = {0, 0, 0, 0};
    for (int64_t item = blockIdx.y; item < args->job.items; item += gridDim.y) {
        for (int64_t tile = blockIdx.x; tile < args->tiling.total; tile += gridDim.x) {
            ff_index point[3], at[3];
            const ff_index end =
                ff_tile_start(&args->tiling, (ff_index)tile, (int)threadIdx.x, point);
            FF_NO_UNROLL
            for (; point[0] < end; point[0] += ff_tile_step(&args->tiling)) {
                ff_tile_unpermute(&args->tiling, point, at);
                ff_deform_voxel(operation, ndim, &args->job, (ff_index)item, at, &report);
            }
        }
    }
    if (operation == FF_DEFORM_INVERT && args->report) merge_report(args->report, &report);
}

#define NAME(OPERATION, ndim) FF_CUDA_NAME(deform_##OPERATION##_##ndim##d)
#define KERNEL(OPERATION, ndim)                                      \
    FF_KERNEL(NAME(OPERATION, ndim), FF_TUNED(3, 2), ff_deform_args, \
              compute_tiles(FF_DEFORM_##OPERATION, ndim, args))
FF_DEFORM_LEAVES(KERNEL)

#define SLOT(OPERATION, ndim) (ff_kernel) NAME(OPERATION, ndim),
const ff_kernel FF_CUDA_NAME(ff_deform_leaves)[] = {FF_DEFORM_LEAVES(SLOT)};
