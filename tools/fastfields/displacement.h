/* A chain of transforms as a dense displacement field, and its Jacobian determinant. Grids are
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

/* On the host, and in LPS, as ITK's files hold it. */
struct array itk_field_of(const struct backend *backend, const ff_chain *chain,
                          const struct grid *grid, const struct voxel_type *type,
                          ff_chain_report *report);

/* The Jacobian determinant at each voxel of a step's field, with the step not inverted. */
struct array determinants_of(const struct backend *backend, const ff_transform *step);

struct determinant_summary {
    double lowest, highest; /* NaN if every determinant is */
    int64_t folded, nonfinite;
};

struct determinant_summary summarise_determinants(const struct backend *backend,
                                                  const struct array *determinants);

#endif
