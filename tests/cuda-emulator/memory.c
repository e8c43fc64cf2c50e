/* Device memory. Small blocks come from malloc, so that ASan guards them, and start poisoned. Large
 * ones are mapped, so that they cost only the pages that are touched. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "emulator.h"

#define LARGE_BYTES ((size_t)1 << 28)
#define DEVICE_BYTES ((size_t)128 << 30)
#define ALIGNMENT 256

typedef struct allocation {
    char *memory;
    size_t bytes;
    struct allocation *next;
} allocation;

static allocation *allocations;

__attribute__((no_sanitize("address", "undefined"))) void cuda_host_poison(void *memory,
                                                                           size_t bytes) {
    for (size_t i = 0; i < bytes / sizeof(uint32_t); i++) ((uint32_t *)memory)[i] = 0x7ff7a5a5;
}

static void *allocate_block(size_t bytes) {
    void *memory = NULL;
    if (bytes > DEVICE_BYTES) return NULL;
    if (bytes >= LARGE_BYTES) {
        memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        return memory == MAP_FAILED ? NULL : memory;
    }
    if (posix_memalign(&memory, ALIGNMENT, bytes) != 0) return NULL;
    cuda_host_poison(memory, bytes);
    return memory;
}

cudaError_t cudaMalloc(void **memory, size_t bytes) {
    CUDA_HOST_LOCKED;
    *memory = NULL;
    const cudaError_t error = cuda_host_forbid_capture();
    if (error != cudaSuccess || bytes == 0) return error;
    *memory = allocate_block(bytes);
    if (!*memory) return cuda_host_error(cudaErrorMemoryAllocation);
    allocation *record = cuda_host_allocate(sizeof *record);
    *record = (allocation){*memory, bytes, allocations};
    allocations = record;
    return cudaSuccess;
}

cudaError_t cudaFree(void *memory) {
    CUDA_HOST_LOCKED;
    const cudaError_t error = cudaDeviceSynchronize();
    if (error != cudaSuccess || !memory) return error;
    allocation **link = &allocations;
    while (*link && (*link)->memory != memory) link = &(*link)->next;
    allocation *record = *link;
    if (!record) cuda_host_fault("cudaFree of %p, which cudaMalloc did not return", memory);
    if (record->bytes >= LARGE_BYTES) {
        munmap(memory, record->bytes);
    } else {
        free(memory);
    }
    *link = record->next;
    free(record);
    return cudaSuccess;
}

static bool is_on_device(const char *memory, size_t bytes) {
    for (const allocation *a = allocations; a; a = a->next)
        if (memory >= a->memory && memory + bytes <= a->memory + a->bytes) return true;
    return false;
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind) {
    CUDA_HOST_LOCKED;
    const cudaError_t error = cuda_host_forbid_capture();
    if (error != cudaSuccess || bytes == 0) return error;
    if (kind != cudaMemcpyDefault &&
        (is_on_device(to, bytes) != (kind != cudaMemcpyDeviceToHost) ||
         is_on_device(from, bytes) != (kind != cudaMemcpyHostToDevice)))
        return cuda_host_error(cudaErrorInvalidValue);
    memcpy(to, from, bytes);
    return cudaSuccess;
}

/* As with pageable host memory, it waits. */
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
    const cudaError_t error = cudaStreamSynchronize(stream);
    return error == cudaSuccess ? cudaMemcpy(to, from, bytes, kind) : error;
}

cudaError_t cudaMemset(void *memory, int byte, size_t bytes) {
    CUDA_HOST_LOCKED;
    const cudaError_t error = cuda_host_forbid_capture();
    if (error != cudaSuccess || bytes == 0) return error;
    if (!is_on_device(memory, bytes)) return cuda_host_error(cudaErrorInvalidValue);
    memset(memory, byte, bytes);
    return cudaSuccess;
}
