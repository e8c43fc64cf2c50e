/* fastfields jacobian: the Jacobian determinant of a deformation field. */
#include "io/field.h"
#include "report.h"
#include "subcommands.h"

enum { FIELD_KIND };

/* The determinant does not depend on the basis, so it is computed in voxels. */
static void jacobian(const struct arguments *arguments) {
    SCOPED_BACKEND struct backend backend = backend_open(arguments->device, arguments->threads);
    SCOPED(field_close)
    struct field field = field_open(
        arguments->files[0], field_kind_named(arguments->option[FIELD_KIND]), arguments->xform);
    const struct header header = header_make(&field.reader.header.grid, voxel_type_real(false), 1);
    struct writer writer = writer_open(arguments->files[1], &header);
    const struct grid grid = field_grid(&field);
    const struct format format = field_format(&field, &backend);
    SCOPED_ARRAY struct array u = field_read(&field, &grid, &backend, format),
                              determinant = array_make(format, grid.shape, 1);
    const ff_deforming one_sided = ff_deforming_make(field.ndim, FF_BOUND_REPLICATE);
    require(ff_jacobian_det(backend.ctx, TENSOR(&determinant), TENSOR(&u), &one_sided));
    array_download(&determinant);
    writer_write(&writer, &determinant);

    double lowest = NAN, highest = NAN;
    int64_t folded = 0;
    for (int64_t i = 0; i < determinant.count; i++) {
        const double value = array_get(&determinant, i);
        lowest = fmin(lowest, value);
        highest = fmax(highest, value);
        folded += value <= 0;
    }
    printf("determinant: %.4g to %.4g\nfolded voxels: %" PRId64 "\n", lowest, highest, folded);
}

const struct subcommand jacobian_subcommand = {
    .name = "jacobian",
    .files = "FIELD OUT",
    .min_files = 2,
    .max_files = 2,
    .summary = "Write the Jacobian determinant of a field, which folds where that is 0 or less",
    .options = {[FIELD_KIND] = FIELD_KIND_SPEC},
    .run = jacobian,
};
