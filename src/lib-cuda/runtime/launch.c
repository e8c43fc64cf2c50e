#include "launch.h"

ff_status ff_cuda_launch(const ff_context *ctx, ff_kernel kernel, ff_grid grid, const void *args) {
    const dim3 blocks = {(unsigned)ff_min(grid.columns, FF_MAX_GRID_COLUMNS),
                         (unsigned)ff_min(grid.rows, FF_MAX_GRID_ROWS), 1};
    const dim3 threads = {FF_BLOCK_THREADS, 1, 1};
    void *parameters[] = {(void *)args};
    return ff_cuda_check(
        cudaLaunchKernel(kernel, blocks, threads, parameters, grid.shared_bytes, ctx->stream),
        "cannot launch a CUDA kernel");
}

ff_status ff_cuda_fetch(const ff_context *ctx, void *to, const void *from, size_t bytes) {
    FF_TRY(ff_cuda_check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, ctx->stream),
                         "cannot copy from the GPU"));
    return ff_cuda_check(cudaStreamSynchronize(ctx->stream), "a CUDA kernel failed");
}
