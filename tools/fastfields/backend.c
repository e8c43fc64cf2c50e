#include "backend.h"

#include "jobs.h"
#include "report.h"

struct backend backend_open(DLDeviceType kind, int threads) {
    struct backend backend = {NULL, {kind, 0}};
    if (ff_device_check(backend.device) != FF_OK)
        fail(kind == kDLCUDA ? "--device cuda" : NULL, "%s", ff_last_error());
    require(ff_context_create(&backend.ctx));
    require(ff_context_set_threads(backend.ctx, threads));
    jobs_set_threads(ff_context_get_threads(backend.ctx));
    return backend;
}

void backend_close(struct backend *backend) {
    ff_context_destroy(backend->ctx);
}
