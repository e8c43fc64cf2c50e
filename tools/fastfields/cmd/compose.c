/* fastfields compose: a chain of transforms as one ITK displacement field. */
#include "chain_options.h"
#include "displacement.h"
#include "report.h"
#include "subcommands.h"

enum { LIKE = CHAIN_OPTION_COUNT };

static void warn_if_undefined(const struct array *field, const char *path) {
    const int64_t voxels = field->count / field->format.ndim;
    int64_t undefined = 0;
    for (int64_t i = 0; i < voxels; i++) undefined += isnan(array_get(field, i)) != 0;
    if (undefined)
        report_warning(path,
                       "is NaN at %" PRId64 " of %" PRId64 " voxels, where the chain is undefined; "
                       "warp gives NaN there, and ITK reads no displacement",
                       undefined, voxels);
}

static void compose(const struct arguments *arguments) {
    const char *reference = arguments->option[LIKE];
    if (!reference) fail_usage("compose", "needs --like REF");
    if (!arguments->repeated_count) fail_usage("compose", "needs --transform or --inverse");
    SCOPED_BACKEND struct backend backend = backend_open(arguments->device, arguments->threads);
    const struct grid like = read_grid(reference, arguments->xform);
    SCOPED(chain_close) struct chain chain = open_chain_options(arguments, NULL, &like);
    if (chain.volumes)
        fail(chain.list_path, "lists %d affines, one for each volume, but a field holds one map",
             chain.volumes);
    const struct grid sampled = grid_for_ndim(&like, chain.ndim, reference);
    const struct header header =
        header_make(&like, voxel_type_real(chain.has_wide_field), chain.ndim);
    struct writer writer = writer_open(arguments->files[0], &header);

    const ff_chain steps = read_chain(&chain, &backend);
    ff_chain_report report;
    SCOPED_ARRAY struct array u = itk_field_of(&backend, &steps, &sampled, writer.type, &report);
    writer_write(&writer, &u);
    warn_if_undefined(&u, arguments->files[0]);
    warn_if_unconverged(&report);
}

const struct subcommand compose_subcommand = {
    .name = "compose",
    .files = "OUT",
    .min_files = 1,
    .max_files = 1,
    .summary = "Write a chain of affines and fields as one ITK displacement field",
    .options =
        {
            CHAIN_OPTION_SPECS,
            [LIKE] = {"--like", "REF", "write on this image's grid (required)"},
        },
    .repeats = {[TRANSFORM] = true, [INVERSE] = true},
    .run = compose,
};
