/* The --png preview: two rows, before and after, each with the three middle slices of a volume. */
#ifndef COMMAND_PREVIEW_H
#define COMMAND_PREVIEW_H

#include "array.h"
#include "backend.h"
#include "grid.h"
#include "output.h"
#include "statistics.h"

enum preview_row { PREVIEW_BEFORE, PREVIEW_AFTER };

enum preview_kind { PREVIEW_IMAGE, PREVIEW_LABELS, PREVIEW_COLOURS, PREVIEW_OVERLAY };

struct preview {
    const struct backend *backend;
    const char *path;
    struct output *output;
    struct grid grids[2];
    int order;                    /* of the interpolation onto pixels */
    double pixel_size;            /* in millimetres, for both rows */
    struct intensity_range range; /* black to white; set by the first row, for both */
    int width, colours;
    uint8_t *pixels;
};

struct preview preview_open(const char *path, const struct backend *backend,
                            const struct grid *before, const struct grid *after,
                            enum preview_kind kind);
void preview_free(struct preview *preview);

/* Draws a volume from its host buffer; a complex one by its magnitude, and colours without their
 * alpha. PREVIEW_BEFORE comes first, and PREVIEW_AFTER writes the file. */
void preview_draw(struct preview *preview, enum preview_row row, const struct array *volume);

/* The same for two volumes with values from 0 to 1, in magenta and green, so that equal values are
 * grey. */
void preview_overlay(struct preview *preview, enum preview_row row, const struct array *magenta,
                     const struct array *green);

#endif
