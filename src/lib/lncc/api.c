/* lncc: the public functions. */
#include "kernels/dispatch/lncc_dispatch.h"
#include "lib/core/options.h"
#include "lib/similarity/check.h"

/* Below this, an axis leaves most of a vector or a warp idle. */
enum { SHORT_AXIS = 12 };

static ff_status check_options(const ff_similarity_options *options) {
    int64_t voxels = 1;
    for (int d = 0; d < options->ndim; d++) {
        const int window = options->window[d];
        if (window < 1 || window > FF_MAX_WINDOW || window % 2 == 0)
            return FF_FAIL(FF_ERROR_ARGUMENT,
                           "options.window[%d] is %d, expected an odd number from 1 to %d", d,
                           window, FF_MAX_WINDOW);
        FF_TRY(ff_check_spline("options", d, 0, options->bound[d]));
        voxels *= window;
    }
    if (voxels > FF_MAX_BOX_VOXELS)
        return FF_FAIL(FF_ERROR_ARGUMENT,
                       "options.window makes a box of %" PRId64 " voxels, expected at most %d",
                       voxels, FF_MAX_BOX_VOXELS);
    return options->eps_is_absolute ? ff_check_tolerance("options.eps", options->eps) : FF_OK;
}

static void swap_with_last_axis(ff_image_pair *pair, int d) {
    ff_operand *const operands[] = {&pair->a,   &pair->b,        &pair->weight,  &pair->d_a,
                                    &pair->d_b, &pair->gradient, &pair->hessian, NULL};
    for (int i = 0; operands[i]; i++) FF_SWAP(operands[i]->stride[d], operands[i]->stride[2]);
    FF_SWAP(pair->size[d], pair->size[2]);
    FF_SWAP(pair->spatial[d], pair->spatial[2]);
}

static ff_lncc_job job_of(const ff_similarity_request *r, const ff_field *fields) {
    const ff_similarity_options *options = &r->options;
    ff_lncc_job job = {.pair = ff_similarity_pair(r, fields),
                       .has_floors = !options->eps_is_absolute,
                       .eps = options->eps_is_absolute ? options->eps : 0};
    job.joined = ff_joined_pair(job.pair);
    const int64_t *size = job.pair.size;
    for (int d = 1; d >= 0; d--)
        if (size[2] < SHORT_AXIS && size[d] > 2 * size[2]) swap_with_last_axis(&job.pair, d);
    if (job.joined.size[2] < size[2]) job.joined = job.pair;
    for (int d = 0; d < 3; d++) {
        const int axis = job.pair.spatial[d];
        job.radius[d] = axis < 0 ? 0 : options->window[axis] / 2;
        job.bound[d] = axis < 0 ? FF_BOUND_ZERO : options->bound[axis];
    }
    return job;
}

static ff_status run(ff_context *ctx, const ff_similarity_arguments *arguments) {
    ff_similarity_request r = {0};
    FF_TRY(ff_similarity_check(&r, arguments));
    FF_TRY(check_options(&r.options));

    FF_SCOPED(ff_call_end) ff_call call = {0};
    FF_SCOPED(ff_batch_release) ff_batch batch = {0};
    FF_TRY(ff_similarity_begin(&call, &batch, ctx, &r));
    for (int64_t part = 0; part < batch.parts; part++) {
        ff_field fields[FF_PAIR_ARRAYS];
        ff_batch_part(&batch, part, fields);
        const ff_lncc_job job = job_of(&r, fields);
        FF_TRY(FF_DRIVER(&call, lncc)->run(call.ctx, &job));
    }
    return FF_OK;
}

ff_status ff_lncc(ff_context *ctx, const DLTensor *value, const DLTensor *d_a, const DLTensor *d_b,
                  const DLTensor *a, const DLTensor *b, const DLTensor *weight,
                  const ff_similarity_options *options) {
    return run(ctx,
               &(ff_similarity_arguments){false, value, d_a, d_b, a, b, weight, options, false});
}

ff_status ff_lncc_gauss_newton(ff_context *ctx, const DLTensor *value, const DLTensor *gradient,
                               const DLTensor *hessian, const DLTensor *a, const DLTensor *b,
                               const DLTensor *weight, const ff_similarity_options *options) {
    return run(ctx, &(ff_similarity_arguments){true, value, gradient, hessian, a, b, weight,
                                               options, false});
}
