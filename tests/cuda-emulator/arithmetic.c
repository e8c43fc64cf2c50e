/* Floating-point operations whose rounding differs from C's. */
#include <float.h>

#include "emulator.h"

static float flush_subnormal(float x) {
    return fabsf(x) < FLT_MIN ? copysignf(0, x) : x;
}

/* PTX's atom.add.f32 flushes its operands and its result, in global memory only. */
float cuda_host_atomic_sum(const void *address, float a, float b) {
    const uintptr_t offset = (uintptr_t)address - (uintptr_t)cuda_host_running.shared_memory;
    if (offset < cuda_host_running.launch->shared_bytes) return a + b;
    return flush_subnormal(flush_subnormal(a) + flush_subnormal(b));
}
