/* Reslicing, which warp, resize and smooth share: their common options, and the reading and
 * writing around the resampling. Use it in this order:
 *
 *     SCOPED(reslice_close) struct reslice reslice = reslice_open(arguments, first_option);
 *     reslice_start(&reslice, &grid, ndim, parts);
 *     for (struct part part; reslice_next(&reslice, &part); reslice_write(&reslice, &part))
 *         (resample part.in to part.out, on the device)
 */
#ifndef COMMAND_RESLICE_H
#define COMMAND_RESLICE_H

#include "io/image.h"
#include "io/preview.h"
#include "options.h"

/* A subcommand's table ends with these options. If it does not interpolate, it has only the first
 * three. */
enum { RESLICE_DTYPE, RESLICE_PNG, RESLICE_VERBOSE, RESLICE_ORDER, RESLICE_LABELS };
/* clang-format off */
#define OUTPUT_OPTION_SPECS                                                                     \
    {"--dtype", "TYPE", "uint8 ... float64 (default: float32; IN's for RGB and complex)"},      \
    {"--png", "FILE", "draw the middle slices, before and after"},                              \
    {"--verbose", NULL, "print the time taken and the instruction set"}
#define RESLICE_OPTION_SPECS                                                                    \
    OUTPUT_OPTION_SPECS,                                                                        \
    {"--order", "N", "spline order, 0 to 7; 0 takes the nearest voxel (default: 1)"},           \
    {"--labels", NULL, "resample ids by vote, in IN's type (default: by IN's intent)"}
/* clang-format on */

struct method {
    int order;
    ff_bound bound;
    const struct voxel_type *type; /* of OUT's voxels, or of their components */
    bool labels;
};

/* How the output is divided, so that writing one part overlaps with computing the next. */
enum parts {
    PARTS_VOLUMES, /* a large volume at a time, or a batch of small ones */
    PARTS_SLABS,   /* the same, but a single volume goes in slabs along its last axis */
    PARTS_VECTORS  /* one part, in floats, because a file stores each component's series whole */
};

/* The channels of both arrays are volumes. */
struct part {
    struct array in, out;
    int64_t volume; /* the number of the first */
    int64_t slice;  /* where `out` starts along the last spatial axis */
    bool is_slab;
};

struct reslice {
    const char *out_path;
    const char *const *option; /* indexed by RESLICE_DTYPE and the rest */
    struct backend backend;
    struct reader in;
    struct method method;
    double start; /* in seconds */
    /* The rest is set by reslice_start(). */
    struct grid grid; /* of OUT */
    struct writer writer;
    struct preview preview;
    struct array buffer; /* for the largest part */
    struct part next;
    bool checks_ids;
    double part_start, resampling; /* in seconds */
};

/* `first_option` is the place of RESLICE_DTYPE in the subcommand's table. */
struct reslice reslice_open(const struct arguments *arguments, int first_option);
void reslice_close(struct reslice *reslice);

/* Opens the outputs, and starts to read IN. */
void reslice_start(struct reslice *reslice, const struct grid *grid, int ndim, enum parts parts);

/* False once every part has been written. */
bool reslice_next(struct reslice *reslice, struct part *part);
void reslice_write(struct reslice *reslice, struct part *part);

/* For --verbose. `verb` starts the line. */
void reslice_print_timing(const struct reslice *reslice, const char *verb, bool has_order);

#endif
