/* A PNG of two rows, before and after, each with the three middle slices of a volume. */
#ifndef COMMAND_PREVIEW_H
#define COMMAND_PREVIEW_H

#include "array.h"
#include "backend.h"
#include "grid.h"
#include "output.h"
#include "statistics.h"

enum picture_row { PICTURE_BEFORE, PICTURE_AFTER };

enum picture_kind { PICTURE_IMAGE, PICTURE_LABELS, PICTURE_OVERLAY };

struct picture {
    const struct engine *engine;
    const char *path;
    struct output *output;
    struct grid grids[2];
    int order;            /* of the interpolation onto pixels */
    double pixel_size;    /* in millimetres, for both rows */
    struct window window; /* set by the first row, for both */
    int width, colours;
    uint8_t *pixels;
};

struct picture picture_open(const char *path, const struct engine *engine,
                            const struct grid *before, const struct grid *after,
                            enum picture_kind kind);
void picture_free(struct picture *picture);

/* Draws the host side of a volume: first the one before. Drawing the one after writes the file. */
void picture_draw(struct picture *picture, enum picture_row row, const struct array *volume);

/* The same for two volumes of 0 to 1, in magenta and green, which add up to grey. */
void picture_overlay(struct picture *picture, enum picture_row row, const struct array *magenta,
                     const struct array *green);

#endif
