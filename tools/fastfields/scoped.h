/* Scope-bound cleanup, and allocation that exits on failure. */
#ifndef COMMAND_SCOPED_H
#define COMMAND_SCOPED_H

#include <stddef.h>

#define SCOPED(release) __attribute__((cleanup(release)))
#define SCOPED_MEMORY SCOPED(free_pointer)
#define COUNT_OF(items) ((int)(sizeof(items) / sizeof *(items)))

/* Large blocks get huge pages. */
__attribute__((returns_nonnull)) void *allocate_bytes(size_t size);
__attribute__((returns_nonnull)) void *allocate_zeros(size_t count, size_t size);

/* Moves the first `kept` bytes to a new allocation of `size`, whose other bytes are zero. */
__attribute__((returns_nonnull)) void *reallocate_zeros(void *memory, size_t kept, size_t size);

void free_pointer(void *address_of_pointer);

#endif
