/* The functions that gcc's -fsanitize=thread calls for each load and store of the .cu files. They
 * replace ThreadSanitizer's runtime, which knows nothing of blocks and warps. */
#include "emulator.h"

static inline bool is_on_fiber_stack(const volatile void *address) {
    return (uintptr_t)address - cuda_host_stack < CUDA_HOST_STACK_BYTES;
}

static inline void watch(const volatile void *address, size_t bytes, cuda_host_access_kind kind) {
    if (is_on_fiber_stack(address)) return;
    if (kind == CUDA_HOST_READ &&
        (uintptr_t)address - cuda_host_running.parameter < cuda_host_running.parameter_bytes)
        return;
    /* The .cu files have host code too, which another host thread may run during a launch. */
    if (is_on_fiber_stack(__builtin_frame_address(0)))
        cuda_host_check_access((uintptr_t)address, bytes, kind);
}

#define HOOK(type, name, ...)        \
    type __tsan_##name(__VA_ARGS__); \
    type __tsan_##name(__VA_ARGS__)

#define ACCESS_HOOK(name, bytes, kind)       \
    HOOK(void, name##bytes, void *address) { \
        watch(address, bytes, kind);         \
    }

/* A volatile write is checked as a plain one, or `*volatile_sum += x` would pass. */
#define ACCESS_HOOKS(bytes)                                    \
    ACCESS_HOOK(read, bytes, CUDA_HOST_READ)                   \
    ACCESS_HOOK(write, bytes, CUDA_HOST_WRITE)                 \
    ACCESS_HOOK(volatile_read, bytes, CUDA_HOST_VOLATILE_READ) \
    ACCESS_HOOK(volatile_write, bytes, CUDA_HOST_WRITE)

/* CUDA_HOST_ATOMIC is one of these loads, and then one of these stores. */
#define ATOMIC_HOOKS(bits, type)                                                      \
    HOOK(type, atomic##bits##_load, const volatile void *address, int order) {        \
        (void)order;                                                                  \
        watch(address, sizeof(type), CUDA_HOST_ATOMIC_UPDATE);                        \
        return *(const volatile type *)address;                                       \
    }                                                                                 \
    HOOK(void, atomic##bits##_store, volatile void *address, type value, int order) { \
        (void)order;                                                                  \
        *(volatile type *)address = value;                                            \
    }

ACCESS_HOOKS(1)
ACCESS_HOOKS(2)
ACCESS_HOOKS(4)
ACCESS_HOOKS(8)
ACCESS_HOOKS(16)
ATOMIC_HOOKS(32, uint32_t)
ATOMIC_HOOKS(64, uint64_t)

HOOK(void, read_range, void *address, size_t bytes) {
    watch(address, bytes, CUDA_HOST_READ);
}

HOOK(void, write_range, void *address, size_t bytes) {
    watch(address, bytes, CUDA_HOST_WRITE);
}

HOOK(void, init, void) {}
