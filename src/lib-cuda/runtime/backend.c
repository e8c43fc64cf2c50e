#include "backend.h"

#include "launch.h"
#include "workspace.h"

#ifndef FF_CUDA_CACHED_BYTES
#define FF_CUDA_CACHED_BYTES (16 << 20)
#endif

ff_status ff_cuda_enter(int device, int *previous) {
    int count = 0;
    if (ff_cuda_check(cudaGetDeviceCount(&count), "no CUDA driver or device can be used") != FF_OK)
        return FF_ERROR_NO_DEVICE;
    if (device < 0 || device >= count)
        return FF_FAIL(FF_ERROR_NO_DEVICE, "there is no CUDA device %d: the driver lists %d",
                       device, count);
    FF_TRY(ff_cuda_check(cudaGetDevice(previous), "cannot find the current CUDA device"));
    if (*previous == device) return FF_OK;
    return ff_cuda_check(cudaSetDevice(device), "cannot select the CUDA device");
}

void ff_cuda_leave(int previous) {
    int current = previous;
    (void)cudaGetDevice(&current);
    if (current != previous) (void)cudaSetDevice(previous);
}

static ff_status will_wait(const ff_context *ctx, const char *name) {
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    FF_TRY(ff_cuda_check(cudaStreamIsCapturing(ctx->stream, &capture), "cannot use the stream"));
    if (capture == cudaStreamCaptureStatusNone) return FF_OK;
    return FF_FAIL(FF_ERROR_ARGUMENT, "%s waits for the GPU, so a graph cannot capture it", name);
}

static ff_status upload(const ff_context *ctx, void **copy, const void *memory, size_t bytes) {
    cudaError_t error = cudaMalloc(copy, bytes);
    if (error == cudaSuccess) {
        error = cudaMemcpyAsync(*copy, memory, bytes, cudaMemcpyHostToDevice, ctx->stream);
        if (error == cudaSuccess) error = cudaStreamSynchronize(ctx->stream);
        if (error != cudaSuccess) (void)cudaFree(*copy);
    }
    const ff_status status = ff_cuda_check(error, "cannot copy to the GPU");
    return error == cudaErrorMemoryAllocation ? FF_ERROR_MEMORY : status;
}

/* cudaFree is not promised to wait. The streams that used the memory may no longer exist, so this
 * waits for the whole device. */
void ff_cuda_free(int device, void *memory) {
    int previous = 0;
    const bool entered = ff_cuda_enter(device, &previous) == FF_OK;
    (void)cudaDeviceSynchronize();
    (void)cudaFree(memory);
    if (entered) ff_cuda_leave(previous);
}

const ff_backend *ff_cuda_backend(void) {
    static const ff_backend backend = {.enter = ff_cuda_enter,
                                       .leave = ff_cuda_leave,
                                       .reserve_scratch = ff_cuda_reserve_scratch,
                                       .cached_bytes = FF_CUDA_CACHED_BYTES,
                                       .release_workspace = ff_cuda_release_workspace,
                                       .clear = ff_cuda_clear,
                                       .will_wait = will_wait,
                                       .upload = upload,
                                       .discard = ff_cuda_free};
    return &backend;
}
