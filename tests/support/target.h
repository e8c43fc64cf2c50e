/* The target is the device and instruction set that the running test uses. This also provides its
 * memory. */
#ifndef TESTS_TARGET_H
#define TESTS_TARGET_H

#include <fastfields/fastfields.h>

#include "ff_config.h"

/* The context is new for each run of a test's body. */
extern struct target {
    const char *name;
    DLDevice device;
    ff_context *ctx;
    bool is_cuda, is_emulated, is_deterministic;
} target;

/* From the slowest to the fastest. */
extern const char *const isa_names[4];

/* Returns false if this build or this processor lacks the instruction set. NULL is the default
 * one. */
bool use_cpu(const char *isa);
bool has_cuda_device(void);
void use_cuda(bool deterministic);
void release_target(void);

/* Memory that lasts until release_blocks(). On the CPU, a guard page follows it if at_end, and
 * otherwise precedes it. */
char *target_block(size_t bytes, bool at_end);
void release_blocks(void);

/* One large range of addresses, never freed, for a few elements that lie far apart. On a GPU that
 * is too small, this marks the test as skipped and returns NULL. */
#define SPARSE_BYTES ((INT64_C(1) << 34) + (INT64_C(1) << 28))
char *target_sparse_block(void);

void copy_to_target(void *to, const void *from, size_t bytes);
void copy_from_target(void *to, const void *from, size_t bytes);

/* malloc and free, or cudaMalloc and cudaFree. */
void *target_malloc(size_t bytes);
void target_free(void *memory);

#endif
