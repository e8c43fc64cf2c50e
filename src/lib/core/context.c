#include "context.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "backend.h"
#include "fft_plans.h"
#include "options.h"

static ff_status require(const void *ctx) {
    return ctx ? FF_OK : FF_FAIL(FF_ERROR_ARGUMENT, "ctx is NULL");
}

ff_status ff_context_create(ff_context **ctx) {
    FF_TRY(require(ctx));
    *ctx = calloc(1, sizeof **ctx);
    return *ctx ? FF_OK : FF_FAIL(FF_ERROR_MEMORY, "out of memory for a context");
}

void ff_context_destroy(ff_context *ctx) {
    if (ctx) ff_context_release_workspace(ctx);
    free(ctx);
}

ff_status ff_context_set_threads(ff_context *ctx, int threads) {
    FF_TRY(require(ctx));
    if (threads < 0 || threads > FF_MAX_THREADS)
        return FF_FAIL(FF_ERROR_ARGUMENT, "threads is %d, expected 0 to %d", threads,
                       FF_MAX_THREADS);
    ctx->threads = threads;
    return FF_OK;
}

ff_status ff_context_set_stream(ff_context *ctx, void *stream) {
    FF_TRY(require(ctx));
    ctx->stream = stream;
    return FF_OK;
}

ff_status ff_context_set_deterministic(ff_context *ctx, bool on) {
    FF_TRY(require(ctx));
    ctx->deterministic = on;
    return FF_OK;
}

static void release(ff_context *ctx, void **memory, size_t *size) {
    ff_host_release(ctx, *memory);
    *memory = NULL;
    *size = 0;
}

static void release_buffers(ff_context *ctx) {
    release(ctx, &ctx->host_workspace, &ctx->host_workspace_bytes);
    release(ctx, &ctx->host_scratch, &ctx->host_scratch_bytes);
    if (ctx->cuda_workspace || ctx->cuda_scratch) ff_backend_of(kDLCUDA)->release_workspace(ctx);
}

ff_status ff_context_set_allocator(ff_context *ctx, DLDeviceType kind,
                                   const ff_allocator *allocator) {
    FF_TRY(require(ctx));
    if (kind != kDLCPU && kind != kDLCUDA)
        return FF_FAIL(FF_ERROR_DEVICE, "kind is %d, expected kDLCPU or kDLCUDA", (int)kind);
    ff_allocator copy = {0};
    if (allocator) {
        FF_TRY(FF_COPY_OPTIONS(&copy, allocator, capturable));
        if (!copy.allocate || !copy.release)
            return FF_FAIL(FF_ERROR_ARGUMENT, "allocator.%s is NULL",
                           copy.allocate ? "release" : "allocate");
    }
    /* The list of FFT plans is in host memory, and a plan keeps nothing in the workspace. */
    if (kind == kDLCPU) ff_fft_plans_release(ctx, &ctx->fft_plans);
    release_buffers(ctx);
    *(kind == kDLCPU ? &ctx->host_allocator : &ctx->cuda_allocator) = copy;
    return FF_OK;
}

/* Asks for huge pages, since page faults would otherwise take a fifth of a short solve. */
static void *allocate_by_default(size_t bytes) {
    enum { HUGE_PAGE = 1 << 21 };
    char *memory = malloc(bytes);
    const size_t skipped = -(uintptr_t)memory % HUGE_PAGE;
    if (memory && bytes / 4 > HUGE_PAGE)
        (void)madvise(memory + skipped, bytes - skipped, MADV_HUGEPAGE);
    return memory;
}

ff_status ff_host_allocate(ff_context *ctx, void **memory, size_t bytes) {
    const ff_allocator *allocator = &ctx->host_allocator;
    *memory = allocator->allocate ? allocator->allocate(allocator->user, bytes)
                                  : allocate_by_default(bytes);
    return *memory ? FF_OK : FF_FAIL(FF_ERROR_MEMORY, "out of host memory for %zu bytes", bytes);
}

void ff_host_release(ff_context *ctx, void *memory) {
    if (!memory) return;
    if (ctx->host_allocator.allocate) {
        ctx->host_allocator.release(ctx->host_allocator.user, memory);
    } else {
        free(memory);
    }
}

static ff_status grow(ff_context *ctx, void **memory, size_t *size, size_t bytes) {
    if (bytes <= *size) return FF_OK;
    release(ctx, memory, size);
    FF_TRY(ff_host_allocate(ctx, memory, bytes));
    *size = bytes;
    return FF_OK;
}

ff_status ff_host_reserve(ff_context *ctx, size_t bytes) {
    return grow(ctx, &ctx->host_workspace, &ctx->host_workspace_bytes, bytes);
}

ff_status ff_host_reserve_scratch(ff_context *ctx, size_t bytes, void **memory) {
    const ff_status status = grow(ctx, &ctx->host_scratch, &ctx->host_scratch_bytes, bytes);
    *memory = ctx->host_scratch;
    return status;
}

void ff_context_release_workspace(ff_context *ctx) {
    ff_fft_plans_release(ctx, &ctx->fft_plans);
    release_buffers(ctx);
}
