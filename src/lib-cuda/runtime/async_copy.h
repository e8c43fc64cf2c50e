/* Copies from global to shared memory that use no registers, so that a thread can have any number
 * in flight. Before sm_80 they are ordinary copies. */
#ifndef FF_CUDA_RUNTIME_ASYNC_COPY_H
#define FF_CUDA_RUNTIME_ASYNC_COPY_H

#include "kernel.h"

FF_DEVICE void ff_copy_async(ff_real *shared, const ff_real *global) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(
                     (unsigned)__cvta_generic_to_shared(shared)),
                 "l"(__cvta_generic_to_global(global)), "n"(sizeof(ff_real))
                 : "memory");
#else
    *shared = *global;
#endif
}

/* Waits for this thread's copies. Other threads also need a barrier after it. */
FF_DEVICE void ff_wait_for_copies(void) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

#endif
