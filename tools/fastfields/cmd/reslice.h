/* Reslicing, which warp and resize share: their common options, and the loop that resamples every
 * volume of IN onto the output grid. */
#ifndef COMMAND_RESLICE_H
#define COMMAND_RESLICE_H

#include "io/field.h"
#include "options.h"

/* A subcommand's table ends with these options. */
enum { RESLICE_ORDER, RESLICE_LABELS, RESLICE_DTYPE, RESLICE_PNG, RESLICE_VERBOSE };
/* clang-format off */
#define RESLICE_OPTION_SPECS                                                                \
    {"--order", "N", "spline order, 0 to 7; 0 takes the nearest voxel (default: 1)"},   \
    {"--labels", NULL, "resample label ids by vote (default: by IN's NIfTI intent)"},      \
    {"--dtype", "TYPE", "uint8 ... float64 (default: float32, or IN's for labels)"},    \
    {"--png", "FILE", "draw the middle slices, before and after"},                      \
    {"--verbose", NULL, "print the time taken and the instruction set"}
/* clang-format on */

struct method {
    int order;
    ff_bound bound;
    const struct voxel_type *type; /* of OUT */
    bool labels;
};

struct geometry {
    int ndim;
    struct grid out;     /* as it is written */
    struct grid sampled; /* the same, but flattened under a 2-D transform */
    matrix to_input;     /* from its voxels to the input's */
    bool resizes;        /* as in resample.h */
};

struct reslice {
    const char *out_path;
    const char *const *option; /* indexed by RESLICE_ORDER and the rest */
    double start;              /* in seconds */
    struct backend backend;
    struct reader in;
    struct method method;
};

/* `first_option` is the place of RESLICE_OPTION_SPECS in the subcommand's table. */
struct reslice reslice_open(const struct arguments *arguments, int first_option);
void reslice_close(struct reslice *reslice);

/* `field` may be NULL. */
void reslice_run(struct reslice *reslice, const struct geometry *geometry, struct field *field);

#endif
