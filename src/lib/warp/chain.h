/* warp: checks a chain, and reduces it to one stage for each field.
 *
 * A stage holds a point in the voxels of its field. It samples the field there or, if the field is
 * inverted, replaces the point by its preimage. All the matrices between two fields are one link.
 */
#ifndef FF_LIB_WARP_CHAIN_H
#define FF_LIB_WARP_CHAIN_H

#include "kernels/dispatch/warp_dispatch.h"
#include "matrix.h"
#include "view.h"

/* The next point is by_point (point, 1) + by_value value. */
typedef struct {
    ff_affine by_point, by_value;
} ff_link;

typedef struct {
    ff_field field;
    bool holds_positions, is_inverted;
    ff_link normalised; /* an inverted field's map, followed by the inverse of its trend */
    ff_field_inverse inverse;
    ff_link next;
} ff_stage;

/* Declare it as `FF_SCOPED(ff_chain_plan_release) ff_chain_plan plan = {0}`, after its call. */
typedef struct {
    int ndim, count;
    ff_affine entry; /* to the first stage, or to the result if there is none */
    ff_stage *stages;
    ff_indices memory; /* that `stages` points into */
} ff_chain_plan;

/* Copies the options and checks every step. The fields must be on the device of `other`, and must
 * not overlap it if it is an output. It may be absent. *device is that of the last array found. */
ff_status ff_chain_check(ff_chain *copy, const ff_chain *chain, const ff_array *other,
                         DLDevice *device);

/* Plans `before`, then a checked chain, then `after`. */
ff_status ff_chain_prepare(ff_chain_plan *plan, const ff_call *call, const ff_chain *chain,
                           ff_map before, ff_map after);
void ff_chain_plan_release(ff_chain_plan *plan);

/* ff_chain_affine for a checked chain. */
ff_status ff_chain_fit(ff_map *fit, const ff_call *call, const ff_chain *chain);

#endif
