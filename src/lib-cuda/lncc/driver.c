/* lncc: no CUDA kernels exist yet, so every job is refused. */
#include "kernels/dispatch/lncc_dispatch.h"
#include "lib/core/fail.h"

static ff_status refuse_job(ff_context *ctx, const ff_lncc_job *job) {
    (void)ctx, (void)job;
    return FF_FAIL(FF_ERROR_NO_DEVICE, "lncc has no CUDA kernels");
}

const ff_lncc_driver ff_cuda_lncc = {.run = refuse_job};
