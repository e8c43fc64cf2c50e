/* Voxels that are not finite. Above order 1 a spline would widen one to all its taps, so they are
 * bridged before the prefilter, and put back after sampling. */
#ifndef COMMAND_NONFINITE_H
#define COMMAND_NONFINITE_H

#include "array.h"

enum hole { HOLE_NONE, HOLE_NAN, HOLE_ABOVE, HOLE_BELOW, HOLE_KINDS };

struct holes {
    uint8_t *kind; /* an enum hole for each voxel, or NULL if all are finite */
    bool has[HOLE_KINDS];
};

/* Replaces each hole of a one-channel array by a value between its finite neighbours. */
struct holes holes_bridge(struct array *array);
void holes_free(struct holes *holes);

double hole_value(enum hole kind);

#endif
