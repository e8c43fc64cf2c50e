/* An estimate is a reference sum in float64, with a bound on the rounding error that a correct
 * computation in a given type can have. */
#ifndef TESTS_ESTIMATE_H
#define TESTS_ESTIMATE_H

#include "array.h"

typedef enum {
    FINITE,
    UNDEFINED,  /* any result: a NaN or an infinity has a weight that may be 0 */
    NOT_FINITE, /* a NaN or an infinity has a nonzero weight */
    NOT_A_NUMBER
} outcome;

typedef struct {
    double value;
    double magnitude; /* the sum of the terms' magnitudes */
    double error;     /* of the terms themselves */
    int terms;
    outcome outcome;
} estimate;

static inline void worsen(estimate *sum, outcome by) {
    if (by > sum->outcome) sum->outcome = by;
}

static inline void add_term(estimate *sum, double datum, double weight, double weight_error) {
    if (!isfinite(datum)) {
        worsen(sum, fabs(weight) > weight_error ? NOT_FINITE : UNDEFINED);
        return;
    }
    sum->value += weight * datum;
    sum->magnitude += fabs(weight * datum);
    sum->error += weight_error * fabs(datum);
    sum->terms++;
}

/* In any order of summation, each term is rounded at most once for each other term and once for its
 * product. A rounding is half an epsilon, which leaves the other half for the estimate's own
 * error. */
static inline double tolerance_of(const estimate *sum, double eps) {
    return sum->error + (sum->terms + 1) * eps * sum->magnitude;
}

/* Adds a multiple of another sum, which was computed with the precision eps. */
void add_multiple(estimate *sum, const estimate *part, double factor, double eps);

/* Loads the array and compares each element with its estimate. */
void expect_estimates(array *a, const char *name, const estimate *expected, double eps);

#endif
