/* fastfields compose: a chain of transforms as one ITK displacement field. */
#include "chain_options.h"
#include "displacement.h"
#include "report.h"
#include "subcommands.h"

enum { LIKE = CHAIN_OPTION_COUNT };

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
    const ff_chain_report report = write_itk_field(&writer, &backend, &steps, &sampled);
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
