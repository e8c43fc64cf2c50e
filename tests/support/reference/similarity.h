/* What the references of the similarity measures share: batches, channels and Gauss-Newton systems.
 */
#ifndef TESTS_REFERENCE_SIMILARITY_H
#define TESTS_REFERENCE_SIMILARITY_H

#include "support/estimate.h"
#include "support/problems/pairs.h"

/* One channel of one item, and its results, which start as zeros. */
typedef struct {
    const ff_similarity_options *options;
    int bits;
    bool is_system;
    shape grid;
    int64_t voxels, step; /* between voxels in each input */
    const double *x[2], *weight;
    estimate *value;
    estimate *derivative[2], *curvature; /* for each voxel */
} channel_pair;

/* Makes the call, and compares each output with what follows from `measure`. */
void check_measure(const subject *s, bool is_system, void (*measure)(const channel_pair *));

static inline void add_estimate(estimate *sum, double value, double error) {
    sum->value += value;
    sum->error += error;
}

static inline estimate times(estimate x, estimate y) {
    return (estimate){.value = x.value * y.value,
                      .error = (fabs(x.value) + x.error) * y.error + x.error * fabs(y.value)};
}

#endif
