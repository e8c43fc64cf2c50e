#include "workspace.h"

#include "backend.h"
#include "launch.h"

/* One allocation. The first of the list is in use, and the others are kept for graphs. */
typedef struct ff_cuda_workspace {
    void *memory;
    size_t bytes;
    int device;
    void *stream;  /* of the last call that used it */
    bool captured; /* a graph may point to it, so it lasts as long as the context */
    struct ff_cuda_workspace *older;
} workspace;

static ff_status allocate(const ff_allocator *allocator, void **memory, size_t bytes) {
    if (allocator->allocate) {
        *memory = allocator->allocate(allocator->user, bytes);
    } else {
        const cudaError_t error = cudaMalloc(memory, bytes);
        const ff_status status = ff_cuda_check(error, "cannot allocate CUDA workspace");
        if (error != cudaErrorMemoryAllocation) return status;
        *memory = NULL;
    }
    return *memory ? FF_OK : FF_FAIL(FF_ERROR_MEMORY, "out of CUDA memory for %zu bytes", bytes);
}

/* The previous stream may no longer exist, so this waits for the whole device. */
static ff_status move_to_stream(workspace *w, void *stream) {
    if (w->stream != stream)
        FF_TRY(ff_cuda_check(cudaDeviceSynchronize(), "cannot wait for the previous stream"));
    w->stream = stream;
    return FF_OK;
}

static void return_to_allocator(const ff_context *ctx, workspace *w) {
    int previous = 0;
    const bool entered = ff_cuda_enter(w->device, &previous) == FF_OK;
    (void)move_to_stream(w, ctx->stream); /* the allocator knows only of the context's stream */
    ctx->cuda_allocator.release(ctx->cuda_allocator.user, w->memory);
    if (entered) ff_cuda_leave(previous);
}

static void release_first(ff_context *ctx, workspace **list) {
    workspace *first = *list;
    if (ctx->cuda_allocator.allocate) {
        return_to_allocator(ctx, first);
    } else {
        ff_cuda_free(first->device, first->memory);
    }
    *list = first->older;
    ff_host_release(ctx, first);
}

static ff_status grow(ff_context *ctx, workspace **list, int device, size_t bytes, bool capturing) {
    if (*list && !(*list)->captured) release_first(ctx, list);
    void *record = NULL, *memory = NULL;
    FF_TRY(ff_host_allocate(ctx, &record, sizeof(workspace)));
    const ff_status status = allocate(&ctx->cuda_allocator, &memory, bytes);
    if (status != FF_OK) {
        ff_host_release(ctx, record);
        return status;
    }
    *(workspace *)record = (workspace){memory, bytes, device, ctx->stream, capturing, *list};
    *list = record;
    return FF_OK;
}

static ff_status reserve(ff_context *ctx, workspace **list, size_t bytes) {
    int device = 0;
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    FF_TRY(ff_cuda_check(cudaGetDevice(&device), "cannot find the current CUDA device"));
    FF_TRY(ff_cuda_check(cudaStreamIsCapturing(ctx->stream, &capture), "cannot use the stream"));
    const bool capturing = capture != cudaStreamCaptureStatusNone;
    workspace *first = *list;
    if (first && capturing && first->stream != ctx->stream) {
        /* A capture cannot wait. Keep the memory, and make the next call wait on any stream. */
        first->captured = true;
        first->stream = first; /* equal to no stream */
    }
    if (first && first->device == device && first->bytes >= bytes) {
        first->captured |= capturing;
        return capturing ? FF_OK : move_to_stream(first, ctx->stream);
    }
    if (capturing && !ctx->cuda_allocator.capturable)
        return FF_FAIL(FF_ERROR_MEMORY,
                       "the workspace cannot grow to %zu bytes during graph capture: make the same "
                       "call with this context once before capturing",
                       bytes);
    return grow(ctx, list, device, bytes, capturing);
}

ff_status ff_cuda_reserve(ff_context *ctx, size_t bytes) {
    return reserve(ctx, &ctx->cuda_workspace, bytes);
}

void *ff_cuda_workspace_memory(const ff_context *ctx) {
    return ctx->cuda_workspace->memory;
}

ff_status ff_cuda_reserve_scratch(ff_context *ctx, size_t bytes, void **memory) {
    FF_TRY(reserve(ctx, &ctx->cuda_scratch, bytes));
    *memory = ctx->cuda_scratch->memory;
    return FF_OK;
}

void ff_cuda_release_workspace(ff_context *ctx) {
    while (ctx->cuda_workspace) release_first(ctx, &ctx->cuda_workspace);
    while (ctx->cuda_scratch) release_first(ctx, &ctx->cuda_scratch);
}
