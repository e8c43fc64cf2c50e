/* mutual_information: the public functions. */
#include "kernels/dispatch/mutual_information_dispatch.h"
#include "lib/similarity/check.h"

static ff_status check_options(const ff_similarity_options *options) {
    if (options->bins < FF_MIN_BINS || options->bins > FF_MAX_BINS)
        return FF_FAIL(FF_ERROR_ARGUMENT, "options.bins is %d, expected %d to %d", options->bins,
                       FF_MIN_BINS, FF_MAX_BINS);
    for (int image = 0; image < 2; image++) {
        const double low = options->range[image][0], high = options->range[image][1];
        if (options->has_range[image] && !(isfinite(low) && isfinite(high) && low < high))
            return FF_FAIL(FF_ERROR_ARGUMENT,
                           "options.range[%d] is %g to %g, expected finite and increasing", image,
                           low, high);
    }
    return FF_OK;
}

/* Makes axis 2 as long as it can be. */
static ff_image_pair join_axes(ff_image_pair pair) {
    ff_operand *const operands[] = {&pair.a, &pair.b, &pair.weight, &pair.d_a, &pair.d_b};
    enum { OPERANDS = sizeof operands / sizeof *operands };
    for (int d = 1; d >= 0; d--) {
        for (int i = 0; i < OPERANDS; i++) {
            int64_t *stride = operands[i]->stride;
            if (pair.size[2] == 1) stride[2] = stride[d];
            if (pair.size[d] > 1 && stride[d] != stride[2] * pair.size[2]) return pair;
        }
        pair.size[2] *= pair.size[d];
        pair.size[d] = 1;
    }
    return pair;
}

static ff_status run(ff_context *ctx, const ff_similarity_arguments *arguments) {
    ff_similarity_request r;
    FF_TRY(ff_similarity_check(&r, arguments));
    FF_TRY(check_options(&r.options));
    ff_mi_job job = {.bins = r.options.bins, .is_normalised = r.options.normalised != 0};
    for (int image = 0; image < 2; image++) {
        job.has_range[image] = r.options.has_range[image] != 0;
        for (int end = 0; end < 2; end++) job.range[image][end] = r.options.range[image][end];
    }

    FF_SCOPED(ff_call_end) ff_call call = {0};
    FF_TRY(ff_call_begin(&call, ctx, r.device));
    ff_call_pin_threads(&call);
    FF_SCOPED(ff_batch_release) ff_batch batch = {0};
    if (r.array[FF_PAIR_VALUE].count > 0)
        FF_TRY(ff_batch_open(&batch, &call, r.array, FF_PAIR_ARRAYS, r.options.ndim, INT64_MAX));
    for (int64_t part = 0; part < batch.parts; part++) {
        ff_field fields[FF_PAIR_ARRAYS];
        ff_batch_part(&batch, part, fields);
        job.pair = ff_similarity_pair(&r, fields);
        job.joined = join_axes(job.pair);
        FF_TRY(FF_DRIVER(&call, mutual_information)->run(call.ctx, &job));
    }
    return FF_OK;
}

ff_status ff_mutual_information(ff_context *ctx, const DLTensor *value, const DLTensor *d_a,
                                const DLTensor *d_b, const DLTensor *a, const DLTensor *b,
                                const DLTensor *weight, const ff_similarity_options *options) {
    return run(ctx, &(ff_similarity_arguments){false, value, d_a, d_b, a, b, weight, options});
}

ff_status ff_mutual_information_gauss_newton(ff_context *ctx, const DLTensor *value,
                                             const DLTensor *gradient, const DLTensor *hessian,
                                             const DLTensor *a, const DLTensor *b,
                                             const DLTensor *weight,
                                             const ff_similarity_options *options) {
    return run(ctx,
               &(ff_similarity_arguments){true, value, gradient, hessian, a, b, weight, options});
}
