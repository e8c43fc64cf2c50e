/* fastfields invert: the inverse of a deformation field. */
#include "chain_options.h"
#include "displacement.h"
#include "report.h"
#include "subcommands.h"

enum { LIKE, FIELD_KIND };

static void check_determinants(const struct backend *backend, const ff_transform *step,
                               const char *path) {
    SCOPED_ARRAY struct array determinants = determinants_of(backend, step);
    const struct determinant_summary summary = summarise_determinants(backend, &determinants);
    if (summary.nonfinite == determinants.count) fail(path, "has no finite displacement");
    if (summary.nonfinite)
        report_warning(path, "is not finite at some voxels, where its best affine is used");
    /* A map that reflects has negative determinants where it does not fold. */
    const int64_t positive = determinants.count - summary.nonfinite - summary.folded;
    const int64_t folded = summary.folded < positive ? summary.folded : positive;
    if (folded > 0)
        report_warning(path, "folds at %" PRId64 " voxels, where its inverse is not unique",
                       folded);
}

static void invert(const struct arguments *arguments) {
    const char *const *option = arguments->option;
    SCOPED_BACKEND struct backend backend = backend_open(arguments->device, arguments->threads);
    struct grid like;
    if (option[LIKE]) like = read_grid(option[LIKE], arguments->xform);
    const struct transform_argument field = {arguments->files[0], .inverse = true, FORM_FIELD,
                                             option[FIELD_KIND]};
    SCOPED(chain_close)
    struct chain chain = chain_open(&(struct chain_request){
        &field, 1, arguments->xform, .like = option[LIKE] ? &like : NULL, .in_is_optional = true});
    const struct grid *written = option[LIKE] ? &like : chain.grid;
    const struct grid sampled =
        grid_for_ndim(written, chain.ndim, option[LIKE] ? option[LIKE] : chain.grid_path);
    const struct header header =
        header_make(written, voxel_type_real(chain.has_wide_field), chain.ndim);
    struct writer writer = writer_open(arguments->files[1], &header);

    ff_chain inverse = read_chain(&chain, &backend);
    inverse.extrapolate = true;
    check_determinants(&backend, inverse.steps, chain.transforms->name.path);
    ff_chain_report report;
    SCOPED_ARRAY struct array u = itk_field_of(&backend, &inverse, &sampled, writer.type, &report);
    writer_write(&writer, &u);
    printf("largest residual: %.3g mm\n", report.residual);
}

const struct subcommand invert_subcommand = {
    .name = "invert",
    .files = "FIELD OUT",
    .min_files = 2,
    .max_files = 2,
    .summary = "Write the inverse of a field, as an ITK displacement field",
    .options = {[LIKE] = {"--like", "REF", "write on this image's grid (default: the field's)"},
                [FIELD_KIND] = FIELD_KIND_SPEC},
    .run = invert,
};
