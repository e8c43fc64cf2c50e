/* fastfields register: affine and diffeomorphic registration of a moving image to a fixed one. */
#include "displacement.h"
#include "io/preview.h"
#include "registration/optimise.h"
#include "report.h"
#include "subcommands.h"

enum { FIELD, WARPED, PNG, STIFFNESS };

/* The approximate peak memory for each voxel of the fixed image. */
enum { BYTES_PER_VOXEL = 130 };

/* A final LNCC below this gets a warning. docs/registration.md gives typical values. */
#define POOR_CORRELATION 0.7

static int check_images(const struct reader *fixed, const struct reader *moving) {
    const struct reader *const both[] = {fixed, moving};
    for (int i = 0; i < 2; i++)
        if (both[i]->header.volumes > 1)
            fail(both[i]->path, "has %" PRId64 " volumes, expected one", both[i]->header.volumes);
    const bool is_flat = fixed->header.grid.shape[2] == 1;
    if (is_flat != (moving->header.grid.shape[2] == 1))
        fail(both[!is_flat]->path, "is a single slice, but %s is a volume", both[is_flat]->path);
    require_memory(fixed->path, "its voxels",
                   BYTES_PER_VOXEL * (double)fixed->values_left + 16 * (double)moving->values_left);
    return is_flat ? 2 : 3;
}

static struct image read_image(struct reader *reader, struct array *voxels,
                               const struct backend *backend, int ndim) {
    const struct grid *grid = &reader->header.grid, flat = grid_for_ndim(grid, ndim, reader->path);
    *voxels =
        array_make((struct format){backend->device, ndim, voxel_type_real(false)}, grid->shape, 1);
    reader_read(reader, voxels);
    return image_normalise(voxels, &flat, reader->path);
}

static ff_warping linear_warping(const struct image *fixed, const struct image *moving) {
    return ff_warping_make(matrix_to_affine(moving->grid.to_world),
                           matrix_to_affine(fixed->grid.to_world), 1);
}

static void draw(struct preview *preview, enum preview_row row, const ff_chain *chain,
                 const struct image *fixed, struct image *moving) {
    SCOPED_ARRAY struct array moved = array_make(fixed->voxels.format, fixed->grid.shape, 1);
    const ff_warping linear = linear_warping(fixed, moving);
    require(ff_warp(preview->backend->ctx, TENSOR(&moved), TENSOR(&moving->voxels), chain, &linear,
                    NULL));
    array_download(&moved);
    preview_overlay(preview, row, &fixed->voxels, &moved);
}

/* As `fastfields warp` does by default. `out` is scratch. */
static void write_warped(struct writer *writer, ff_context *ctx, struct array *out,
                         struct array *in, const ff_chain *chain, ff_warping warping) {
    array_upload(in);
    require(ff_background(ctx, &warping.fill, TENSOR(in), chain->ndim));
    require(ff_warp(ctx, TENSOR(out), TENSOR(in), chain, &warping, NULL));
    array_download(out);
    writer_write(writer, out);
}

static void register_images(const struct arguments *arguments) {
    const char *const *option = arguments->option;
    if (!option[FIELD]) fail_usage("register", "needs --field OUT");
    const double stiffness =
        option[STIFFNESS] ? parse_positive(option[STIFFNESS], "--stiffness") : 1;
    if (stiffness < 1e-2 || stiffness > 1e6)
        fail_usage("--stiffness", "got %g, expected 0.01 to 1e6", stiffness);
    SCOPED_BACKEND struct backend backend = backend_open(arguments->device, arguments->threads);
    SCOPED_READER struct reader fixed_file = reader_open(arguments->files[0], arguments->xform);
    SCOPED_READER struct reader moving_file = reader_open(arguments->files[1], arguments->xform);
    reader_require_real(&fixed_file, "be registered");
    reader_require_real(&moving_file, "be registered");
    const int ndim = check_images(&fixed_file, &moving_file);
    const struct grid *grid = &fixed_file.header.grid;
    const struct header of_field = header_make(grid, voxel_type_real(false), ndim);
    const struct header of_warped =
        header_derive(&moving_file.header, grid, voxel_type_real(false));
    struct writer field = writer_open(option[FIELD], &of_field), warped = {0};
    if (option[WARPED]) warped = writer_open(option[WARPED], &of_warped);
    SCOPED(preview_free) struct preview preview = {0};
    if (option[PNG]) preview = preview_open(option[PNG], &backend, grid, grid, PREVIEW_OVERLAY);

    SCOPED_ARRAY struct array fixed_voxels = {0}, moving_voxels = {0};
    SCOPED(image_free) struct image fixed = read_image(&fixed_file, &fixed_voxels, &backend, ndim);
    SCOPED(image_free)
    struct image moving = read_image(&moving_file, &moving_voxels, &backend, ndim);
    const struct registration result = optimise_registration(&backend, &fixed, &moving, stiffness);
    SCOPED_ARRAY struct array u = result.displacement;
    if (!(matrix_determinant(result.affine) > 0))
        fail(moving_file.path, "has too little in common with %s to be registered",
             fixed_file.path);

    if (result.correlation < POOR_CORRELATION)
        report_warning(moving_file.path,
                       "matches %s poorly, with a local correlation of %.2f; see --png",
                       fixed_file.path, result.correlation);

    const ff_affine to_world = matrix_to_affine(fixed.grid.to_world);
    ff_transform steps[] = {ff_transform_displacements(TENSOR(&u), to_world),
                            ff_transform_affine(matrix_to_affine(result.affine))};
    steps[0].field_matrix = to_world; /* u is in voxels */
    const ff_chain identity = ff_chain_make(ndim, NULL, 0), chain = ff_chain_make(ndim, steps, 2);
    if (option[PNG]) {
        draw(&preview, PREVIEW_BEFORE, &identity, &fixed, &moving);
        draw(&preview, PREVIEW_AFTER, &chain, &fixed, &moving);
    }
    if (option[WARPED])
        write_warped(&warped, backend.ctx, &fixed_voxels, &moving_voxels, &chain,
                     linear_warping(&fixed, &moving));
    SCOPED_ARRAY struct array total = itk_field_of(&backend, &chain, &fixed.grid, field.type, NULL);
    writer_write(&field, &total);
}

const struct subcommand register_subcommand = {
    .name = "register",
    .files = "FIXED MOVING",
    .min_files = 2,
    .max_files = 2,
    .summary = "Register MOVING to FIXED, by an affine and a diffeomorphic deformation",
    .options =
        {
            [FIELD] = {"--field", "OUT", "write both as one ITK displacement field (required)"},
            [WARPED] = {"--warped", "FILE", "write MOVING on FIXED's grid"},
            [PNG] = {"--png", "FILE", "draw FIXED in magenta and MOVING in green"},
            [STIFFNESS] = {"--stiffness", "S",
                           "regularisation weight; higher deforms less (default: 1)"},
        },
    .run = register_images,
};
