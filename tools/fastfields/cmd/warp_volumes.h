/* Applies a chain to every volume of IN, a part of the output at a time. */
#ifndef COMMAND_WARP_VOLUMES_H
#define COMMAND_WARP_VOLUMES_H

#include "reslice.h"
#include "transform/chain.h"

struct warp_plan {
    int ndim;
    struct grid out;     /* as it is written */
    struct grid sampled; /* the same, in the chain's world */
    ff_warping warping;
    bool fills_with_background; /* in place of warping.fill */
};

/* Fails if the chain has a list that does not match the series. */
void warp_volumes(struct reslice *reslice, struct chain *chain, const struct warp_plan *plan);

#endif
