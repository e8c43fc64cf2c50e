#include "scoped.h"

#include <stdlib.h>

#include "report.h"

void *allocate_zeros(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory) fail(NULL, "out of memory: %.0f MB more is needed", 1e-6 * (double)(count * size));
    return memory;
}

void free_pointer(void *address_of_pointer) {
    free(*(void **)address_of_pointer);
}
