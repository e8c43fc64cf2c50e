/* The range of an image's values that matters. */
#ifndef COMMAND_STATISTICS_H
#define COMMAND_STATISTICS_H

#include "array.h"

struct intensity_range {
    double low, high;
};

/* All but the extreme values, unless nothing else varies. Only finite voxels count, and the two
 * ends are equal if those are. */
struct intensity_range robust_range(const struct array *volume);

/* Up to this many of an image's voxels stand for all. They are spread with no period that could be
 * that of its rows. */
enum { MAX_SAMPLES = 100000 };
int64_t sample_index(const struct array *volume, int64_t number);

/* Sorts the values, and returns the one with this share of them below it. */
double quantile(double *values, size_t count, double fraction);

#endif
