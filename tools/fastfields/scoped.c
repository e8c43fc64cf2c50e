#include "scoped.h"

#include <stdlib.h>
#include <string.h>

#include "report.h"

void *allocate_zeros(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory) fail(NULL, "out of memory: %.0f MB more is needed", 1e-6 * (double)(count * size));
    return memory;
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
