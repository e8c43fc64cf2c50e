/* Displacement field operations on CUDA: one kernel launch for each job, but for a scatter. */
#include "lib-cuda/pushpull/passes.h"
#include "lib-cuda/runtime/backend.h"
#include "lib-cuda/runtime/workspace.h"
#include "plan.h"

static const ff_kernel *const tables[] = {FF_DEFORM_VARIANTS(FF_LIST_TABLE, ff_deform_leaves)};

static ff_line_field line_field(const ff_deform_args *args, const ff_operand *operand) {
    const int moved = args->tiling.moved;
    ff_line_field field = {.step = args->step[moved] * operand->stride[moved]};
    for (int c = 0; c < 3 && operand->data; c++)
        field.component[c] = (char *)operand->data + args->job.axis[c].component *
                                                         operand->channel_stride *
                                                         (args->job.real_bits / 8);
    return field;
}

/* Whether each row is contiguous, with the components in the order of the axes, and starts at an
 * aligned pair of floats. */
static bool has_aligned_rows(const ff_deform_job *job, const ff_operand *field) {
    return job->ndim == 3 && job->axis[0].component == 0 && job->axis[1].component == 1 &&
           field->channel_stride == 1 && field->stride[2] == 3 &&
           (uintptr_t)field->data % (2 * sizeof(float)) == 0 &&
           (field->item_stride | field->stride[0] | field->stride[1]) % 2 == 0;
}

static ff_deform_args plan(const ff_deform_job *job) {
    const int64_t size[3] = {job->axis[0].size, job->axis[1].size, job->axis[2].size};
    /* An inversion's work varies between tiles, and smaller ones even it out. */
    const int steps = job->operation == FF_DEFORM_INVERT ? 4 : 16;
    ff_deform_args args = {.job = *job,
                           .tiling = ff_tiling_make(size, 5, steps),
                           .loads_pairs = has_aligned_rows(job, &job->u),
                           .stores_pairs = has_aligned_rows(job, &job->out),
                           .float_scale = (float)job->scale};
    args.step[args.tiling.moved] = ff_tile_step(&args.tiling);
    args.out = line_field(&args, &job->out);
    args.v = line_field(&args, &job->v);
    args.d_out = line_field(&args, &job->d_out);
    memcpy(args.u, line_field(&args, &job->u).component, sizeof args.u);
    return args;
}

static ff_status launch(const ff_context *ctx, int slot, const ff_deform_args *args) {
    const ff_deform_job *job = &args->job;
    const ff_kernel kernel = tables[ff_variant_slot(job->real_bits, job->fits_32_bits)][1 + slot];
    return ff_cuda_launch(ctx, kernel, (ff_grid){args->tiling.total, job->items, 0}, args);
}

static ff_deform_args plan_scatter(const ff_deform_job *job, ff_scatter_pass pass) {
    ff_deform_args args = plan(job);
    const int64_t row = job->axis[2].size, plane = row * job->axis[1].size,
                  voxels = plane * job->axis[0].size;
    args.sum_layout = (ff_operand){.item_stride = job->ndim * voxels, .stride = {plane, row, 1}};
    for (int c = 0; c < job->ndim; c++)
        args.sums[3 - job->ndim + c] = (double *)job->sums + c * voxels;
    args.pass = pass;
    return args;
}

static ff_status flush(const ff_context *ctx, const ff_deform_job *job, ff_scatter_pass pass,
                       bool is_last) {
    ff_deform_job to_d_u = *job;
    to_d_u.out = job->d_u;
    ff_deform_args args = plan_scatter(&to_d_u, pass);
    args.is_last_pass = is_last;
    args.adds = pass.digit > 0 || ff_deform_adds_gradients(job);
    return launch(ctx, FF_DEFORM_FLUSH, &args);
}

/* A reproducible sum takes more passes, and only the first finds d_v. */
static ff_status scatter(const ff_context *ctx, const ff_deform_job *job) {
    const int64_t voxels = job->axis[0].size * job->axis[1].size * job->axis[2].size;
    const ff_pass_kind kind = ctx->deterministic ? FF_PASS_EXPONENT : FF_PASS_ACCUMULATOR;
    ff_deform_args args =
        plan_scatter(job, (ff_scatter_pass){kind, 0, ff_digit_bits(voxels << job->ndim)});
    FF_TRY(launch(ctx, ff_deform_slot(job), &args));
    if (!ctx->deterministic) return flush(ctx, job, args.pass, true);
    const int digits = ff_digit_count(args.pass.digit_bits, job->real_bits);
    args.job.out.data = NULL;
    for (args.pass.kind = FF_PASS_DIGIT; args.pass.digit < digits; args.pass.digit++) {
        FF_TRY(launch(ctx, ff_deform_slot(job), &args));
        FF_TRY(flush(ctx, job, args.pass, args.pass.digit + 1 == digits));
    }
    return FF_OK;
}

static ff_status run_job(ff_context *ctx, const ff_deform_job *job, ff_invert_report *report) {
    if (job->d_u.data) return scatter(ctx, job);
    ff_deform_args args = plan(job);
    ff_invert_report part;
    if (report) {
        FF_TRY(ff_cuda_reserve(ctx, sizeof part));
        args.report = ff_cuda_workspace_memory(ctx);
        FF_TRY(ff_cuda_clear(ctx, &(ff_clear_job){.data = (void *)args.report,
                                                  .element_bytes = 8,
                                                  .size = {1, 1, sizeof part / 8},
                                                  .stride = {0, 0, 1}}));
    }
    FF_TRY(launch(ctx, ff_deform_slot(job), &args));
    if (!report) return FF_OK;
    FF_TRY(ff_cuda_fetch(ctx, &part, args.report, sizeof part));
    ff_merge_reports(report, &part);
    return FF_OK;
}

const ff_deform_driver ff_cuda_deform = {.run = run_job};
