#include "filter.h"

#include <inttypes.h>

#include "spline.h"
#include "support/estimate.h"

/* Some are symmetric or antisymmetric, and some have zeros. */
static const double *random_weights(int length) {
    double *weights = scratch(length, sizeof *weights);
    const int parity = one_in(2) ? 0 : one_in(2) ? 1 : -1;
    const bool has_zeros = one_in(4);
    for (int t = 0; t < length; t++) weights[t] = has_zeros && one_in(3) ? 0 : random_real(-1, 1);
    for (int t = 0; parity && t < length / 2; t++) weights[length - 1 - t] = parity * weights[t];
    if (parity < 0) weights[length / 2] *= 1 - length % 2;
    return weights;
}

void set_kernel(ff_filter_options *filter, filter_kind kind, int d, int length) {
    filter->length[d] = length;
    filter->origin[d] = one_in(4) ? random_int(-(length / 2), (length - 1) / 2) : 0;
    if (kind == CORRELATE)
        filter->kernel[d] = length == 1 && one_in(2) ? NULL : random_weights(length);
    if (kind != GAUSSIAN) return;
    filter->truncate[d] = random_real(2, 5);
    filter->voxel_size[d] = one_in(2) ? 1 : random_real(0.5, 2);
    filter->sigma[d] = floor(length / 2.0) / filter->truncate[d] * filter->voxel_size[d];
    filter->derivative[d] = length > 1 && one_in(2) ? random_int(1, 4) : 0;
}

ff_filter_options random_filter(filter_kind kind, int ndim, int longest) {
    ff_filter_options filter = ff_filter_options_make(ndim, random_int(0, FF_BOUND_DFT));
    const bool is_mixed = one_in(2);
    filter.transpose = one_in(2);
    for (int d = 0; d < ndim; d++) {
        if (is_mixed) filter.bound[d] = random_int(0, FF_BOUND_DFT);
        set_kernel(&filter, kind, d, one_in(8) ? 1 : random_int(1, longest));
    }
    return filter;
}

/* `size` bounds the terms that a weight is the sum of, and so its rounding error. */
typedef struct {
    int64_t length, centre;
    double *weight, *size;
} kernel;

static kernel kernel_new(int64_t length, int64_t centre) {
    return (kernel){length, centre, scratch(length, sizeof(double)),
                    scratch(length, sizeof(double))};
}

/* Correlating with g(-x) convolves with g. The derivative of q(x) g(x) is (q' - x q / s^2) g. */
static kernel gaussian_kernel(const ff_filter_options *filter, int d) {
    const double s = filter->sigma[d] / filter->voxel_size[d];
    const int64_t radius = (int64_t)(filter->truncate[d] * s + 0.5);
    const int order = filter->derivative[d];
    double q[FF_MAX_DERIVATIVE + 1][FF_MAX_DERIVATIVE + 2] = {{1}}, total = 0;
    for (int k = 1; k <= order; k++)
        for (int p = 0; p <= k; p++)
            q[k][p] = (p + 1) * q[k - 1][p + 1] - (p ? q[k - 1][p - 1] / (s * s) : 0);
    const kernel w = kernel_new(2 * radius + 1, radius);
    for (int64_t x = -radius; x <= radius; x++) total += x ? exp(-0.5 * pow((double)x / s, 2)) : 1;
    for (int64_t t = 0; t < w.length; t++) {
        const double x = (double)(radius - t), exponent = t != radius ? 0.5 * pow(x / s, 2) : 0;
        const double bell = exp(-exponent) / total / pow(filter->voxel_size[d], order);
        for (int p = 0; p <= order; p++) {
            w.weight[t] += q[order][p] * pow(x, p) * bell;
            w.size[t] += fabs(q[order][p] * pow(x, p)) * bell * (2 + order + exponent);
        }
    }
    return w;
}

static kernel kernel_of(filter_kind kind, const ff_filter_options *filter, int d) {
    if (kind == GAUSSIAN) return gaussian_kernel(filter, d);
    const bool is_skipped = kind == CORRELATE && !filter->kernel[d];
    const int64_t length = is_skipped ? 1 : filter->length[d];
    const kernel w = kernel_new(length, is_skipped ? 0 : length / 2 + filter->origin[d]);
    for (int64_t t = 0; t < length; t++)
        w.weight[t] = kind == BOX || is_skipped ? 1 / (double)length : filter->kernel[d][t];
    return w;
}

/* A weight is computed in float64, and rounded once to the precision eps. Folded taps can cancel,
 * and then a NaN or an infinity may or may not spread. */
static void add_weighted(estimate *sum, const estimate *x, const kernel *w, int64_t t, int sign,
                         bool may_cancel, double eps) {
    const double weight = sign * w->weight[t], error = tolerance_of(x, eps);
    const double weight_error = eps * fabs(weight) + 4 * epsilon(64) * w->size[t];
    if (weight == 0 && w->size[t] == 0) return;
    if (x->outcome != FINITE)
        worsen(sum, may_cancel || fabs(weight) <= weight_error ? UNDEFINED : x->outcome);
    add_term(sum, x->value, weight, weight_error);
    sum->error += fabs(weight) * error;
}

static estimate *filter_axis(const shape *s, const estimate *in, filter_kind kind,
                             const ff_filter_options *filter, int d, double eps) {
    const int axis = s->rank - 1 - filter->ndim + d;
    const int64_t n = s->size[axis], inner = product(s, axis + 1, s->rank), count = volume(s);
    const kernel w = kernel_of(kind, filter, d);
    const bool may_cancel = kind != BOX && w.length >= n;
    estimate *out = scratch(count, sizeof *out);
    for (int64_t start = 0; start < count; start += n * inner) {
        for (int64_t i = 0; i < n; i++) {
            for (int64_t t = 0; t < w.length; t++) {
                int64_t j = i + t - w.centre;
                const int sign = j >= 0 && j < n ? 1 : extend(filter->bound[d], n, j, &j);
                const int64_t to = filter->transpose ? j : i, from = filter->transpose ? i : j;
                for (int64_t k = start; sign && k < start + inner; k++)
                    add_weighted(&out[k + to * inner], &in[k + from * inner], &w, t, sign,
                                 may_cancel, eps);
            }
        }
    }
    return out;
}

void expect_filtered(filter_kind kind, array *out, array *field, const ff_filter_options *filter) {
    const subject s = filter_subject(kind, out, field, filter);
    EXPECT_OK(s.call(target.ctx, &s));
    expect_untouched(field);
    estimate *expected = scratch(field->count, sizeof *expected);
    for (int64_t i = 0; i < field->count; i++) {
        if (isfinite(field->value[i])) expected[i].value = field->value[i];
        if (!isfinite(field->value[i])) expected[i].outcome = NOT_FINITE;
    }
    for (int d = 0; d < filter->ndim; d++)
        expected = filter_axis(&field->shape, expected, kind, filter, d, epsilon(field->bits));
    expect_estimates(out, "out", expected, epsilon(field->bits));
}

#define DEFINE_CALL(name)                                                                  \
    static ff_status call_##name(ff_context *ctx, const subject *s) {                      \
        return ff_##name(ctx, tensor_of(s->array[1]), tensor_of(s->array[0]), s->options); \
    }
DEFINE_CALL(correlate)
DEFINE_CALL(gaussian)
DEFINE_CALL(box)

subject filter_subject(filter_kind kind, array *out, array *field, const ff_filter_options *f) {
    const int64_t *size = field->shape.size;
    note("filter %d in %d-D, transpose %d, types %#x to %#x, rank %d (%" PRId64 ", %" PRId64
         ", %" PRId64 ", %" PRId64 "), lengths %" PRId64 " %" PRId64 " %" PRId64
         ", bounds %d %d %d",
         kind, f->ndim, f->transpose, field->bits, out->bits, field->shape.rank, size[0], size[1],
         size[2], size[3], f->length[0], f->length[1], f->length[2], f->bound[0], f->bound[1],
         f->bound[2]);
    return (subject){kind == CORRELATE  ? call_correlate
                     : kind == GAUSSIAN ? call_gaussian
                                        : call_box,
                     f,
                     {field, out},
                     {"field", "out"},
                     1};
}
