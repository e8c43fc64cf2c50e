/* Declares tests, which register themselves. The files in tests/c/SUITE make up the suite SUITE.
 *
 * Tests share one process: in a child of fork() the library uses one thread, and CUDA fails. */
#ifndef TESTS_HARNESS_H
#define TESTS_HARNESS_H

#include <math.h>
#include <string.h>

#include <check.h>

#include "random.h"
#include "target.h"

#define BOUNDS (FF_BOUND_DFT + 1) /* those that every surface takes */

/* Runs once, on the CPU's default instruction set. */
#define TEST(name) DEFINE_TEST(name, ONCE)

/* Runs on each instruction set that is built and that the processor has. */
#define CPU_TEST(name) DEFINE_TEST(name, ON_CPU)

/* Runs on the CUDA device with determinism off and then on, or is skipped without a device. In a
 * surface's folder, it is counted in the suite SUITE-cuda. */
#define CUDA_TEST(name) DEFINE_TEST(name, ON_CUDA)

/* Both of the above. */
#define TARGET_TEST(name) DEFINE_TEST(name, ON_CPU | ON_CUDA)

#define LENGTH(list) ((int)(sizeof(list) / sizeof *(list)))

/* Unlike ck_assert, this costs nothing when it holds. */
#define EXPECT(condition, ...) ((condition) ? (void)0 : ck_abort_msg(__VA_ARGS__))

#define EXPECT_OK(call) EXPECT((call) == FF_OK, "%s: %s", #call, ff_last_error())

/* The call fails with this status, and its message contains `words`. */
#define EXPECT_FAILURE(call, status, words) expect_failure(call, status, words, __FILE__, __LINE__)
void expect_failure(ff_status got, ff_status status, const char *words, const char *file, int line);

/* Describes the current case, for the report of a failure or a crash. */
__attribute__((format(printf, 1, 2))) void note(const char *format, ...);

/* The running test goes on, but counts as skipped unless it fails. */
void mark_skipped(const char *reason);

/* A problem size, reduced on the emulated CUDA device, which is slow. */
int scaled_size(int size);

/* A number of random trials, reduced in the same way and by FF_TEST_SHORTER. */
int trials(int count);

enum { ONCE = 1, ON_CPU = 2, ON_CUDA = 4 };
void register_test(const char *name, const char *file, void (*body)(void), int scopes);

#define DEFINE_TEST(name, scopes)                                    \
    static void name(void);                                          \
    __attribute__((constructor)) static void register_##name(void) { \
        register_test(#name, __FILE__, name, scopes);                \
    }                                                                \
    static void name(void)

#endif
