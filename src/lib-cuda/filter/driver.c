/* filter: no CUDA kernels exist yet, so every job is refused. */
#include "kernels/dispatch/filter_dispatch.h"
#include "lib/core/fail.h"

static ff_status refuse_job(ff_context *ctx, const ff_filter_job *job) {
    (void)ctx, (void)job;
    return FF_FAIL(FF_ERROR_NO_DEVICE, "the filters have no CUDA kernels");
}

const ff_filter_driver ff_cuda_filter = {.reserve = refuse_job, .run = refuse_job};
