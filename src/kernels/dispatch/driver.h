/* A surface's driver is the table of functions by which one back end runs its jobs. Each surface
 * has its own, so that a program links only the surfaces that it calls.
 *
 * `reserve` grows the context's workspace for a job, and a call does so for all its jobs before it
 * writes anything. `run` then allocates nothing, and fails only if the device does. A driver with
 * no `reserve` either needs no workspace, or reserves it in `run` before it writes. */
#ifndef FF_KERNELS_DRIVER_H
#define FF_KERNELS_DRIVER_H

#include <fastfields/core/context.h>

#define FF_DECLARE_DRIVERS(surface)                                         \
    FF_BEGIN_C                                                              \
    extern const ff_##surface##_driver ff_cpu_##surface, ff_cuda_##surface; \
    FF_END_C

#endif
