#include "target.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "harness.h"

#if FF_CUDA
#include <cuda_runtime_api.h>

static void expect_success(cudaError_t error) {
    EXPECT(error == cudaSuccess, "CUDA: %s", cudaGetErrorString(error));
}
#endif

#define MAX_BLOCKS 64
#define LARGEST_PAGE 65536

/* Mappings are kept from one use to the next, since making them is slow. */
typedef struct {
    char *mapping;
    size_t capacity;
    void *on_device;
} block;

struct target target = {.name = "no target"};
const char *const isa_names[4] = {"scalar", "baseline", "avx2", "avx512"};
static block blocks[MAX_BLOCKS];
static int block_count;

static void use(struct target next) {
    release_target();
    target = next;
    EXPECT_OK(ff_context_create(&target.ctx));
    EXPECT_OK(ff_context_set_deterministic(target.ctx, target.is_deterministic));
}

bool use_cpu(const char *isa) {
    if (ff_set_isa(isa) != FF_OK) return false;
    use((struct target){.name = ff_get_isa(), .device = {kDLCPU, 0}});
    return true;
}

void use_cuda(bool deterministic) {
    use((struct target){.name = deterministic ? "deterministic cuda" : "cuda",
                        .device = {kDLCUDA, 0},
                        .is_cuda = true,
                        .is_emulated = strstr(ff_build_options(), "CUDA=host"),
                        .is_deterministic = deterministic});
    /* Never freed, or the driver would map and unmap its pool of small blocks for every case. */
    static void *volatile anchor;
    if (!anchor) anchor = target_malloc(1);
}

void release_target(void) {
    ff_context_destroy(target.ctx);
    target.ctx = NULL;
}

bool has_cuda_device(void) {
    int count = 0;
#if FF_CUDA
    if (cudaGetDeviceCount(&count) != cudaSuccess) return false;
#endif
    return count > 0;
}

void *target_malloc(size_t bytes) {
#if FF_CUDA
    if (target.is_cuda) {
        void *memory = NULL;
        expect_success(cudaMalloc(&memory, bytes));
        return memory;
    }
#endif
    return malloc(bytes);
}

void target_free(void *memory) {
#if FF_CUDA
    if (target.is_cuda) {
        (void)cudaDeviceSynchronize();
        (void)cudaFree(memory);
        return;
    }
#endif
    free(memory);
}

void copy_to_target(void *to, const void *from, size_t bytes) {
#if FF_CUDA
    if (target.is_cuda) {
        expect_success(cudaMemcpy(to, from, bytes, cudaMemcpyHostToDevice));
        return;
    }
#endif
    memcpy(to, from, bytes);
}

void copy_from_target(void *to, const void *from, size_t bytes) {
#if FF_CUDA
    if (target.is_cuda) {
        expect_success(cudaDeviceSynchronize());
        expect_success(cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost));
        return;
    }
#endif
    memcpy(to, from, bytes);
}

static char *map_between_unreadable_pages(size_t bytes) {
    char *outer = mmap(NULL, bytes + 2 * LARGEST_PAGE, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    EXPECT(outer != MAP_FAILED && !mprotect(outer + LARGEST_PAGE, bytes, PROT_READ | PROT_WRITE),
           "cannot map %zu bytes", bytes);
    return outer + LARGEST_PAGE;
}

char *target_block(size_t bytes, bool at_end) {
    EXPECT(block_count < MAX_BLOCKS, "too many arrays: call release_arrays()");
    block *b = &blocks[block_count++];
    if (target.is_cuda) return b->on_device = target_malloc(bytes);
    if (bytes > b->capacity) {
        if (b->mapping) munmap(b->mapping - LARGEST_PAGE, b->capacity + 2 * LARGEST_PAGE);
        b->capacity = (2 * bytes / LARGEST_PAGE + 1) * LARGEST_PAGE;
        b->mapping = map_between_unreadable_pages(b->capacity);
    }
    return b->mapping + (at_end ? b->capacity - bytes : 0);
}

void release_blocks(void) {
    for (; block_count > 0; block_count--) {
        target_free(blocks[block_count - 1].on_device);
        blocks[block_count - 1].on_device = NULL;
    }
}

static void *sparse_block_on_device(void) {
#if FF_CUDA
    void *memory = NULL;
    const cudaError_t error = cudaMalloc(&memory, SPARSE_BYTES);
    if (error == cudaSuccess) return memory;
    if (error != cudaErrorMemoryAllocation) expect_success(error);
    (void)cudaGetLastError();
#endif
    mark_skipped("its 64-bit offsets need over 16 GiB of free GPU memory");
    return NULL;
}

/* The volatile keeps the pointers where a leak checker sees them. */
char *target_sparse_block(void) {
    static char *volatile on_device, *volatile on_host;
    if (target.is_cuda && !on_device) on_device = sparse_block_on_device();
    if (!target.is_cuda && !on_host) {
        on_host = map_between_unreadable_pages(SPARSE_BYTES);
        (void)madvise(on_host, SPARSE_BYTES, MADV_NOHUGEPAGE);
    }
    return target.is_cuda ? on_device : on_host;
}
