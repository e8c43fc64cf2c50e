/* fastfields warp: resamples an image through a chain of affines and deformation fields. */
#include <float.h>

#include "chain_options.h"
#include "report.h"
#include "subcommands.h"
#include "vectors.h"
#include "warp_volumes.h"

enum {
    AFFINE = CHAIN_OPTION_COUNT,
    FIELD,
    FIELD_KIND,
    LIKE,
    FILL,
    ANTIALIAS,
    VECTORS,
    BOUND,
    RESLICE_OPTIONS
};

static void check_short_form(const struct arguments *arguments) {
    const char *const *option = arguments->option;
    if (option[FIELD_KIND] && !option[FIELD]) fail_usage("--field-kind", "needs --field");
    if (arguments->repeated_count && (option[AFFINE] || option[FIELD]))
        fail_usage(option[AFFINE] ? "--affine" : "--field",
                   "does not mix with --transform or --inverse; give it as a --transform too");
}

static struct chain open_chain(const struct arguments *arguments, const struct grid *in,
                               const struct grid *like) {
    const char *const *option = arguments->option;
    if (arguments->repeated_count) return open_chain_options(arguments, in, like);
    struct transform_argument pair[2];
    int count = 0;
    if (option[FIELD])
        pair[count++] = (struct transform_argument){option[FIELD], .form = FORM_FIELD,
                                                    .field_kind = option[FIELD_KIND]};
    if (option[AFFINE])
        pair[count++] = (struct transform_argument){option[AFFINE], .form = FORM_AFFINE};
    return chain_open(&(struct chain_request){pair, count, arguments->xform, .in = in, like});
}

static struct warp_plan plan_geometry(const struct reslice *reslice, const struct chain *chain,
                                      const struct grid *out, const char *out_path) {
    const struct reader *in = &reslice->in;
    struct grid source = grid_for_ndim(&in->header.grid, chain->ndim, in->path);
    struct warp_plan plan = {chain->ndim == 2 ? 2 : 3, *out,
                             .sampled = grid_for_ndim(out, chain->ndim, out_path)};
    /* As in ITK, with no transform the position of a 2-D image along its normal is ignored. Its own
     * voxels then serve as the world. */
    const matrix to_input = grid_map(out, matrix_identity(), &in->header.grid);
    const bool is_parallel = out->shape[2] == 1 && hypot(to_input.m[2][0], to_input.m[2][1]) < 1e-4;
    if (chain->count == 0 && in->header.raw.dim[0] <= 2 && is_parallel) {
        plan.ndim = 2;
        plan.sampled.to_world = to_input;
        source.to_world = matrix_identity();
    }
    plan.warping = ff_warping_make(matrix_to_affine(source.to_world),
                                   matrix_to_affine(plan.sampled.to_world), reslice->method.order);
    return plan;
}

static ff_bound parse_bound(const char *name, const struct method *method) {
    ff_bound bound;
    if (ff_bound_from_name(&bound, name) != FF_OK || bound > FF_BOUND_DFT)
        fail_usage("--bound", "'%s' is not zero, replicate, dct1, dct2, dst1, dst2 or dft", name);
    if (method->labels && (bound == FF_BOUND_DST1 || bound == FF_BOUND_DST2))
        fail_usage("--bound", "%s would negate labels", name);
    return bound;
}

static double parse_fill(const char *text, const struct method *method,
                         const struct compound_type *compound) {
    const double fill = parse_number(text, "--fill");
    if (compound && compound->is_colour && !voxel_type_holds(method->type, fill))
        fail_usage("--fill", "got %s, but a colour's components are whole numbers from 0 to 255",
                   text);
    /* The library gives the fill to every component, which would make 1 into 1 + i. */
    if (compound && !compound->is_colour && fill != 0 && !isnan(fill))
        fail_usage("--fill", "got %s, expected 0 or nan for complex voxels", text);
    if (method->labels && !(fill == rint(fill) && fabs(fill) < 0x1p53))
        fail_usage("--fill", "a label must be a whole number below 2^53, got %s", text);
    const bool may_round = !method->labels && !method->type->is_integer && fabs(fill) <= FLT_MAX;
    if (!may_round && !voxel_type_holds(method->type, fill))
        fail_usage("--fill", "%s cannot store %s; see --dtype", method->type->name, text);
    return fill;
}

static void warp(const struct arguments *arguments) {
    const char *const *option = arguments->option;
    check_short_form(arguments);
    const enum vector_frame frame = parse_vectors(option[VECTORS]);
    SCOPED(reslice_close) struct reslice reslice = reslice_open(arguments, RESLICE_OPTIONS);
    const struct method *method = &reslice.method;
    if (method->labels && (frame == VECTORS_RAS || frame == VECTORS_LPS))
        fail_usage("--vectors", "labels cannot be turned");

    const struct grid *in = &reslice.in.header.grid;
    struct grid like;
    if (option[LIKE]) like = read_grid(option[LIKE], arguments->xform);
    SCOPED(chain_close) struct chain chain = open_chain(arguments, in, option[LIKE] ? &like : NULL);
    const struct grid *out = option[LIKE] ? &like : chain.grid ? chain.grid : in;
    const char *out_path = option[LIKE] ? option[LIKE]
                           : chain.grid ? chain.grid_path
                                        : reslice.in.path;
    struct warp_plan plan = plan_geometry(&reslice, &chain, out, out_path);
    if (option[BOUND]) plan.warping.bound = parse_bound(option[BOUND], method);
    const struct compound_type *compound = reslice.in.header.compound;
    if (option[FILL]) plan.warping.fill = parse_fill(option[FILL], method, compound);
    plan.fills_with_background = !option[FILL] && !method->labels && !compound;
    plan.warping.antialias = option[ANTIALIAS] != NULL;
    if (method->labels)
        plan.warping.content = FF_CONTENT_LABELS;
    else
        plan.warping.content = choose_content(frame, &reslice.in, &chain);
    warp_volumes(&reslice, &chain, &plan);
    reslice_print_timing(&reslice, "warped", true);
}

const struct subcommand warp_subcommand = {
    .name = "warp",
    .files = "IN OUT",
    .min_files = 2,
    .max_files = 2,
    .summary = "Resample an image through a chain of affines and fields, with one interpolation",
    .options =
        {
            CHAIN_OPTION_SPECS,
            [AFFINE] = {"--affine", "FILE", "short form, in place of a chain: an affine"},
            [FIELD] = {"--field", "FILE", "short form: a field, which acts before the affine"},
            [FIELD_KIND] = FIELD_KIND_SPEC,
            [LIKE] = {"--like", "REF",
                      "write on this image's grid (default: the first field's, or IN's)"},
            [FILL] = {"--fill", "VALUE",
                      "outside IN (default: 0, or its background if NaN or air)"},
            [ANTIALIAS] = {"--antialias", NULL, "smooth IN first where the output is coarser"},
            [VECTORS] = {"--vectors", "ras|lps|none",
                         "turn IN's vectors, in this frame (default: by its NIfTI intent)"},
            [BOUND] = {"--bound", "NAME",
                       "zero, replicate, dct1, dct2, dst1, dst2, dft (default: by order)"},
            [RESLICE_OPTIONS] = RESLICE_OPTION_SPECS,
        },
    .repeats = {[TRANSFORM] = true, [INVERSE] = true},
    .run = warp,
};
