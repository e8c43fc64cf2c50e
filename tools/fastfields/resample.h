/* Interpolates images as ITK does: prefiltered, and only within [-1/2, n - 1/2). */
#ifndef COMMAND_RESAMPLE_H
#define COMMAND_RESAMPLE_H

#include "array.h"
#include "backend.h"
#include "matrix.h"

/* Output voxel p takes the input at map (p + displacement[p]). */
struct resampler {
    const struct backend *backend;
    matrix map;
    struct array *displacement; /* NULL for none; on the device already */
    int order;
    ff_bound bound;
    double outside_value;
    bool labels; /* the voxels are ids, which are voted on */
    /* The map only scales each axis about its middle. Above order 0, an axis that shrinks is then
     * antialiased. */
    bool resizes;
};

/* From host side to host side, on one channel. `in` is overwritten. */
void resample(const struct resampler *resampler, struct array *out, struct array *in);

/* A map as the library takes it, for images of this format. It is on the device already. */
struct array affine_array(const matrix *map, struct format image);

#endif
