/* fastfields jacobian: the Jacobian determinant of a deformation field. */
#include "displacement.h"
#include "report.h"
#include "subcommands.h"
#include "transform/chain.h"

enum { FIELD_KIND };

static void jacobian(const struct arguments *arguments) {
    SCOPED_BACKEND struct backend backend = backend_open(arguments->device, arguments->threads);
    const struct transform_argument field = {arguments->files[0], .form = FORM_FIELD,
                                             .field_kind = arguments->option[FIELD_KIND]};
    SCOPED(chain_close)
    struct chain chain =
        chain_open(&(struct chain_request){&field, 1, arguments->xform, .in_is_optional = true});
    const struct grid *grid = &chain.transforms->field.reader.header.grid;
    const struct header header = header_make(grid, voxel_type_real(false), 1);
    struct writer writer = writer_open(arguments->files[1], &header);

    chain_start_reading(&chain, backend.device);
    SCOPED_ARRAY struct array determinants =
        determinants_of(&backend, chain_steps(&chain, 0).steps);
    writer_write(&writer, &determinants);
    const struct determinant_summary summary = summarise_determinants(&backend, &determinants);
    printf("determinant: %.4g to %.4g\nfolded voxels: %" PRId64 "\n", summary.lowest,
           summary.highest, summary.folded);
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
