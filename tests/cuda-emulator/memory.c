/* Device memory. Small allocations come from malloc, so that ASan guards them, and start full of
 * NaN. Large ones are mapped, so that they cost only the pages that are touched. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "emulator.h"

#define LARGE_BYTES ((size_t)1 << 28)
#define DEVICE_BYTES ((size_t)128 << 30)

/* NULL without ASan. */
__attribute__((weak)) void __asan_poison_memory_region(const volatile void *memory, size_t bytes);
__attribute__((weak)) void __asan_unpoison_memory_region(const volatile void *memory, size_t bytes);
__attribute__((weak)) void *__asan_get_report_address(void);
__attribute__((weak)) int __asan_get_report_access_type(void);

typedef struct allocation {
    char *memory;
    size_t bytes;
    const char *user; /* the last kernel to use it, until the host waits for that kernel's stream */
    cudaStream_t stream;
    struct allocation *next;
} allocation;

static allocation *allocations;

/* The allocation that holds all of these bytes, or NULL. */
static allocation *allocation_at(uintptr_t address, size_t bytes) {
    for (allocation *a = allocations; a; a = a->next)
        if (bytes <= a->bytes && address - (uintptr_t)a->memory <= a->bytes - bytes) return a;
    return NULL;
}

static void expose(const allocation *a, bool exposed) {
    if (!__asan_poison_memory_region || !a || a->bytes >= LARGE_BYTES) return;
    (exposed ? __asan_unpoison_memory_region : __asan_poison_memory_region)(a->memory, a->bytes);
}

void cuda_host_expose_memory(bool exposed) {
    for (const allocation *a = allocations; a; a = a->next) expose(a, exposed);
}

/* ASan calls this before its report, which knows nothing of kernels or device memory. */
__attribute__((visibility("default"))) void __asan_on_error(void);
void __asan_on_error(void) {
    const struct cuda_host_running *r = &cuda_host_running;
    if (r->launch) {
        (void)fprintf(stderr, CUDA_HOST_PREFIX "%s: invalid access by thread %u of block %u\n",
                      r->launch->kernel->name, r->thread, r->block);
    } else if (allocation_at((uintptr_t)__asan_get_report_address(), 1)) {
        (void)fprintf(stderr, CUDA_HOST_PREFIX "the host %s device memory\n",
                      __asan_get_report_access_type() ? "writes" : "reads");
    }
}

size_t cuda_host_use_memory(uintptr_t address, const char *user, cudaStream_t stream) {
    allocation *a = allocation_at(address, 1);
    if (!a) return 0;
    a->user = user;
    a->stream = stream;
    return (uintptr_t)a->memory + a->bytes - address;
}

void cuda_host_end_uses(cudaStream_t stream) {
    for (allocation *a = allocations; a; a = a->next)
        if (a->stream == stream) a->user = NULL;
}

void cuda_host_fill_with_nan(void *memory, size_t bytes) {
    for (size_t i = 0; i < bytes / sizeof(uint32_t); i++) ((uint32_t *)memory)[i] = 0x7ff7a5a5;
}

void *cuda_host_allocate_uninitialised(size_t bytes) {
    void *memory = NULL;
    if (posix_memalign(&memory, CUDA_HOST_ALIGNMENT, bytes) != 0) return NULL;
    cuda_host_fill_with_nan(memory, bytes);
    return memory;
}

static void *allocate_block(size_t bytes) {
    if (bytes > DEVICE_BYTES) return NULL;
    if (bytes < LARGE_BYTES) return cuda_host_allocate_uninitialised(bytes);
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

cudaError_t cudaMalloc(void **memory, size_t bytes) {
    CUDA_HOST_LOCKED;
    *memory = NULL;
    const cudaError_t error = cuda_host_forbid_capture();
    if (error != cudaSuccess || bytes == 0) return error;
    *memory = allocate_block(bytes);
    if (!*memory) return cuda_host_error(cudaErrorMemoryAllocation);
    allocation *record = cuda_host_allocate(sizeof *record);
    *record = (allocation){.memory = *memory, .bytes = bytes, .next = allocations};
    allocations = record;
    expose(record, false);
    return cudaSuccess;
}

cudaError_t cudaFree(void *memory) {
    CUDA_HOST_LOCKED;
    const cudaError_t error = cuda_host_forbid_capture();
    if (error != cudaSuccess || !memory) return error;
    cuda_host_run_pending();
    allocation **link = &allocations;
    while (*link && (*link)->memory != memory) link = &(*link)->next;
    allocation *record = *link;
    if (!record) cuda_host_fault("cudaFree of %p, which cudaMalloc did not return", memory);
    if (record->user)
        cuda_host_fault("%s: cudaFree of memory that this kernel may still be using", record->user);
    if (record->bytes >= LARGE_BYTES) {
        munmap(memory, record->bytes);
    } else {
        free(memory);
    }
    *link = record->next;
    free(record);
    return cudaSuccess;
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind) {
    return cudaMemcpyAsync(to, from, bytes, kind, NULL);
}

/* As with pageable host memory, it waits for the stream. */
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
    CUDA_HOST_LOCKED;
    const cudaError_t error = cudaStreamSynchronize(stream);
    if (error != cudaSuccess || bytes == 0) return error;
    const allocation *target = allocation_at((uintptr_t)to, bytes);
    const allocation *source = allocation_at((uintptr_t)from, bytes);
    if (kind != cudaMemcpyDefault && (!target != (kind == cudaMemcpyDeviceToHost) ||
                                      !source != (kind == cudaMemcpyHostToDevice)))
        return cuda_host_error(cudaErrorInvalidValue);
    expose(target, true);
    expose(source, true);
    memcpy(to, from, bytes);
    expose(target, false);
    expose(source, false);
    return cudaSuccess;
}

typedef struct {
    void *memory;
    int byte;
    size_t bytes;
} memset_args;

static void set_bytes(const memset_args *args) {
    const cuda_host_launch *launch = cuda_host_running.launch;
    if (cuda_host_use_memory((uintptr_t)args->memory, "cudaMemset", launch->stream) < args->bytes)
        cuda_host_fault("cudaMemset: its memory has been freed");
    memset(args->memory, args->byte, args->bytes);
}

CUDA_HOST_KERNEL(memset_kernel, 1, memset_args, set_bytes(args))

/* As a kernel, it keeps its place in a stream or a graph. */
cudaError_t cudaMemsetAsync(void *memory, int byte, size_t bytes, cudaStream_t stream) {
    CUDA_HOST_LOCKED;
    if (bytes == 0) return cudaSuccess;
    if (!allocation_at((uintptr_t)memory, bytes)) return cuda_host_error(cudaErrorInvalidValue);
    void *parameters[] = {&(memset_args){memory, byte, bytes}};
    const dim3 one = {1, 1, 1};
    return cudaLaunchKernel((const void *)memset_kernel, one, one, parameters, 0, stream);
}

cudaError_t cudaMemset(void *memory, int byte, size_t bytes) {
    const cudaError_t error = cudaMemsetAsync(memory, byte, bytes, NULL);
    return error == cudaSuccess ? cudaStreamSynchronize(NULL) : error;
}
