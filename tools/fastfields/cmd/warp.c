/* fastfields warp: resamples an image through an affine, a deformation field, or both. */
#include "report.h"
#include "reslice.h"
#include "subcommands.h"
#include "transform/transform.h"

enum { LIKE, AFFINE, FIELD, FIELD_KIND, BOUND, RESLICE_OPTIONS };

static struct field open_field(const struct arguments *arguments) {
    const char *const *option = arguments->option;
    enum field_kind kind = field_kind_named(option[FIELD_KIND]);
    if (option[FIELD]) return field_open(option[FIELD], kind, arguments->xform);
    if (option[FIELD_KIND]) fail_usage("--field-kind", "needs --field");
    return (struct field){0};
}

static struct geometry find_geometry(const struct arguments *arguments, const struct reader *in,
                                     const struct field *field) {
    const char *const *option = arguments->option;
    struct {
        matrix map;
        int ndim;
    } affine = {matrix_identity(), field->ndim};
    if (option[AFFINE]) {
        const struct transform_argument argument = {option[AFFINE], .form = FORM_AFFINE};
        SCOPED(transform_close) struct transform read = transform_open(&argument, arguments->xform);
        affine.map = read.affines.maps[0];
        affine.ndim = read.ndim;
    }
    if (option[FIELD] && affine.ndim != field->ndim)
        fail(option[AFFINE], "is %d-D, but %s is %d-D", affine.ndim, option[FIELD], field->ndim);

    const struct reader *model = option[FIELD] ? &field->reader : in;
    struct grid out = option[LIKE] ? read_grid(option[LIKE], arguments->xform) : model->header.grid;
    struct grid source = in->header.grid, sampled = out;
    if (affine.ndim == 2) {
        source = grid_flatten(&source, in->path);
        sampled = grid_flatten(&out, option[LIKE] ? option[LIKE] : model->path);
    }
    matrix to_input = grid_map(&sampled, affine.map, &source);
    /* As in ITK, the position of a 2-D image along its normal is ignored, unless the transform is
     * 3-D. */
    bool is_parallel = out.shape[2] == 1 && hypot(to_input.m[2][0], to_input.m[2][1]) < 1e-4;
    bool planar = affine.ndim == 2 || (!affine.ndim && in->header.raw.dim[0] <= 2 && is_parallel);
    return (struct geometry){planar ? 2 : 3, out, sampled, to_input, .resizes = false};
}

static void choose_bound(struct method *method, const char *name) {
    if (ff_bound_from_name(&method->bound, name) != FF_OK || method->bound > FF_BOUND_DFT)
        fail_usage("--bound", "'%s' is not zero, replicate, dct1, dct2, dst1, dst2 or dft", name);
    if (method->labels && (method->bound == FF_BOUND_DST1 || method->bound == FF_BOUND_DST2))
        fail_usage("--bound", "%s would negate labels", name);
}

static void warp(const struct arguments *arguments) {
    const char *const *option = arguments->option;
    SCOPED(reslice_close) struct reslice reslice = reslice_open(arguments, RESLICE_OPTIONS);
    if (option[BOUND]) choose_bound(&reslice.method, option[BOUND]);
    SCOPED(field_close) struct field field = open_field(arguments);
    struct geometry geometry = find_geometry(arguments, &reslice.in, &field);
    reslice_run(&reslice, &geometry, option[FIELD] ? &field : NULL);
}

const struct subcommand warp_subcommand = {
    .name = "warp",
    .files = "IN OUT",
    .min_files = 2,
    .max_files = 2,
    .summary = "Resample an image through an affine, a deformation field, or both",
    .options =
        {
            [LIKE] = {"--like", "REF",
                      "write on this image's grid (default: the field's, or IN's)"},
            [AFFINE] = {"--affine", "FILE",
                        "output to input: ITK text, ANTs .mat, or 4x4 in RAS mm"},
            [FIELD] = {"--field", "FILE", "an ITK, ANTs or SPM field; it acts before the affine"},
            [FIELD_KIND] = FIELD_KIND_SPEC,
            [BOUND] = {"--bound", "NAME",
                       "zero, replicate, dct1, dct2, dst1, dst2, dft (default: by order)"},
            [RESLICE_OPTIONS] = RESLICE_OPTION_SPECS,
        },
    .run = warp,
};
