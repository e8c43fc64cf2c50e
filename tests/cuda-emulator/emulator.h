/* The emulator's internal interfaces. */
#ifndef CUDA_HOST_EMULATOR_H
#define CUDA_HOST_EMULATOR_H

#include "cuda_runtime.h"

enum { CUDA_HOST_MAX_THREADS = 1024, CUDA_HOST_WARP = 32 };

/* device.c */

/* Holds the runtime's one lock until the end of the scope. */
#define CUDA_HOST_LOCKED \
    __attribute__((cleanup(cuda_host_unlock), unused)) const int locked = cuda_host_lock()
int cuda_host_lock(void);
void cuda_host_unlock(const int *locked);

/* Returns the error, and keeps it for cudaGetLastError. */
cudaError_t cuda_host_error(cudaError_t error);

__attribute__((noreturn, format(printf, 1, 2))) void cuda_host_fault(const char *format, ...);

/* malloc for the emulator's own use. It aborts when out of memory. */
void *cuda_host_allocate(size_t bytes);

/* memory.c */

/* Fills memory with a pattern that is NaN as a float or a double, and huge as an integer. */
void cuda_host_poison(void *memory, size_t bytes);

/* streams.c */

/* For calls that are illegal during capture: invalidates any capture in progress, and returns the
 * error. */
cudaError_t cuda_host_forbid_capture(void);

/* blocks.c */

typedef struct {
    cuda_host_kernel *kernel;
    dim3 grid, block;
    size_t shared_bytes;
    void *parameter;
} cuda_host_launch;

void cuda_host_run(const cuda_host_launch *launch);

/* fiber.c */

typedef struct cuda_host_fiber cuda_host_fiber;

/* A fiber that starts in `entry`, which must not return, when it is first resumed. */
cuda_host_fiber *cuda_host_fiber_create(void (*entry)(void));

/* Runs a fiber until it suspends itself. */
void cuda_host_fiber_resume(cuda_host_fiber *fiber);
void cuda_host_fiber_suspend(cuda_host_fiber *self);

#endif
