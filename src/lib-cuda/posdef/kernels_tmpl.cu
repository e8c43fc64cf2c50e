/* posdef: the kernels. With few channels, a voxel's scratch is in registers. */
#include "lib-cuda/runtime/kernel.h"

#include "kernels/posdef/voxel.h"
#include "lib-cuda/runtime/thread_scratch.h"
#include "plan.h"

/* `unrolled` is the number of channels, or 0 for any. */
FF_DEVICE void compute_tiles(int unrolled, const ff_posdef_args *args) {
    const ff_posdef_job *job = &args->job;
    const ff_index n = unrolled ? unrolled : (ff_index)job->channels;
    ff_real registers[FF_SYM_UNROLLED_SCRATCH] = {0};
    ff_real *scratch = unrolled
                           ? registers
                           : ff_thread_scratch(args->thread_scratch,
                                               ff_sym_scratch_size(n, ff_posdef_is_packed(job)));
    for (int64_t tile = blockIdx.x; tile < args->tiling.total; tile += gridDim.x) {
        ff_index at[3];
        const ff_index end = ff_tile_start(&args->tiling, (ff_index)tile, (int)threadIdx.x, at);
        FF_NO_UNROLL
        for (; at[0] < end; at[0] += ff_tile_step(&args->tiling))
            ff_sym_voxel(n, job, at, scratch, unrolled ? 1 : FF_BLOCK_THREADS);
    }
}

#define EACH_COUNT(X) X(0) X(1) X(2) X(3) X(4)
#define KERNEL(n) \
    FF_KERNEL(FF_CUDA_NAME(posdef_##n), FF_TUNED(4, 2), ff_posdef_args, compute_tiles(n, args))
EACH_COUNT(KERNEL)

#define ENTRY(n) (ff_kernel) FF_CUDA_NAME(posdef_##n),
const ff_kernel FF_CUDA_NAME(ff_posdef_kernels)[] = {EACH_COUNT(ENTRY)};
