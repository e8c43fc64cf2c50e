/* Shadow memory: for each address that the running launch has touched, whether a GPU could reach
 * it, and the history of its accesses.
 *
 * It is a hash table of pages, so its size follows what is touched and not what is allocated. A
 * page has a history for each cell, and its cells are as wide as its narrowest access so far. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "emulator.h"

/* No page holds parts of two allocations. */
enum { PAGE_BYTES = CUDA_HOST_ALIGNMENT, WIDEST_CELL_SHIFT = 4, BUCKET_BITS = 16 };

typedef struct page {
    uintptr_t start;
    size_t valid_bytes;
    bool is_shared;
    int cell_shift;
    cuda_host_history *histories[CUDA_HOST_ACCESS_KINDS];
    struct page *next_in_bucket, *older;
} page;

static page *buckets[1 << BUCKET_BITS], *newest;

static page **bucket_of(uintptr_t start) {
    return &buckets[(uint64_t)start * 0x9e3779b97f4a7c15U >> (64 - BUCKET_BITS)];
}

static page *add_page(uintptr_t start) {
    const cuda_host_launch *launch = cuda_host_running.launch;
    const uintptr_t shared_offset = start - (uintptr_t)cuda_host_running.shared_memory;
    const bool is_shared = shared_offset < launch->shared_bytes;
    page *added = cuda_host_allocate(sizeof *added);
    *added = (page){.start = start,
                    .valid_bytes = is_shared ? launch->shared_bytes - shared_offset
                                             : cuda_host_use_memory(start, launch->kernel->name,
                                                                    launch->stream),
                    .is_shared = is_shared,
                    .cell_shift = WIDEST_CELL_SHIFT,
                    .next_in_bucket = *bucket_of(start),
                    .older = newest};
    return newest = *bucket_of(start) = added;
}

static page *page_at(uintptr_t start) {
    for (page *p = *bucket_of(start); p; p = p->next_in_bucket)
        if (p->start == start) return p;
    return add_page(start);
}

static size_t cell_count(const page *p) {
    return PAGE_BYTES >> p->cell_shift;
}

static void split_cells(page *p, int cell_shift) {
    const int split = p->cell_shift - cell_shift;
    p->cell_shift = cell_shift;
    for (int kind = 0; kind < CUDA_HOST_ACCESS_KINDS; kind++) {
        cuda_host_history *wide = p->histories[kind];
        if (!wide) continue;
        p->histories[kind] = cuda_host_allocate(cell_count(p) * sizeof *wide);
        for (size_t i = 0; i < cell_count(p); i++) p->histories[kind][i] = wide[i >> split];
        free(wide);
    }
}

__attribute__((noreturn)) static void report_invalid_address(uintptr_t address,
                                                             cuda_host_access_kind kind) {
    const struct cuda_host_running *r = &cuda_host_running;
    const bool writes = kind == CUDA_HOST_WRITE || kind == CUDA_HOST_ATOMIC_UPDATE;
    cuda_host_fault("%s: host pointer or access out of bounds: thread %u of block %u %s %#" PRIxPTR
                    ", which is not device memory",
                    r->launch->kernel->name, r->thread, r->block, writes ? "writes" : "reads",
                    address);
}

static void check_within_page(uintptr_t address, size_t bytes, cuda_host_access_kind kind) {
    const size_t offset = address % PAGE_BYTES;
    page *p = page_at(address - offset);
    if (offset + bytes > p->valid_bytes) report_invalid_address(address, kind);
    const int alignment_shift = __builtin_ctzl(offset | bytes);
    if (alignment_shift < p->cell_shift) split_cells(p, alignment_shift);
    if (!p->histories[kind]) {
        const size_t size = cell_count(p) * sizeof(cuda_host_history);
        p->histories[kind] = memset(cuda_host_allocate(size), 0, size);
    }
    for (size_t i = offset >> p->cell_shift; i < (offset + bytes) >> p->cell_shift; i++)
        cuda_host_check_race(p->histories, i, kind, address, p->is_shared);
}

void cuda_host_check_access(uintptr_t address, size_t bytes, cuda_host_access_kind kind) {
    while (bytes > 0) {
        const size_t left = PAGE_BYTES - address % PAGE_BYTES, part = bytes < left ? bytes : left;
        check_within_page(address, part, kind);
        address += part;
        bytes -= part;
    }
}

void cuda_host_forget_accesses(void) {
    while (newest) {
        page *p = newest;
        newest = p->older;
        *bucket_of(p->start) = NULL;
        for (int kind = 0; kind < CUDA_HOST_ACCESS_KINDS; kind++) free(p->histories[kind]);
        free(p);
    }
}
