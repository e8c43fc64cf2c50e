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

static ff_status check_table(ff_array *table, const DLTensor *tensor, bool is_backward,
                             const ff_similarity_request *r) {
    const ff_array *a = &r->array[FF_PAIR_A];
    const int size = FF_MI_TABLE_SIZE(r->options.bins);
    FF_TRY(ff_array_from(table, tensor, "table", is_backward ? FF_INPUT : FF_OUTPUT));
    FF_TRY(ff_check_same_type(table, a));
    if (table->rank < 2 || ff_size(table, 1) != size || ff_size(table, 2) != ff_size(a, 1))
        return FF_FAIL(FF_ERROR_SHAPE, "table: shape is %s, expected (*batch, %" PRId64 ", %d)",
                       ff_shape_of(table).text, ff_size(a, 1), size);
    FF_TRY(ff_check_leading_shape(table, 2, &r->array[FF_PAIR_VALUE], r->options.ndim + 1));
    int64_t dense = 1;
    for (int back = 1; back <= table->rank && table->count > 0; dense *= ff_size(table, back++))
        if (ff_size(table, back) > 1 && ff_stride(table, back) != dense)
            return FF_FAIL(FF_ERROR_ARGUMENT, "table: its strides are not those of C order");
    DLDevice device;
    for (int i = 0; i < FF_PAIR_ARRAYS; i++)
        FF_TRY(ff_check_placement((ff_array[]){r->array[i], *table}, 2, &device));
    return FF_OK;
}

static ff_status run(ff_context *ctx, const ff_similarity_arguments *arguments, bool has_table,
                     const DLTensor *tensor) {
    ff_similarity_request r;
    FF_TRY(ff_similarity_check(&r, arguments));
    FF_TRY(check_options(&r.options));
    ff_array table = {0};
    if (has_table) FF_TRY(check_table(&table, tensor, arguments->is_backward, &r));
    ff_mi_job job = {.is_backward = arguments->is_backward,
                     .bins = r.options.bins,
                     .is_normalised = r.options.normalised != 0};
    for (int image = 0; image < 2; image++) {
        job.has_range[image] = r.options.has_range[image] != 0;
        for (int end = 0; end < 2; end++) job.range[image][end] = r.options.range[image][end];
    }

    FF_SCOPED(ff_call_end) ff_call call = {0};
    FF_SCOPED(ff_batch_release) ff_batch batch = {0};
    FF_TRY(ff_similarity_begin(&call, &batch, ctx, &r));
    for (int64_t part = 0; part < batch.parts; part++) {
        ff_field fields[FF_PAIR_ARRAYS];
        const int64_t first = ff_batch_part(&batch, part, fields);
        job.pair = ff_similarity_pair(&r, fields);
        if (has_table)
            job.saved =
                table.data + first * job.pair.channels * ff_size(&table, 1) * (table.bits / 8);
        job.joined = ff_joined_pair(job.pair);
        FF_TRY(FF_DRIVER(&call, mutual_information)->run(call.ctx, &job));
    }
    return FF_OK;
}

ff_status ff_mutual_information(ff_context *ctx, const DLTensor *value, const DLTensor *d_a,
                                const DLTensor *d_b, const DLTensor *a, const DLTensor *b,
                                const DLTensor *weight, const ff_similarity_options *options) {
    const ff_similarity_arguments arguments = {false, value,  d_a,     d_b,  a,
                                               b,     weight, options, false};
    return run(ctx, &arguments, false, NULL);
}

ff_status ff_mutual_information_forward(ff_context *ctx, const DLTensor *value,
                                        const DLTensor *table, const DLTensor *a, const DLTensor *b,
                                        const DLTensor *weight,
                                        const ff_similarity_options *options) {
    const ff_similarity_arguments arguments = {false, value,  NULL,    NULL, a,
                                               b,     weight, options, false};
    return run(ctx, &arguments, true, table);
}

ff_status ff_mutual_information_backward(ff_context *ctx, const DLTensor *d_a, const DLTensor *d_b,
                                         const DLTensor *d_value, const DLTensor *table,
                                         const DLTensor *a, const DLTensor *b,
                                         const DLTensor *weight,
                                         const ff_similarity_options *options) {
    const ff_similarity_arguments arguments = {false, d_value, d_a,     d_b, a,
                                               b,     weight,  options, true};
    return run(ctx, &arguments, true, table);
}

ff_status ff_mutual_information_gauss_newton(ff_context *ctx, const DLTensor *value,
                                             const DLTensor *gradient, const DLTensor *hessian,
                                             const DLTensor *a, const DLTensor *b,
                                             const DLTensor *weight,
                                             const ff_similarity_options *options) {
    const ff_similarity_arguments arguments = {true, value,  gradient, hessian, a,
                                               b,    weight, options,  false};
    return run(ctx, &arguments, false, NULL);
}
