/* CUDA's device-side built-ins, for kernels that are compiled as C. */
#ifndef CUDA_HOST_RUNTIME_H
#define CUDA_HOST_RUNTIME_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include "cuda_runtime_api.h"

typedef struct cuda_host_kernel {
    void (*body)(const void *parameter);
    const char *name, *file;
    size_t parameter_bytes;
    unsigned max_threads;
    bool launched;
    struct cuda_host_kernel *next;
} cuda_host_kernel;

void cuda_host_register(cuda_host_kernel *kernel);

/* Defines and registers a kernel, as FF_KERNEL describes. */
#define CUDA_HOST_KERNEL(name, threads, type, call) CUDA_HOST_DEFINE(name, threads, type, call)
#define CUDA_HOST_DEFINE(function, threads, type, call)                                \
    _Static_assert(sizeof(type) <= 4096, "a kernel's parameters are limited to 4 KB"); \
    static void function(const void *parameter) {                                      \
        const type *args = parameter;                                                  \
        call;                                                                          \
    }                                                                                  \
    __attribute__((constructor)) static void register_##function(void) {               \
        static cuda_host_kernel kernel = {function, #function, __FILE__, sizeof(type), \
                                          threads,  false,     NULL};                  \
        cuda_host_register(&kernel);                                                   \
    }

/* A thread never sees these change, and the sanitizers do not check reads of constants. */
#ifndef CUDA_HOST_READ_ONLY
#define CUDA_HOST_READ_ONLY const
#endif
extern CUDA_HOST_READ_ONLY dim3 threadIdx, blockIdx, blockDim, gridDim;

/* The block's dynamic shared memory: exactly as large as the launch asked, and full of NaN. */
void *cuda_host_shared_memory(void);

/* UBSan checks that accesses have the alignment that a GPU needs. */
typedef struct __attribute__((aligned(8))) {
    float x, y;
} float2;

typedef struct __attribute__((aligned(16))) {
    float x, y, z, w;
} float4;

/* `location` is a file and line, which identifies a barrier or a warp operation. */
#define CUDA_HOST_TEXT(line) #line
#define CUDA_HOST_LOCATION(line) __FILE__ ":" CUDA_HOST_TEXT(line)

/* Returns whether any thread has voted true. */
bool cuda_host_barrier(const char *location, bool vote);
#define __syncthreads_or(vote) cuda_host_barrier(CUDA_HOST_LOCATION(__LINE__), vote)
#define __syncthreads() (void)__syncthreads_or(false)

/* These wait for every lane of the mask, and only the first orders their accesses to memory. A lane
 * past the warp's end means the caller's own. */
void cuda_host_syncwarp(const char *location, unsigned mask);
double cuda_host_shuffle(const char *location, unsigned mask, double value, unsigned lane);
unsigned cuda_host_ballot(const char *location, unsigned mask, bool vote);
unsigned cuda_host_lane(void);

/* CUDA may run any lane on its own. */
#define __activemask() (1U << cuda_host_lane())

/* The mask is optional. */
#define CUDA_HOST_SECOND(first, second, ...) second
#define __syncwarp(...) \
    cuda_host_syncwarp(CUDA_HOST_LOCATION(__LINE__), CUDA_HOST_SECOND(0, ##__VA_ARGS__, ~0U, 0))

/* For types that a double holds exactly. */
#define __shfl_sync(mask, value, lane) \
    ((__typeof__(value))cuda_host_shuffle(CUDA_HOST_LOCATION(__LINE__), mask, value, lane))
#define __shfl_down_sync(mask, value, by) __shfl_sync(mask, value, cuda_host_lane() + (by))
#define __shfl_xor_sync(mask, value, bits) __shfl_sync(mask, value, cuda_host_lane() ^ (bits))
#define __ballot_sync(mask, vote) cuda_host_ballot(CUDA_HOST_LOCATION(__LINE__), mask, vote)
#define __any_sync(mask, vote) (__ballot_sync(mask, vote) != 0)
#define __all_sync(mask, vote) (__ballot_sync(mask, !(vote)) == 0)

/* Keeps the product in a variable from being fused into a later sum. */
#define CUDA_HOST_HIDE(variable) __asm__("" : "+r"(variable))

static inline float __fmul_rn(float a, float b) {
    a *= b;
    CUDA_HOST_HIDE(a);
    return a;
}

static inline double __dmul_rn(double a, double b) {
    a *= b;
    CUDA_HOST_HIDE(a);
    return a;
}

/* Threads are switched only where they wait, so a load and a store make an atomic update. Overflow
 * is a fault. */
#define CUDA_HOST_ATOMIC(address, value, result)                     \
    ({                                                               \
        __typeof__(*(address)) *const updated_word = (address);      \
        __typeof__(*updated_word) old, new_value, operand = (value); \
        CUDA_HOST_HIDE(operand);                                     \
        __atomic_load(updated_word, &old, __ATOMIC_RELAXED);         \
        new_value = (result);                                        \
        __atomic_store(updated_word, &new_value, __ATOMIC_RELAXED);  \
        old;                                                         \
    })
float cuda_host_atomic_sum(const void *address, float a, float b);
#define CUDA_HOST_SUM(word, a, b)                                             \
    __builtin_choose_expr(__builtin_types_compatible_p(__typeof__(a), float), \
                          cuda_host_atomic_sum(word, a, b), (a) + (b))
#define atomicAdd(address, value) \
    CUDA_HOST_ATOMIC(address, value, CUDA_HOST_SUM(updated_word, old, operand))
#define atomicOr(address, value) CUDA_HOST_ATOMIC(address, value, old | operand)
#define atomicCAS(address, from, value) \
    CUDA_HOST_ATOMIC(address, value, old == (from) ? operand : old)
#define atomicMin(address, value) CUDA_HOST_ATOMIC(address, value, old < operand ? old : operand)
#define atomicMax(address, value) CUDA_HOST_ATOMIC(address, value, old > operand ? old : operand)

static inline int min(int a, int b) {
    return a < b ? a : b;
}

static inline int max(int a, int b) {
    return a > b ? a : b;
}

#define __float2int_rd(value) ((int)floorf(value))
#define __double2int_rd(value) ((int)floor(value))

#define CUDA_HOST_CAST(From, To, value) \
    ((union {                           \
         From from;                     \
         To to;                         \
     }){value}                          \
         .to)
#define __float_as_int(value) CUDA_HOST_CAST(float, int, value)
#define __int_as_float(value) CUDA_HOST_CAST(int, float, value)
#define __double_as_longlong(value) CUDA_HOST_CAST(double, long long, value)

#endif
