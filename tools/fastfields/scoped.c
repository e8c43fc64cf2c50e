#include "scoped.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "report.h"

enum { HUGE_PAGE = 2 << 20 };

/* Faulting a volume in by 4 KiB pages can take longer than resampling it. */
static void *with_huge_pages(char *memory, size_t size) {
    if (!memory) fail(NULL, "out of memory: %.0f MB more is needed", 1e-6 * (double)size);
    const size_t before = -(uintptr_t)memory % HUGE_PAGE;
    if (size >= before + HUGE_PAGE)
        (void)madvise(memory + before, (size - before) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}

void *allocate_bytes(size_t size) {
    return with_huge_pages(malloc(size), size);
}

void *allocate_zeros(size_t count, size_t size) {
    return with_huge_pages(calloc(count, size), count * size);
}

void *reallocate_zeros(void *memory, size_t kept, size_t size) {
    void *moved = allocate_zeros(size, 1);
    if (kept) memcpy(moved, memory, kept);
    free(memory);
    return moved;
}

void free_pointer(void *address_of_pointer) {
    free(*(void **)address_of_pointer);
}
