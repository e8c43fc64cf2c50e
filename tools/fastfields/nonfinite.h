/* NaN and infinite voxels. A spline above order 1, or a smoother, would spread them to their
 * neighbours, so they are filled in beforehand and restored afterwards. */
#ifndef COMMAND_NONFINITE_H
#define COMMAND_NONFINITE_H

#include "array.h"

enum nonfinite_kind {
    NONFINITE_NONE,
    NONFINITE_NAN,
    NONFINITE_POSITIVE,
    NONFINITE_NEGATIVE,
    NONFINITE_KINDS
};

struct nonfinite {
    uint8_t *kind; /* a nonfinite_kind for each voxel, or NULL if all are finite */
    bool has[NONFINITE_KINDS];
};

/* Replaces each such voxel by interpolation between its finite neighbours, and returns where they
 * were. */
struct nonfinite nonfinite_fill(struct array *array);
void nonfinite_free(struct nonfinite *nonfinite);

double nonfinite_value(enum nonfinite_kind kind);

#endif
