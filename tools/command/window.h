/* The range of an image's values that matters. */
#ifndef COMMAND_WINDOW_H
#define COMMAND_WINDOW_H

#include "array.h"

struct window {
    double black, white;
};

/* All but the extreme values, unless nothing else varies. Only finite voxels count, and the two
 * ends are equal if those are. */
struct window window_of(const struct array *volume);

/* Sorts the values, and returns the one with this share of them below it. */
double quantile(double *values, size_t count, double share);

#endif
