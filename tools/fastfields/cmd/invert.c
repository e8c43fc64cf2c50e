/* fastfields invert: the inverse of a deformation field. */
#include "io/field.h"
#include "nonfinite.h"
#include "registration/normal_equations.h"
#include "report.h"
#include "resample.h"
#include "subcommands.h"

enum { LIKE, FIELD_KIND };
enum { REFINEMENTS = 3 };

/* The field as p -> affine (p + nonlinear(p)), in its own voxels. The nonlinear part is replicated
 * beyond its grid, and `inverse` is the inverse of that part alone. */
struct factors {
    const struct backend *backend;
    matrix affine;
    struct array nonlinear, inverse;
};

static void factors_free(struct factors *factors) {
    array_free(&factors->nonlinear);
    array_free(&factors->inverse);
}

static void fill_nonfinite(struct array *u, const char *path) {
    bool has_nonfinite = false;
    for (int d = 0; d < u->format.ndim; d++) {
        struct array component = array_channel(u, d);
        SCOPED(nonfinite_free) struct nonfinite nonfinite = nonfinite_fill(&component);
        has_nonfinite |= nonfinite.kind != NULL;
        if (!isfinite(array_get(&component, 0))) fail(path, "has no finite displacement");
    }
    if (has_nonfinite)
        report_warning(path,
                       "is not finite at some voxels, which are filled from their neighbours");
}

/* With its least-squares affine factored out, a field's displacements are small, so the same grid
 * can hold its inverse. */
static struct factors factorise(struct field *field, const struct grid *grid,
                                const struct backend *backend) {
    const struct format format = field_format(field, backend);
    const char *path = field->reader.path;
    struct factors factors = {backend, .nonlinear = field_read(field, grid, backend, format),
                              .inverse = array_make(format, grid->shape, field->ndim)};
    fill_nonfinite(&factors.nonlinear, path);
    factors.affine = least_squares_affine(NULL, &factors.nonlinear);
    const double volume = matrix_determinant(factors.affine);
    if (!(fabs(volume) > 1e-6))
        fail(path, "collapses the image (its affine part is singular), and has no inverse");
    const matrix inverse_affine = matrix_inverse(factors.affine), identity = matrix_identity();
    field_transform(&factors.nonlinear, &inverse_affine, &identity);
    array_upload(&factors.nonlinear);

    const ff_deforming deforming = ff_deforming_make(field->ndim, FF_BOUND_REPLICATE);
    ff_invert_report report;
    require(ff_invert(backend->ctx, TENSOR(&factors.inverse), TENSOR(&factors.nonlinear),
                      &deforming, &report));
    if (report.folded)
        report_warning(path, "folds at %" PRId64 " voxels, where its inverse is not unique",
                       report.folded);
    return factors;
}

/* to = from + u(from), for positions in the field's voxels. */
static void displace(const struct backend *backend, struct array *to, struct array *u,
                     struct array *from) {
    const ff_sampling linear = ff_sampling_make(1, FF_BOUND_REPLICATE);
    array_upload(from);
    const DLTensor points = array_tensor(from);
    const ff_coords at = ff_coords_grid(&points);
    require(ff_pull(backend->ctx, TENSOR(to), TENSOR(u), &at, &linear));
    array_download(to);
    array_add(to, from, 1);
}

/* The largest distance in millimetres between two sets of positions, mapped to the world. */
static double max_distance(struct array *a, const struct array *b, const matrix *to_world) {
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

/* The point, in the field's voxels, that the field maps to each voxel of `out`. Interpolating the
 * inverse gives an estimate, and defect correction then removes the interpolation error. */
static struct array find_preimages(struct factors *factors, const struct grid *own,
                                   const struct grid *out) {
    const struct format format = factors->nonlinear.format;
    const matrix to_world = matrix_product(own->to_world, factors->affine);
    const matrix to_nonlinear = matrix_product(matrix_inverse(to_world), out->to_world);
    struct array preimages = array_make(format, out->shape, format.ndim);
    SCOPED_ARRAY struct array target = array_make(format, out->shape, format.ndim),
                              first = array_make(format, out->shape, format.ndim);
    SCOPED_ARRAY struct array reached = array_make(format, out->shape, format.ndim),
                              back = array_make(format, out->shape, format.ndim);
    field_transform(&target, &to_nonlinear, &(matrix){0});
    displace(factors->backend, &first, &factors->inverse, &target);
    array_add(&preimages, &first, 1);
    for (int round = 0;; round++) {
        displace(factors->backend, &reached, &factors->nonlinear, &preimages);
        if (round == REFINEMENTS) break;
        displace(factors->backend, &back, &factors->inverse, &reached);
        array_add(&back, &first, -1);
        array_add(&preimages, &back, -1);
    }
    printf("largest residual: %.3g mm\n", max_distance(&reached, &target, &to_world));
    return preimages;
}

static void invert(const struct arguments *arguments) {
    const char *const *option = arguments->option;
    SCOPED_BACKEND struct backend backend = backend_open(arguments->device, arguments->threads);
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
        header_make(&written, field_format(&field, &backend).type, field.ndim);
    struct writer writer = writer_open(arguments->files[1], &header);

    SCOPED(factors_free) struct factors factors = factorise(&field, &own, &backend);
    SCOPED_ARRAY struct array preimages = find_preimages(&factors, &own, &out);
    const matrix identity = matrix_identity();
    SCOPED_ARRAY struct array indices = array_make(preimages.format, out.shape, field.ndim);
    field_transform(&indices, &identity, &(matrix){0});
    array_add(&preimages, &indices, -1);
    field_write(&writer, &preimages, &own.to_world, &out);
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
