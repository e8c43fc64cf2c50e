/* Counts the library's allocations, and makes a chosen one fail. */
#ifndef TESTS_ALLOCATIONS_H
#define TESTS_ALLOCATIONS_H

#include "harness.h"

extern struct ledger {
    int requests, live;
    size_t bytes, peak_bytes; /* of the target's kind of memory */
} ledger;

#define NO_FAILURE (-1)

/* Gives the target's context counting allocators. Requests are numbered from 0. */
void open_ledger(int failing_request);

/* The same for malloc and calloc on this thread, with no count of bytes. */
void open_malloc_ledger(int failing_request);

/* Releases the context's workspace, and checks that nothing is left. */
void close_ledger(void);

#endif
