/* An image to be registered, and its coarser copies. */
#ifndef COMMAND_PYRAMID_H
#define COMMAND_PYRAMID_H

#include "backend.h"
#include "io/image.h"

/* Its voxels are float32 from 0 to 1, on both the host and the device. */
struct image {
    struct grid grid; /* flattened in 2-D */
    struct array voxels;
};

/* Fails unless the voxels vary. Those that are not finite become 0. */
struct image image_normalise(const struct array *voxels, const struct grid *grid, const char *path);
void image_free(struct image *image);

/* Between the same outer edges, with voxels of about this size wherever they were smaller. */
struct grid grid_downsample(const struct grid *grid, double millimetres);
struct image image_downsample(const struct backend *backend, const struct image *image,
                              double millimetres);

/* Linear, between the same outer edges, and averaged where it shrinks. On the device. */
void resize_linear(const struct backend *backend, struct array *out, struct array *in);

/* The middle one of its voxel sizes, or the smaller in 2-D. */
double image_resolution(const struct image *image);

/* Of its difference from the background, which may be darker or brighter. */
void image_centre_of_mass(const struct image *image, double world[3]);

#endif
