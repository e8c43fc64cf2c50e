#include "splinc.h"

#include <inttypes.h>

#include "spline.h"

/* Multiplies each line along one axis by the sampling matrix, or by its transpose. */
static double *sample_axis(const shape *s, const double *in, const ff_prefilter *prefilter, int d) {
    const int axis = (prefilter->axis[d] + s->rank) % s->rank;
    const int64_t n = s->size[axis], inner = product(s, axis + 1, s->rank), count = volume(s);
    double *out = scratch(count, sizeof *out);
    for (int64_t i = 0; i < n; i++) {
        const taps t = find_taps(i, 0, n, prefilter->order[d], prefilter->bound[d]);
        for (int j = 0; j < t.count; j++) {
            if (t.weight[0][j] == 0 || !t.sign[j]) continue;
            const int64_t to = prefilter->transpose ? t.index[j] : i;
            const int64_t from = prefilter->transpose ? i : t.index[j];
            for (int64_t start = 0; start < count; start += n * inner)
                for (int64_t k = start; k < start + inner; k++)
                    out[k + to * inner] += t.sign[j] * t.weight[0][j] * in[k + from * inner];
        }
    }
    return out;
}

/* Each of an axis's two sweeps rounds order + 1 times a sample, and so does sampling. All the
 * values are within the largest coefficient, or twice it with the transpose. */
double prefilter_tolerance(const array *coefficients, const ff_prefilter *prefilter) {
    double largest = 0, roundings = 0;
    for (int64_t i = 0; i < coefficients->count; i++) {
        const double size = fabs(coefficients->value[i]);
        if (size > largest && isfinite(size)) largest = size;
    }
    for (int d = 0; d < prefilter->ndim; d++)
        if (prefilter->order[d] > 1) roundings += 3 * (prefilter->order[d] + 1);
    return roundings * epsilon(coefficients->bits) / 2 * largest * (prefilter->transpose ? 2 : 1);
}

static void describe(const array *out, const array *field, const ff_prefilter *p) {
    note("f%d, %" PRId64
         " elements in %d axes%s; %d filtered, the first %d with order %d, bound %d; "
         "transpose %d",
         out->bits, out->count, out->shape.rank, out == field ? ", in place" : "", p->ndim,
         p->axis[0], p->order[0], p->bound[0], p->transpose);
}

void expect_prefilter(array *out, const array *field, const ff_prefilter *prefilter) {
    describe(out, field, prefilter);
    const double *samples = copy_values(field);
    EXPECT_OK(ff_spline_coeff(target.ctx, &out->tensor, &field->tensor, prefilter));
    array_load(out);
    if (out != field) expect_untouched(field);

    const double *sampled = out->value, tolerance = prefilter_tolerance(out, prefilter);
    for (int d = 0; d < prefilter->ndim; d++)
        sampled = sample_axis(&out->shape, sampled, prefilter, d);
    for (int64_t i = 0; i < out->count; i++)
        EXPECT(isfinite(samples[i]) ? isfinite(out->value[i])
               : isnan(samples[i])  ? isnan(out->value[i])
                                    : out->value[i] == samples[i],
               "element %" PRId64 " is %g, from a sample of %g", i, out->value[i], samples[i]);
    for (int64_t i = 0; i < out->count; i++)
        EXPECT(!isfinite(sampled[i]) || fabs(sampled[i] - samples[i]) <= tolerance,
               "element %" PRId64 " samples to %.17g, expected %.17g within %.3g", i, sampled[i],
               samples[i], tolerance);
}

static ff_status call_subject(ff_context *ctx, const subject *s) {
    return ff_spline_coeff(ctx, &s->array[1]->tensor, &s->array[0]->tensor, s->options);
}

subject prefilter_subject(array *out, array *field, const ff_prefilter *prefilter) {
    describe(out, field, prefilter);
    return (subject){call_subject, prefilter, {field, out}, {"field", "out"}, 1};
}
