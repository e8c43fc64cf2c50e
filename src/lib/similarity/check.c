#include "check.h"

#include "lib/core/options.h"

static ff_status check_channels(const ff_array *array, int64_t channels) {
    if (ff_size(array, 1) == channels) return FF_OK;
    return FF_FAIL(FF_ERROR_SHAPE, "%s: shape is %s, expected a last axis of %" PRId64, array->name,
                   ff_shape_of(array).text, channels);
}

static int64_t expected_channels(const ff_similarity_request *r, int which) {
    const int ndim = r->options.ndim;
    if (r->is_gauss_newton && which == FF_PAIR_FIRST) return ndim;
    if (r->is_gauss_newton && which == FF_PAIR_SECOND) return ndim * (ndim + 1) / 2;
    if (which == FF_PAIR_WEIGHT && ff_size(&r->array[which], 1) == 1) return 1;
    return ff_max(ff_size(&r->array[FF_PAIR_A], 1), 1);
}

static ff_status check_image(const ff_similarity_request *r, int which) {
    const int ndim = r->options.ndim;
    const ff_array *image = &r->array[which], *a = &r->array[FF_PAIR_A];
    const ff_array *value = &r->array[FF_PAIR_VALUE];
    if (!image->tensor) return FF_OK;
    FF_TRY(ff_check_spatial(image, ndim));
    FF_TRY(ff_check_same_grid(image, a, ndim));
    FF_TRY(check_channels(image, expected_channels(r, which)));
    FF_TRY(ff_check_same_type(image, a));
    if (image->is_output) return ff_check_leading_shape(image, ndim + 1, value, 0);
    for (int back = 1; back < image->rank - ndim; back++) {
        const int64_t size = ff_size(image, back + ndim + 1);
        if (size != 1 && size != ff_size(value, back))
            return FF_FAIL(FF_ERROR_SHAPE,
                           "%s: shape is %s, whose batch axes do not broadcast to value, %s",
                           image->name, ff_shape_of(image).text, ff_shape_of(value).text);
    }
    return FF_OK;
}

static ff_status pad_value(ff_similarity_request *r) {
    ff_array *value = &r->array[FF_PAIR_VALUE];
    const int rank = value->rank + r->options.ndim + 1;
    if (rank > FF_MAX_RANK)
        return FF_FAIL(FF_ERROR_SHAPE, "value has %d axes, expected at most %d", value->rank,
                       FF_MAX_RANK - r->options.ndim - 1);
    for (int d = 0; d < rank; d++) {
        r->value_shape[d] = d < value->rank ? ff_size(value, value->rank - d) : 1;
        r->value_strides[d] = d < value->rank ? ff_stride(value, value->rank - d) : 0;
    }
    r->value = *value->tensor;
    r->value.ndim = rank;
    r->value.shape = r->value_shape;
    r->value.strides = r->value_strides;
    return ff_array_from(value, &r->value, value->name, value->is_output ? FF_OUTPUT : FF_INPUT);
}

ff_status ff_similarity_check(ff_similarity_request *r, const ff_similarity_arguments *arguments) {
    const bool is_system = r->is_gauss_newton = arguments->is_gauss_newton;
    const int derivative = is_system ? FF_OUTPUT : FF_OUTPUT | FF_OPTIONAL;
    const ff_similarity_options *options = arguments->options;
    ff_array *array = r->array;
    FF_TRY(ff_array_from(&array[FF_PAIR_VALUE], arguments->value,
                         arguments->is_backward ? "d_value" : "value",
                         arguments->is_backward ? FF_INPUT : FF_OUTPUT));
    FF_TRY(ff_array_from(&array[FF_PAIR_FIRST], arguments->first, is_system ? "gradient" : "d_a",
                         derivative));
    FF_TRY(ff_array_from(&array[FF_PAIR_SECOND], arguments->second, is_system ? "hessian" : "d_b",
                         derivative));
    FF_TRY(ff_array_from(&array[FF_PAIR_A], arguments->a, "a", FF_INPUT));
    FF_TRY(ff_array_from(&array[FF_PAIR_B], arguments->b, "b", FF_INPUT));
    FF_TRY(ff_array_from(&array[FF_PAIR_WEIGHT], arguments->weight, "weight", FF_OPTIONAL));
    FF_TRY(FF_COPY_OPTIONS(&r->options, options, range));
    FF_TRY(ff_check_ndim("options.ndim", r->options.ndim));

    for (int input = FF_PAIR_A; input <= FF_PAIR_WEIGHT; input++) FF_TRY(check_image(r, input));
    FF_TRY(check_image(r, FF_PAIR_FIRST));
    FF_TRY(check_image(r, FF_PAIR_SECOND));
    FF_TRY(ff_check_same_type(&array[FF_PAIR_VALUE], &array[FF_PAIR_A]));
    FF_TRY(ff_check_placement(array, FF_PAIR_ARRAYS, &r->device));
    return pad_value(r);
}

ff_status ff_similarity_begin(ff_call *call, ff_batch *batch, ff_context *ctx,
                              const ff_similarity_request *r) {
    FF_TRY(ff_call_begin(call, ctx, r->device));
    ff_call_pin_threads(call);
    if (r->array[FF_PAIR_VALUE].count == 0) return FF_OK;
    return ff_batch_open(batch, call, r->array, FF_PAIR_ARRAYS, r->options.ndim, INT64_MAX);
}

ff_image_pair ff_similarity_pair(const ff_similarity_request *r, const ff_field *fields) {
    const ff_field *b = &fields[FF_PAIR_B];
    ff_image_pair pair = {.ndim = b->ndim,
                          .real_bits = b->bits,
                          .fits_32_bits = true,
                          .items = b->shape[0],
                          .channels = ff_field_channels(b)};
    int sorted[FF_MAX_DIM];
    ff_field_order(b, sorted);
    for (int d = 0; d < 3; d++) {
        pair.spatial[d] = d < 3 - pair.ndim ? -1 : sorted[d - (3 - pair.ndim)];
        pair.size[d] = pair.spatial[d] < 0 ? 1 : b->shape[1 + pair.spatial[d]];
    }
    ff_operand *const operands[FF_PAIR_ARRAYS] = {&pair.value,
                                                  r->is_gauss_newton ? &pair.gradient : &pair.d_a,
                                                  r->is_gauss_newton ? &pair.hessian : &pair.d_b,
                                                  &pair.a,
                                                  &pair.b,
                                                  &pair.weight};
    for (int i = 0; i < FF_PAIR_ARRAYS; i++) {
        if (!r->array[i].tensor) continue;
        *operands[i] = ff_field_operand(&fields[i], pair.spatial);
        pair.fits_32_bits &= r->array[i].fits_32_bits;
    }
    return pair;
}

ff_image_pair ff_joined_pair(ff_image_pair pair) {
    enum { OPERANDS = 5 };
    ff_operand *const operands[OPERANDS] = {&pair.a, &pair.b, &pair.weight, &pair.d_a, &pair.d_b};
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
