/* The scope of one public call: its context, and its back end with the device current. */
#ifndef FF_LIB_CORE_CALL_H
#define FF_LIB_CORE_CALL_H

#include "backend.h"
#include "checks.h"
#include "ff_config.h"

typedef struct {
    ff_context *ctx;
    const ff_backend *backend;
    int previous_device;
    bool has_pinned_threads;
    ff_context defaults;
} ff_call;

/* For a call declared as `FF_SCOPED(ff_call_end) ff_call call = {0}`. ctx may be NULL. */
ff_status ff_call_begin(ff_call *call, ff_context *ctx, DLDevice device);
void ff_call_end(ff_call *call);

/* Keeps the thread count as it is until the call ends. Workspace is reserved for that count, and a
 * caller's callback could otherwise change it through OpenMP. */
void ff_call_pin_threads(ff_call *call);

/* The driver of a surface on the call's back end, such as FF_DRIVER(call, resize)->run(...). */
#if FF_CUDA
#define FF_DRIVER(call, surface) \
    ((call)->backend == ff_cpu_backend() ? &ff_cpu_##surface : &ff_cuda_##surface)
#else
#define FF_DRIVER(call, surface) ((void)(call), &ff_cpu_##surface)
#endif

/* Refuses a call that will wait for the device, if a graph is being captured. */
static inline ff_status ff_call_will_wait(const ff_call *call, const char *name) {
    return call->backend->will_wait ? call->backend->will_wait(call->ctx, name) : FF_OK;
}

#endif
