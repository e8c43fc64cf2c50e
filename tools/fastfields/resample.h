/* Resamples an image as ITK does: splines are prefiltered, and a point is inside if each index is
 * in [-1/2, n - 1/2). */
#ifndef COMMAND_RESAMPLE_H
#define COMMAND_RESAMPLE_H

#include "array.h"
#include "backend.h"
#include "matrix.h"

/* Output voxel p samples the input at map (p + displacement[p]). */
struct resampler {
    const struct backend *backend;
    matrix map;
    struct array *displacement; /* NULL for none; on the device already */
    int order;
    ff_bound bound;
    double outside_value;
    bool labels; /* the voxels are label ids, which are resampled by a weighted vote */
    /* The map only scales each axis about its middle. Above order 0, an axis that shrinks is then
     * antialiased. */
    bool resizes;
};

/* Reads and writes the host buffers, for one channel. `in` is overwritten. */
void resample(const struct resampler *resampler, struct array *out, struct array *in);

/* The matrix in the library's layout for images of this format, uploaded to the device. */
struct array affine_array(const matrix *map, struct format image);

#endif
