/* Turns the transform arguments of a command line into the library's chain. Use it in this order:
 *
 *     SCOPED(chain_close) struct chain chain = chain_open(&request);
 *     (choose the output grid, and open the outputs)
 *     chain_start_reading(&chain, device);
 *     const ff_chain steps = chain_steps(&chain, volume);
 */
#ifndef COMMAND_CHAIN_H
#define COMMAND_CHAIN_H

#include <fastfields/api/warp.h>

#include "transform.h"

struct chain_request {
    const struct transform_argument *arguments; /* the first acts first on a point of the output */
    int count;                                  /* may be 0 */
    enum xform xform;
    /* The grids of IN and of --like, not flattened, or NULL. FSL's transforms need them, unless
     * they name their own images. */
    const struct grid *in, *like;
    /* Without `in`, a FNIRT field may take its own grid in its place. That is exact for its
     * inverse. Otherwise it changes the map by a rigid motion, so it serves for a Jacobian. */
    bool in_is_optional;
};

struct chain {
    int count;
    struct transform *transforms;
    /* 2 or 3, or 0 for an empty chain. A 2-D chain is between flattened grids. */
    int ndim;
    /* If a file lists one affine for each volume: how many, and its name. Otherwise 0 and NULL. The
     * caller checks the number against the series. */
    int volumes;
    const char *list_path;
    /* The default output grid, not flattened, and the file that has it. It is the image that the
     * first transform names for its output, or else the first field's. NULL means IN's. */
    const struct grid *grid;
    const char *grid_path;
    bool has_field;
    bool has_wide_field; /* one whose values need float64 */
    struct fsl_frames *frames;
    ff_transform *steps;
};

/* Reads the affines, and the headers of the fields. Every refusal is made here, except those that
 * need a field's values. */
struct chain chain_open(const struct chain_request *request);
void chain_close(struct chain *chain);

/* Starts to read the fields in the background, as they are stored. */
void chain_start_reading(struct chain *chain, DLDevice device);

/* The chain for a volume of the series, which is ignored unless there is a list. The first call
 * waits for the fields, and uploads them. The result is valid until the next call. An empty
 * chain comes back as 3-D. */
ff_chain chain_steps(struct chain *chain, int64_t volume);

#endif
