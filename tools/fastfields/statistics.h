/* Robust statistics of an image's intensities, from a sample of its voxels. */
#ifndef COMMAND_STATISTICS_H
#define COMMAND_STATISTICS_H

#include "array.h"

struct intensity_range {
    double low, high;
};

/* From the 0.2nd to the 99.8th percentile of the finite voxels, or their full range if those two
 * are equal. The ends are equal only if the image is constant. */
struct intensity_range robust_range(const struct array *volume);

/* A sample has at most this many voxels. Their indices are a golden-ratio sequence, which has no
 * period that could coincide with the length of a row. */
enum { MAX_SAMPLES = 100000 };
int64_t sample_index(const struct array *volume, int64_t number);

/* Sorts the values, and returns the one that has this fraction of them below it, or 0 if there are
 * none. */
double quantile(double *values, size_t count, double fraction);

#endif
