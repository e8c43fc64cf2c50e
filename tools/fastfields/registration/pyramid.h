/* An image to be registered, and its coarser copies. */
#ifndef COMMAND_PYRAMID_H
#define COMMAND_PYRAMID_H

#include "backend.h"
#include "io/image.h"

/* Its voxels are float32 from 0 to 1, on both the host and the device. */
struct scan {
    struct grid grid; /* flattened in 2-D */
    struct array voxels;
};

/* Fails unless the voxels vary. Those that are not finite become 0. */
struct scan scan_make(const struct array *voxels, const struct grid *grid, const char *path);
void scan_free(struct scan *scan);

/* Between the same outer edges, with voxels of about this size wherever they were smaller. */
struct grid grid_coarsen(const struct grid *grid, double millimetres);
struct scan scan_coarsen(const struct engine *engine, const struct scan *scan, double millimetres);

/* Linear, between the same outer edges, and averaged where it shrinks. On the device. */
void stretch(const struct engine *engine, struct array *out, struct array *in);

/* The middle one of its voxel sizes, or the smaller in 2-D. */
double scan_resolution(const struct scan *scan);

/* Of its difference from the background, which may be darker or brighter. */
void scan_centre_of_mass(const struct scan *scan, double world[3]);

#endif
