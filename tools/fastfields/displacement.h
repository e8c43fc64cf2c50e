/* A chain of transforms as a dense displacement field, and what is written from one. Grids are
 * flattened if the chain is 2-D. */
#ifndef COMMAND_DISPLACEMENT_H
#define COMMAND_DISPLACEMENT_H

#include <fastfields/api/warp.h>

#include "backend.h"
#include "io/image.h"

/* On the device, in `frame`: a linear map from RAS millimetres. */
struct array displacement_of(const struct backend *backend, const ff_chain *chain,
                             const struct grid *grid, matrix frame, const struct voxel_type *type,
                             ff_chain_report *report);

/* Writes the chain as an ITK field, in the writer's type. */
ff_chain_report write_itk_field(struct writer *writer, const struct backend *backend,
                                const ff_chain *chain, const struct grid *grid);

/* The Jacobian determinant at each voxel of a step's field, with the step not inverted. */
struct array determinants_of(const struct backend *backend, const ff_transform *step);

struct determinant_summary {
    double lowest, highest; /* NaN if every determinant is */
    int64_t folded, nonfinite;
};

struct determinant_summary summarise_determinants(const struct backend *backend,
                                                  const struct array *determinants);

#endif
