/* Streams and graphs, which are both lists of launches. */
#include <stdlib.h>
#include <string.h>

#include "emulator.h"

typedef struct node {
    cuda_host_launch launch;
    struct node *next;
} node;

typedef struct cuda_host_work {
    node *first, *last;
} work;

struct cuda_host_stream {
    work pending, captured;
    enum cudaStreamCaptureStatus capture;
    cudaStream_t next;
};

static cudaStream_t streams;
static cuda_host_kernel *kernels;

static void append(work *list, const cuda_host_launch *launch) {
    const size_t bytes = launch->kernel->parameter_bytes;
    node *added = cuda_host_allocate(sizeof *added);
    *added = (node){*launch, NULL};
    added->launch.parameter = memcpy(cuda_host_allocate(bytes), launch->parameter, bytes);
    *(list->first ? &list->last->next : &list->first) = added;
    list->last = added;
}

static void drain(work *list, bool run) {
    while (list->first) {
        node *first = list->first;
        if (run) cuda_host_run(&first->launch);
        list->first = first->next;
        free(first->launch.parameter);
        free(first);
    }
}

/* Even a launch that runs at once gets a copy of its parameter, so that a pointer into the caller's
 * is a host pointer. */
static void enqueue(cudaStream_t stream, cuda_host_launch launch) {
    work immediate = {NULL, NULL};
    launch.stream = stream;
    append(!stream ? &immediate : stream->capture ? &stream->captured : &stream->pending, &launch);
    drain(&immediate, true);
}

void cuda_host_register(cuda_host_kernel *kernel) {
    kernel->next = kernels;
    kernels = kernel;
}

const char *cuda_host_unlaunched_kernel(void) {
    for (const cuda_host_kernel *kernel = kernels; kernel; kernel = kernel->next)
        if (!kernel->launched && strstr(kernel->file, ".cu")) return kernel->name;
    return NULL;
}

static bool is_within(dim3 size, unsigned x, unsigned y, unsigned z) {
    return size.x > 0 && size.y > 0 && size.z > 0 && size.x <= x && size.y <= y && size.z <= z;
}

cudaError_t cudaLaunchKernel(const void *function, dim3 grid, dim3 block, void **parameters,
                             size_t shared_bytes, cudaStream_t stream) {
    CUDA_HOST_LOCKED;
    if (cuda_host_driver.launch_error) return cuda_host_error(cuda_host_driver.launch_error);
    cuda_host_kernel *kernel = kernels;
    while (kernel && (const void *)kernel->body != function) kernel = kernel->next;
    if (!kernel) return cuda_host_error(cudaErrorInvalidDeviceFunction);
    if (!is_within(grid, INT32_MAX, 65535, 65535) || !is_within(block, 1024, 1024, 64) ||
        block.x * block.y * block.z > CUDA_HOST_MAX_THREADS)
        return cuda_host_error(cudaErrorInvalidConfiguration);
    if (block.x * block.y * block.z > kernel->max_threads || shared_bytes > (size_t)48 * 1024)
        return cuda_host_error(cudaErrorInvalidValue);
    kernel->launched = true;
    enqueue(stream, (cuda_host_launch){kernel, grid, block, shared_bytes, parameters[0], NULL});
    return cudaSuccess;
}

cudaError_t cuda_host_forbid_capture(void) {
    cudaError_t error = cudaSuccess;
    for (cudaStream_t stream = streams; stream; stream = stream->next) {
        if (!stream->capture) continue;
        stream->capture = cudaStreamCaptureStatusInvalidated;
        error = cudaErrorStreamCaptureUnsupported;
    }
    return cuda_host_error(error);
}

void cuda_host_run_pending(void) {
    for (cudaStream_t stream = streams; stream; stream = stream->next)
        drain(&stream->pending, true);
}

static void wait_for(cudaStream_t stream) {
    if (stream) drain(&stream->pending, true);
    cuda_host_end_uses(stream);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    CUDA_HOST_LOCKED;
    const cudaError_t error = cuda_host_forbid_capture();
    if (error == cudaSuccess) wait_for(stream);
    return error;
}

cudaError_t cudaDeviceSynchronize(void) {
    CUDA_HOST_LOCKED;
    cudaError_t error = cudaStreamSynchronize(NULL);
    for (cudaStream_t stream = streams; stream; stream = stream->next)
        error = cudaStreamSynchronize(stream);
    return error;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
    CUDA_HOST_LOCKED;
    if (flags != cudaStreamNonBlocking) cuda_host_fault("only non-blocking streams are emulated");
    *stream = cuda_host_allocate(sizeof **stream);
    **stream = (struct cuda_host_stream){.next = streams};
    streams = *stream;
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    CUDA_HOST_LOCKED;
    cudaStream_t *link = &streams;
    while (*link != stream) link = &(*link)->next;
    *link = stream->next;
    wait_for(stream);
    drain(&stream->captured, false);
    free(stream);
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode) {
    CUDA_HOST_LOCKED;
    (void)mode;
    if (!stream || stream->capture) return cuda_host_error(cudaErrorStreamCaptureUnsupported);
    stream->capture = cudaStreamCaptureStatusActive;
    return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status) {
    CUDA_HOST_LOCKED;
    *status = stream ? stream->capture : cudaStreamCaptureStatusNone;
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph) {
    CUDA_HOST_LOCKED;
    const bool intact = stream->capture == cudaStreamCaptureStatusActive;
    *graph = NULL;
    if (intact) cudaGraphInstantiate(graph, &stream->captured, 0);
    drain(&stream->captured, false);
    stream->capture = cudaStreamCaptureStatusNone;
    return cuda_host_error(intact ? cudaSuccess : cudaErrorStreamCaptureInvalidated);
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *exec, cudaGraph_t graph,
                                 unsigned long long flags) {
    (void)flags;
    *exec = cuda_host_allocate(sizeof **exec);
    **exec = (work){NULL, NULL};
    for (const node *n = graph->first; n; n = n->next) append(*exec, &n->launch);
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t exec, cudaStream_t stream) {
    CUDA_HOST_LOCKED;
    for (const node *n = exec->first; n; n = n->next) enqueue(stream, n->launch);
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    drain(graph, false);
    free(graph);
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t exec) {
    return cudaGraphDestroy(exec);
}
