/* Runs small kernels on the CUDA emulator, and checks how it reports their faults. Make compiles
 * this folder with the flags of the library's kernels. */
#ifndef TESTS_EMULATOR_PROBE_H
#define TESTS_EMULATOR_PROBE_H

#include <cuda_runtime_api.h>

#include "support/harness.h"

#include <cuda_runtime.h>

enum { THREADS = 64, WORDS = 256, WORDS_BYTES = WORDS * sizeof(unsigned) };
#define ALL_LANES 0xffffffffU

/* The kernel `probe` calls `body` with these, in blocks of THREADS threads. Global and shared
 * memory have WORDS words each, and the global ones start at zero. */
typedef struct probe_args {
    void (*body)(const struct probe_args *args);
    int variant;
    unsigned blocks; /* 0 means 1 */
    unsigned *global;
    const void *pointer;
} probe_args;

cudaError_t launch_probe(probe_args args, dim3 grid, unsigned threads, size_t shared_bytes,
                         cudaStream_t stream);

/* Returns a copy of global memory, which lasts until the next call. */
const unsigned *run_probe(probe_args args);

/* Runs `action` in a child process, which must fail with a report that matches the pattern, an
 * extended regular expression. */
void expect_report(void (*action)(probe_args args), probe_args args, const char *pattern);
void expect_probe_report(probe_args args, const char *pattern);

#endif
