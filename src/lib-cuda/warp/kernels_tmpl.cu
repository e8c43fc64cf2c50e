/* warp: the kernels, and their tables. */
#include "voxel_lines.h"

FF_KERNEL(FF_CUDA_NAME(warp_voxels), FF_REAL_BITS == 32 ? 6 : 4, ff_voxel_args,
          compute_voxels(args))
FF_KERNEL(FF_CUDA_NAME(warp_search), 8, ff_voxel_args, search_voxels(args))

const ff_kernel FF_CUDA_NAME(ff_voxel_kernels)[] = {(ff_kernel)FF_CUDA_NAME(warp_voxels),
                                                    (ff_kernel)FF_CUDA_NAME(warp_search)};

#if FF_REAL_BITS == 64
#include "point_lines.h"

#define KERNEL(OPERATION)                                                                      \
    FF_KERNEL(warp_##OPERATION, FF_POINTS_##OPERATION == FF_POINTS_MAP ? 4 : 2, ff_point_args, \
              compute_points(FF_POINTS_##OPERATION, args))
FF_POINT_OPERATIONS(KERNEL)

#define SLOT(OPERATION) (ff_kernel) warp_##OPERATION,
const ff_kernel FF_CUDA_NAME(ff_point_kernels)[] = {FF_POINT_OPERATIONS(SLOT)};
#endif
