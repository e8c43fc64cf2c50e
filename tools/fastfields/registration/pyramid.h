/* The images of a registration: intensity normalisation, and the levels of the image pyramid. */
#ifndef COMMAND_PYRAMID_H
#define COMMAND_PYRAMID_H

#include "backend.h"
#include "io/image.h"

/* Its voxels are float32 from 0 to 1, on both the host and the device. */
struct image {
    struct grid grid; /* flattened in 2-D */
    struct array voxels;
};

/* Maps the robust range to [0, 1], and voxels that are not finite to 0. Fails if the image is
 * constant. */
struct image image_normalise(const struct array *voxels, const struct grid *grid, const char *path);
void image_free(struct image *image);

/* The same field of view, with voxels of about this size. No axis is upsampled. */
struct grid grid_downsample(const struct grid *grid, double millimetres);
struct image image_downsample(const struct backend *backend, const struct image *image,
                              double millimetres);

/* Linear resizing over the same field of view, antialiased where it shrinks. It uses the device
 * buffers. */
void resize_linear(const struct backend *backend, struct array *out, struct array *in);

/* The median of its voxel sizes, or the smaller one in 2-D. */
double image_resolution(const struct image *image);

/* Mass is the absolute difference from the background, which may be darker or brighter. */
void image_centre_of_mass(const struct image *image, double world[3]);

#endif
