/* fastfields invert: the field that undoes another. */
#include "io/field.h"
#include "nonfinite.h"
#include "registration/normal_equations.h"
#include "report.h"
#include "resample.h"
#include "subcommands.h"

enum { LIKE, FIELD_KIND };
enum { REFINEMENTS = 3 };

/* In the field's voxels, it maps p to affine (p + rest(p)). Beyond its grid, the rest is held. */
struct parts {
    const struct engine *engine;
    matrix affine;
    struct array rest, inverse;
};

static void parts_free(struct parts *parts) {
    array_free(&parts->rest);
    array_free(&parts->inverse);
}

static void bridge_gaps(struct array *u, const char *path) {
    bool has_gaps = false;
    for (int d = 0; d < u->format.ndim; d++) {
        struct array component = array_channel(u, d);
        SCOPED(holes_free) struct holes holes = holes_bridge(&component);
        has_gaps |= holes.kind != NULL;
        if (!isfinite(array_get(&component, 0))) fail(path, "has no finite displacement");
    }
    if (has_gaps)
        report_warning(path,
                       "is not finite at some voxels, which are filled from their neighbours");
}

/* Without its affine, a field moves little, so that its inverse lies on the same grid. */
static struct parts take_apart(struct field *field, const struct grid *grid,
                               const struct engine *engine) {
    const struct format format = field_format(field, engine);
    const char *path = field->reader.path;
    struct parts parts = {engine, .rest = field_read(field, grid, engine, format),
                          .inverse = array_make(format, grid->shape, field->ndim)};
    bridge_gaps(&parts.rest, path);
    parts.affine = best_affine(NULL, &parts.rest);
    const double volume = matrix_determinant(parts.affine);
    if (!(fabs(volume) > 1e-6)) fail(path, "collapses the image, and has no inverse");
    const matrix undo = matrix_inverse(parts.affine), identity = matrix_identity();
    field_transform(&parts.rest, &undo, &identity);
    array_send(&parts.rest);

    const ff_deforming held = ff_deforming_make(field->ndim, FF_BOUND_REPLICATE);
    ff_invert_report report;
    require(ff_invert(engine->ctx, TENSOR(&parts.inverse), TENSOR(&parts.rest), &held, &report));
    if (report.folded)
        report_warning(path, "folds at %" PRId64 " voxels, where it has no single inverse",
                       report.folded);
    return parts;
}

/* to = from + u(from), for positions in the field's voxels. */
static void move(const struct engine *engine, struct array *to, struct array *u,
                 struct array *from) {
    const ff_sampling linear = ff_sampling_make(1, FF_BOUND_REPLICATE);
    array_send(from);
    const DLTensor points = array_tensor(from);
    const ff_coords at = ff_coords_grid(&points);
    require(ff_pull(engine->ctx, TENSOR(to), TENSOR(u), &at, &linear));
    array_fetch(to);
    array_add(to, from, 1);
}

/* The largest distance in millimetres between two sets of positions, mapped to the world. */
static double largest_gap(struct array *a, const struct array *b, const matrix *to_world) {
    const int ndim = a->format.ndim;
    double largest = 0;
    array_add(a, b, -1);
    for (int64_t i = 0, plane = a->strides[ndim]; i < plane; i++) {
        double gap[3] = {0}, squared = 0;
        for (int d = 0; d < ndim; d++) gap[d] = array_get(a, i + d * plane);
        for (int d = 0; d < ndim; d++) squared += pow(matrix_map_vector(to_world, gap, d), 2);
        largest = fmax(largest, squared);
    }
    return sqrt(largest);
}

/* Where each voxel of `out` comes from, in the field's voxels. Interpolating the inverse gives a
 * first answer, and then takes out the error that the same interpolation makes nearby. */
static struct array find_sources(struct parts *parts, const struct grid *own,
                                 const struct grid *out) {
    const struct format format = parts->rest.format;
    const matrix to_world = matrix_product(own->to_world, parts->affine);
    const matrix to_rest = matrix_product(matrix_inverse(to_world), out->to_world);
    struct array sources = array_make(format, out->shape, format.ndim);
    SCOPED_ARRAY struct array goal = array_make(format, out->shape, format.ndim),
                              first = array_make(format, out->shape, format.ndim);
    SCOPED_ARRAY struct array reached = array_make(format, out->shape, format.ndim),
                              back = array_make(format, out->shape, format.ndim);
    field_transform(&goal, &to_rest, &(matrix){0});
    move(parts->engine, &first, &parts->inverse, &goal);
    array_add(&sources, &first, 1);
    for (int round = 0;; round++) {
        move(parts->engine, &reached, &parts->rest, &sources);
        if (round == REFINEMENTS) break;
        move(parts->engine, &back, &parts->inverse, &reached);
        array_add(&back, &first, -1);
        array_add(&sources, &back, -1);
    }
    printf("largest residual: %.3g mm\n", largest_gap(&reached, &goal, &to_world));
    return sources;
}

static void invert(const struct arguments *arguments) {
    const char *const *option = arguments->option;
    SCOPED(engine_stop) struct engine engine = engine_start(arguments->device, arguments->threads);
    SCOPED(field_close)
    struct field field =
        field_open(arguments->files[0], field_kind_named(option[FIELD_KIND]), arguments->xform);
    const struct grid own = field_grid(&field);
    const struct grid written =
        option[LIKE] ? read_grid(option[LIKE], arguments->xform) : field.reader.header.grid;
    const struct grid out = field.ndim == 2 && option[LIKE] ? grid_flatten(&written, option[LIKE])
                            : option[LIKE]                  ? written
                                                            : own;
    const struct header header =
        header_make(&written, field_format(&field, &engine).type, field.ndim);
    struct writer writer = writer_open(arguments->files[1], &header);

    SCOPED(parts_free) struct parts parts = take_apart(&field, &own, &engine);
    SCOPED_ARRAY struct array sources = find_sources(&parts, &own, &out);
    const matrix identity = matrix_identity();
    SCOPED_ARRAY struct array indices = array_make(sources.format, out.shape, field.ndim);
    field_transform(&indices, &identity, &(matrix){0});
    array_add(&sources, &indices, -1);
    field_write(&writer, &sources, &own.to_world, &out);
}

const struct subcommand invert_subcommand = {
    .name = "invert",
    .files = "FIELD OUT",
    .fewest_files = 2,
    .most_files = 2,
    .summary = "Write the ITK displacement field that undoes a field",
    .options = {[LIKE] = {"--like", "REF", "write on this image's grid (default: the field's)"},
                [FIELD_KIND] = FIELD_KIND_SPEC},
    .run = invert,
};
