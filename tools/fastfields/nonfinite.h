/* Voxels that are not finite. Above order 1 a spline would widen one to all its taps, so they are
 * bridged before the prefilter, and put back after sampling. */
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
    uint8_t *kind; /* an enum hole for each voxel, or NULL if all are finite */
    bool has[NONFINITE_KINDS];
};

/* Replaces each hole of a one-channel array by a value between its finite neighbours. */
struct nonfinite nonfinite_fill(struct array *array);
void nonfinite_free(struct nonfinite *nonfinite);

double nonfinite_value(enum nonfinite_kind kind);

#endif
