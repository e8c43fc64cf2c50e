#include "displacement.h"

#include "report.h"

struct array displacement_of(const struct backend *backend, const ff_chain *chain,
                             const struct grid *grid, matrix frame, const struct voxel_type *type,
                             ff_chain_report *report) {
    const ff_affine to_world = matrix_to_affine(grid->to_world), to_frame = matrix_to_affine(frame);
    struct array u =
        array_make((struct format){backend->device, chain->ndim, type}, grid->shape, chain->ndim);
    require(ff_chain_displacement(backend->ctx, TENSOR(&u), &to_world, &to_frame, chain, report));
    return u;
}

struct array itk_field_of(const struct backend *backend, const ff_chain *chain,
                          const struct grid *grid, const struct voxel_type *type,
                          ff_chain_report *report) {
    const matrix to_lps = matrix_diagonal(-1, -1, 1);
    struct array u = displacement_of(backend, chain, grid, to_lps, type, report);
    array_download(&u);
    return u;
}

/* The determinant does not depend on the basis, so it is computed in voxels. */
struct array determinants_of(const struct backend *backend, const ff_transform *step) {
    const int ndim = step->field->ndim - 1;
    struct grid grid = {.shape = {1, 1, 1}, .to_world = matrix_from_affine(step->field_to_world)};
    memcpy(grid.shape, step->field->shape, (size_t)ndim * sizeof *grid.shape);
    ff_transform forward = *step;
    forward.inverse = false;
    const ff_chain chain = ff_chain_make(ndim, &forward, 1);
    SCOPED_ARRAY struct array u =
        displacement_of(backend, &chain, &grid, matrix_inverse(grid.to_world),
                        voxel_type_real(step->field->dtype.bits == 64), NULL);
    struct array determinants = array_make(u.format, grid.shape, 1);
    const ff_deforming one_sided = ff_deforming_make(ndim, FF_BOUND_REPLICATE);
    require(ff_jacobian_det(backend->ctx, TENSOR(&determinants), TENSOR(&u), &one_sided));
    array_download(&determinants);
    return determinants;
}

struct determinant_summary summarise_determinants(const struct backend *backend,
                                                  const struct array *determinants) {
    double lowest = INFINITY, highest = -INFINITY;
    int64_t folded = 0, nonfinite = 0;
#pragma omp parallel for num_threads(ff_context_get_threads(backend->ctx)) \
    reduction(min : lowest) reduction(max : highest) reduction(+ : folded, nonfinite)
    for (int64_t i = 0; i < determinants->count; i++) {
        const double value = array_get(determinants, i);
        if (value < lowest) lowest = value;
        if (value > highest) highest = value;
        folded += value <= 0;
        nonfinite += !isfinite(value);
    }
    if (lowest > highest) lowest = highest = NAN;
    return (struct determinant_summary){lowest, highest, folded, nonfinite};
}
