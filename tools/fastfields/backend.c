#include "backend.h"

#include "report.h"

struct engine engine_start(DLDeviceType kind, int threads) {
    struct engine engine = {NULL, {kind, 0}};
    if (ff_device_check(engine.device) != FF_OK)
        fail(kind == kDLCUDA ? "--device cuda" : NULL, "%s", ff_last_error());
    require(ff_context_create(&engine.ctx));
    require(ff_context_set_threads(engine.ctx, threads));
    return engine;
}

void engine_stop(struct engine *engine) {
    ff_context_destroy(engine->ctx);
}
