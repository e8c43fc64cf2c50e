/* warp: evaluates a chain on one slab. */
#ifndef FF_LIB_WARP_EVALUATE_H
#define FF_LIB_WARP_EVALUATE_H

#include "chain.h"
#include "slabs.h"

/* For each point, what ff_chain_evaluate takes from the slab's arena, and the size of a Jacobian.
 */
enum { FF_EVALUATION_BYTES = 6 * sizeof(double), FF_JACOBIAN_BYTES = 9 * sizeof(double) };

/* The slab's own voxels are mapped, unless `points` is present. */
typedef struct {
    ff_field points;
    ff_field out;       /* if it is absent, it is taken from the arena */
    ff_map subtracted;  /* from out: a map of the voxel's index */
    double undefined;   /* out's value for an undefined point */
    ff_field jacobians; /* if present, those of out with respect to the first stage's point */
} ff_evaluation;

ff_status ff_chain_evaluate(const ff_chain_plan *plan, ff_slab *slab, ff_evaluation *evaluation);

/* A float64 field from the slab's arena, with this many values for each point. */
ff_field ff_slab_buffer(ff_slab *slab, int channels);

/* Turns the slab's vectors by the polar factor of `after` J `before`, where J is the evaluation's
 * Jacobian if it has one. Points that it puts outside the image are skipped. */
ff_status ff_turn_vectors(const ff_slab *slab, const ff_evaluation *evaluation,
                          const ff_field *image, const ff_affine *before, const ff_affine *after);

#endif
