/* What the files in calls/ make their arguments with. Each function reads the fuzzer's next bytes,
 * and now and then gives an invalid or extreme value in place of a valid one. */
#ifndef TESTS_FUZZ_ARGUMENTS_H
#define TESTS_FUZZ_ARGUMENTS_H

#include <fastfields/fastfields.h>

/* Defines a function that makes one call of the library. It runs on the inputs that start with its
 * name and a space, so it needs one such seed in arguments/. */
#define FUZZ_CALL(name)                                              \
    static ff_status call_##name(void);                              \
    __attribute__((constructor)) static void register_##name(void) { \
        register_call(#name " ", call_##name);                       \
    }                                                                \
    static ff_status call_##name(void)

void register_call(const char *prefix, ff_status (*run)(void));

/* What the valid arguments of one call have in common. */
extern struct call {
    int ndim, bits;
    int64_t batch, channels, size[2][3]; /* of the field, and of the points */
} call;

/* From 0 to count - 1, always. */
int choose(int count);
bool is_mutated(void);

double real(double valid);
double positive(void);
int32_t option(int count);
int32_t ndim_option(void);
void mutate_size(uint64_t *size);

/* A tensor whose axes are the pattern's letters: b for batch, s and p for each spatial and point
 * axis, c for channels, d for ndim, e for ndim + 1, h and m for packed matrices of d and c, t for
 * the table of a mutual information with the fewest bins, and a digit for that size. A leading !
 * marks an output, ? one that may be NULL, and # integers. */
const DLTensor *tensor(const char *pattern);

#endif
