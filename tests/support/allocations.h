/* Counts the library's allocations, and makes a chosen one fail. */
#ifndef TESTS_ALLOCATIONS_H
#define TESTS_ALLOCATIONS_H

#include "harness.h"

extern struct allocations {
    int requests, live;
    size_t bytes, peak_bytes; /* of the target's kind of memory */
} allocations;

#define NO_FAILURE (-1)

/* Gives the target's context counting allocators. Requests are numbered from 0. */
void track_allocations(int failing_request);

/* The same for malloc and calloc on this thread, with no count of bytes. */
void track_malloc(int failing_request);

/* Releases the context's workspace, and checks that nothing is left. */
void expect_all_released(void);

#endif
