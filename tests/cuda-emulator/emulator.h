/* The emulator's internal interfaces. */
#ifndef CUDA_HOST_EMULATOR_H
#define CUDA_HOST_EMULATOR_H

#include "cuda_runtime.h"

#pragma GCC visibility push(hidden)

enum {
    CUDA_HOST_MAX_THREADS = 1024,
    CUDA_HOST_WARP = 32,
    CUDA_HOST_ALIGNMENT = 256, /* of every allocation, and of shared memory */
    CUDA_HOST_STACK_BYTES = 256 * 1024
};

/* device.c */

/* Holds the runtime's one lock until the end of the scope. */
#define CUDA_HOST_LOCKED \
    __attribute__((cleanup(cuda_host_unlock), unused)) const int locked = cuda_host_lock()
int cuda_host_lock(void);
void cuda_host_unlock(const int *locked);

/* Returns the error, and keeps it for cudaGetLastError. */
cudaError_t cuda_host_error(cudaError_t error);

#define CUDA_HOST_PREFIX "CUDA emulator: "
__attribute__((noreturn, format(printf, 1, 2))) void cuda_host_fault(const char *format, ...);

/* malloc for the emulator's own use. It aborts when out of memory. */
void *cuda_host_allocate(size_t bytes);

/* memory.c */

/* Aligned memory that holds NaN, or NULL. It is released with free. */
void *cuda_host_allocate_uninitialised(size_t bytes);

/* Fills memory with a pattern that is NaN as a float or a double, and huge as an integer. */
void cuda_host_fill_with_nan(void *memory, size_t bytes);

/* Under ASan, device memory is poisoned except between a call with true and one with false. */
void cuda_host_expose_memory(bool exposed);

/* The bytes from an address to the end of its allocation, or 0 if it is not device memory. The
 * allocation is then in use by the named kernel until the host waits for the stream. */
size_t cuda_host_use_memory(uintptr_t address, const char *user, cudaStream_t stream);
void cuda_host_end_uses(cudaStream_t stream);

/* streams.c */

/* For calls that are illegal during capture: invalidates any capture in progress, and returns the
 * error. */
cudaError_t cuda_host_forbid_capture(void);

/* Runs the work of every stream. This does not count as waiting for it. */
void cuda_host_run_pending(void);

/* blocks.c */

typedef struct {
    cuda_host_kernel *kernel;
    dim3 grid, block;
    size_t shared_bytes;
    void *parameter;
    cudaStream_t stream;
} cuda_host_launch;

/* What is running. Blocks and threads are numbered with x fastest. */
extern struct cuda_host_running {
    const cuda_host_launch *launch; /* NULL between launches */
    uintptr_t parameter, parameter_bytes;
    void *shared_memory;
    unsigned block, thread;
} cuda_host_running;

void cuda_host_run(const cuda_host_launch *launch);

/* fiber.c */

typedef struct cuda_host_fiber cuda_host_fiber;

/* The lowest address of the running fiber's stack, or 0 if the host is running. */
extern uintptr_t cuda_host_stack;

/* A fiber that starts in `entry`, which must not return. */
cuda_host_fiber *cuda_host_fiber_create(void (*entry)(void));

/* Suspends the caller, and runs a fiber, or the host if that is NULL. */
void cuda_host_fiber_switch(cuda_host_fiber *fiber);

/* races.c */

typedef enum {
    CUDA_HOST_READ,
    CUDA_HOST_WRITE,
    CUDA_HOST_VOLATILE_READ,
    CUDA_HOST_ATOMIC_UPDATE,
    CUDA_HOST_ACCESS_KINDS
} cuda_host_access_kind;

/* The events that order accesses. */
void cuda_host_order_new_block(void);
void cuda_host_order_block(void);
void cuda_host_order_lanes(unsigned first_thread, unsigned mask);

/* The accesses of one kind to one address, as far as they can still race. */
typedef struct {
    struct cuda_host_access {
        uint32_t time; /* 0 if there has been none */
        uint32_t block : 22, thread : 10;
    } access[2];
} cuda_host_history;

/* Adds an access by the running thread to histories[kind][index], and aborts if it races with one
 * in histories[any kind][index]. A kind with no accesses may be NULL. */
void cuda_host_check_race(cuda_host_history *const *histories, size_t index,
                          cuda_host_access_kind kind, uintptr_t address, bool is_shared);

/* shadow.c */

/* Checks an access by the running thread to anything but its stack and its parameter. */
void cuda_host_check_access(uintptr_t address, size_t bytes, cuda_host_access_kind kind);
void cuda_host_forget_accesses(void);

#pragma GCC visibility pop

#endif
