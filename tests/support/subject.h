/* A subject is a call under test, of any surface, with its arrays. These are the checks that apply
 * to every surface. */
#ifndef TESTS_SUBJECT_H
#define TESTS_SUBJECT_H

#include "array.h"

#define MAX_ARGUMENTS 8

typedef struct subject {
    ff_status (*call)(ff_context *ctx, const struct subject *self);
    const void *options;
    array *array[MAX_ARGUMENTS]; /* NULL where absent */
    const char *name[MAX_ARGUMENTS];
    int first_output;
} subject;

void expect_all_untouched(const subject *s);

/* The call fails as for EXPECT_FAILURE, and writes nothing. */
#define EXPECT_REFUSAL(s, status, words) \
    (EXPECT_FAILURE((s).call(target.ctx, &(s)), status, words), expect_all_untouched(&(s)))

/* Makes each tensor invalid in each way in turn. The arrays need explicit strides, and their last
 * two axes must be longer than 1. */
void expect_malformed_tensors_are_refused(const subject *s);

/* Makes each output overlap each other array in turn, at an offset of one element. */
void expect_overlaps_are_refused(const subject *s);

/* Makes each allocation fail in turn: in the target's context, and then with no context. The call
 * must allocate. */
void expect_allocation_failures_are_clean(const subject *s);

/* In deterministic mode, the outputs have the same bits at 1, 2, 3, 7 and 16 threads. */
void expect_same_bits_on_any_threads(const subject *s);

/* Given 1 thread the call starts no other, and given 3 it starts 2. Likewise for `many`. */
void expect_threads_are_used(const subject *s);
void expect_this_many_threads_are_used(const subject *s, int many);

#endif
