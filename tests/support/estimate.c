#include "estimate.h"

#include <inttypes.h>

void add_multiple(estimate *sum, const estimate *part, double factor, double eps) {
    const double error = tolerance_of(part, eps);
    worsen(sum, factor == 0 && part->outcome != FINITE ? UNDEFINED : part->outcome);
    add_term(sum, factor, part->value, error);
}

static bool agrees(double got, const estimate *expected, double eps) {
    switch (expected->outcome) {
    case FINITE: return fabs(got - expected->value) <= tolerance_of(expected, eps);
    case NOT_FINITE: return !isfinite(got);
    case NOT_A_NUMBER: return isnan(got);
    default: return true;
    }
}

void expect_estimates(array *a, const char *name, const estimate *expected, double eps) {
    array_load(a);
    for (int64_t i = 0; i < a->count; i++) {
        const estimate *e = &expected[i];
        EXPECT(agrees(a->value[i], e, eps),
               "%s: element %" PRId64 " of %" PRId64 " is %.17g, expected %.17g within %.3g", name,
               i, a->count, a->value[i], e->outcome == FINITE ? e->value : NAN,
               tolerance_of(e, eps));
    }
}
