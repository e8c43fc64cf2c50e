/* Device checks, and the choice of SIMD instruction set. */
#ifndef FF_CORE_DEVICE_H
#define FF_CORE_DEVICE_H

#include "status.h"
#include "tensor.h"

FF_BEGIN_C

/* FF_OK if calls can run on the device. Otherwise ff_last_error() says what is missing. */
FF_API ff_status ff_device_check(DLDevice device);

/* The instruction set of the CPU kernels: "baseline" (SSE2 or NEON), "avx2", "avx512", or "scalar",
 * the reference code without SIMD. It is the best one that the processor supports, unless the
 * environment variable FF_ISA names another. If that one is unavailable, this returns NULL and CPU
 * calls fail. */
FF_API const char *ff_get_isa(void);

/* Chooses the instruction set for the whole process. NULL restores the default. */
FF_API ff_status ff_set_isa(const char *name);

FF_END_C

#endif
