#include "estimate.h"

#include <inttypes.h>

void add_multiple(estimate *sum, const estimate *part, double factor, double eps) {
    const double error = tolerance_of(part, eps);
    worsen(sum, factor == 0 && part->outcome != FINITE ? UNDEFINED : part->outcome);
    add_term(sum, factor, part->value, error);
}

/* Types other than the two usual floats must hold the rounding of a value within the tolerance. */
static bool agrees(int bits, double got, const estimate *expected, double eps) {
    const double value = expected->value, tolerance = tolerance_of(expected, eps);
    switch (expected->outcome) {
    case FINITE:
        return bits == 32 || bits == 64 ? fabs(got - value) <= tolerance
                                        : got >= rounded_to(bits, value - tolerance) &&
                                              got <= rounded_to(bits, value + tolerance);
    case NOT_FINITE:
        return !is_integer(bits) ? !isfinite(got)
                                 : got == 0 || got == rounded_to(bits, copysign(INFINITY, got));
    case NOT_A_NUMBER: return is_integer(bits) ? got == 0 : isnan(got);
    default: return true;
    }
}

void expect_estimates(array *a, const char *name, const estimate *expected, double eps) {
    array_load(a);
    for (int64_t i = 0; i < a->count; i++) {
        const estimate *e = &expected[i];
        EXPECT(agrees(a->bits, a->value[i], e, eps),
               "%s: element %" PRId64 " of %" PRId64 " is %.17g, expected %.17g within %.3g", name,
               i, a->count, a->value[i], e->outcome == FINITE ? e->value : NAN,
               tolerance_of(e, eps));
    }
}
