/* A PNG of two rows, before and after, each with the three middle slices of a volume. */
#ifndef COMMAND_PICTURE_H
#define COMMAND_PICTURE_H

#include "array.h"
#include "engine.h"
#include "grid.h"
#include "output.h"

enum picture_row { PICTURE_BEFORE, PICTURE_AFTER };

struct picture {
    const struct engine *engine;
    const char *path;
    struct output *output;
    struct grid grids[2];
    int order;           /* of the interpolation onto pixels */
    double pixel_size;   /* in millimetres, for both rows */
    double black, white; /* set by the first row, for both */
    int width;
    uint8_t *pixels;
};

struct picture picture_open(const char *path, const struct engine *engine,
                            const struct grid *before, const struct grid *after, bool labels);
void picture_free(struct picture *picture);

/* Draws the host side of a volume: first the one before. Drawing the one after writes the file. */
void picture_draw(struct picture *picture, enum picture_row row, const struct array *volume);

#endif
