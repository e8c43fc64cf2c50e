#include <fastfields/core/device.h>

#include "call.h"

const ff_backend *ff_backend_of(DLDeviceType kind) {
#if FF_CUDA
    if (kind == kDLCUDA) return ff_cuda_backend();
#endif
    return kind == kDLCPU ? ff_cpu_backend() : NULL;
}

ff_status ff_call_begin(ff_call *call, ff_context *ctx, DLDevice device) {
    FF_TRY(ff_device_resolve(&device, "device"));
    const ff_backend *backend = ff_backend_of(device.device_type);
    if (!backend)
        return FF_FAIL(FF_ERROR_NO_DEVICE,
                       "this library has no CUDA back end: make CUDA=1 adds it");
    FF_TRY(backend->enter(device.device_id, &call->previous_device));
    call->backend = backend;
    call->ctx = ctx ? ctx : &call->defaults;
    return FF_OK;
}

void ff_call_pin_threads(ff_call *call) {
    if (call->ctx->threads) return;
    call->ctx->threads = ff_context_get_threads(call->ctx);
    call->has_pinned_threads = true;
}

void ff_call_end(ff_call *call) {
    if (!call->backend) return;
    if (call->has_pinned_threads) call->ctx->threads = 0;
    ff_context_release_workspace(&call->defaults);
    if (call->backend->leave) call->backend->leave(call->previous_device);
}

ff_status ff_device_check(DLDevice device) {
    FF_SCOPED(ff_call_end) ff_call call = {0};
    return ff_call_begin(&call, NULL, device);
}
