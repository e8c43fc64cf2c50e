/* Displacement field operations on CUDA: one kernel launch for each job. */
#include "lib-cuda/runtime/backend.h"
#include "lib-cuda/runtime/workspace.h"
#include "plan.h"

static const ff_kernel *const tables[] = {FF_DEFORM_VARIANTS(FF_LIST_TABLE, ff_deform_leaves)};

static ff_status run_job(ff_context *ctx, const ff_deform_job *job, ff_invert_report *report) {
    const int64_t size[3] = {job->axis[0].size, job->axis[1].size, job->axis[2].size};
    ff_deform_args args = {*job, ff_tiling_make(size, 5, 4), NULL};
    ff_invert_report part;
    if (report) {
        FF_TRY(ff_cuda_reserve(ctx, sizeof part));
        args.report = ff_cuda_workspace_memory(ctx);
        FF_TRY(ff_cuda_clear(ctx, &(ff_clear_job){.data = (void *)args.report,
                                                  .element_bytes = 8,
                                                  .size = {1, 1, sizeof part / 8},
                                                  .stride = {0, 0, 1}}));
    }
    const ff_kernel kernel =
        tables[ff_variant_slot(job->real_bits, job->fits_32_bits)][ff_deform_slot(job)];
    FF_TRY(ff_cuda_launch(ctx, kernel, (ff_grid){args.tiling.total, job->items, 0}, &args));
    if (!report) return FF_OK;
    FF_TRY(ff_cuda_fetch(ctx, &part, args.report, sizeof part));
    ff_merge_reports(report, &part);
    return FF_OK;
}

const ff_deform_driver ff_cuda_deform = {.run = run_job};
