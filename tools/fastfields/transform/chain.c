#include "chain.h"

#include "fsl_frames.h"
#include "report.h"

/* NiftyReg writes 4x4 matrices for 2-D images too. */
static bool suits_2d(const struct transform *transform) {
    if (transform_is_field(transform) || transform->name.kind == KIND_ITK ||
        transform->name.kind == KIND_FSL)
        return transform->ndim == 2;
    for (int i = 0; i < transform->affines.count; i++) {
        const matrix *map = &transform->affines.maps[i];
        for (int d = 0; d < 4; d++)
            if (map->m[2][d] != (d == 2) || map->m[d][2] != (d == 2)) return false;
    }
    return true;
}

static int common_ndim(const struct chain *chain) {
    const struct transform *flat = NULL, *solid = NULL;
    for (int i = 0; i < chain->count; i++) {
        if (chain->transforms[i].ndim == 2) flat = &chain->transforms[i];
        if (!suits_2d(&chain->transforms[i])) solid = &chain->transforms[i];
    }
    if (flat && solid) fail(flat->name.path, "is 2-D, but %s is 3-D", solid->name.path);
    return chain->count == 0 ? 0 : flat ? 2 : 3;
}

static void note_affines(struct chain *chain, const struct transform *transform) {
    const char *path = transform->name.path;
    if (!transform->name.kind)
        fail(path,
             "a text matrix with this name is ambiguous; give it as fsl:%s if it is FLIRT's, or as "
             "ras:%s if it is in RAS mm, as greedy's and NiftyReg's are",
             path, path);
    const int count = transform->affines.count;
    if (count == 1) return;
    if (chain->volumes && chain->volumes != count)
        fail(path, "lists %d transforms, but %s lists %d", count, chain->list_path, chain->volumes);
    chain->volumes = count;
    chain->list_path = path;
}

static void note_field(struct chain *chain, const struct transform *transform) {
    const struct header *header = &transform->field.reader.header;
    chain->has_field = true;
    chain->has_wide_field |= voxel_type_is_wide(header->type);
    if (chain->grid) return;
    chain->grid = &header->grid;
    chain->grid_path = transform->name.path;
}

struct chain chain_open(const struct chain_request *request) {
    struct chain chain = {.count = request->count};
    if (chain.count == 0) return chain;
    chain.transforms = allocate_zeros((size_t)chain.count, sizeof *chain.transforms);
    chain.frames = allocate_zeros((size_t)chain.count, sizeof *chain.frames);
    chain.steps = allocate_zeros((size_t)chain.count, sizeof *chain.steps);
    for (int i = 0; i < chain.count; i++)
        chain.transforms[i] = transform_open(&request->arguments[i], request->xform);

    const struct transform *first = &chain.transforms[0];
    chain.grid = transform_output_image(first);
    chain.grid_path = first->inverse ? first->name.source : first->name.reference;
    for (int i = 0; i < chain.count; i++) {
        if (transform_is_field(&chain.transforms[i]))
            note_field(&chain, &chain.transforms[i]);
        else
            note_affines(&chain, &chain.transforms[i]);
    }
    chain.ndim = common_ndim(&chain);
    for (int i = 0; i < chain.count; i++)
        if (chain.transforms[i].name.kind == KIND_FSL)
            chain.frames[i] = fsl_frames_find(chain.transforms, i, request);
    return chain;
}

void chain_close(struct chain *chain) {
    for (int i = 0; i < chain->count; i++) transform_close(&chain->transforms[i]);
    free(chain->transforms);
    free(chain->frames);
    free(chain->steps);
}

void chain_start_reading(struct chain *chain, DLDevice device) {
    for (int i = 0; i < chain->count; i++)
        if (transform_is_field(&chain->transforms[i]))
            field_file_start(&chain->transforms[i].field, device);
}

static ff_transform affine_step(const struct transform *transform, const struct fsl_frames *frames,
                                int64_t volume) {
    matrix map = transform->affines.maps[transform->affines.count > 1 ? volume : 0];
    if (transform->name.kind == KIND_FSL) map = fsl_matrix_to_world(map, *frames);
    return ff_transform_affine(matrix_to_affine(map));
}

/* A FNIRT field includes its affine, so even a relative one is undefined beyond its grid. */
static ff_transform fnirt_step(const struct field_file *field, const struct fsl_frames *frames) {
    const matrix to_world =
        matrix_product(frames->reference, fsl_from_voxels(&field->reader.header.grid));
    const matrix origin = field->convention.values == VALUES_POSITIONS
                              ? matrix_diagonal(0, 0, 0)
                              : matrix_inverse(frames->reference);
    ff_transform step = ff_transform_positions(&field->tensor, matrix_to_affine(to_world));
    step.matrix = matrix_to_affine(matrix_product(frames->source, origin));
    step.field_matrix = matrix_to_affine(frames->source);
    return step;
}

static ff_transform field_step(struct field_file *field, const struct fsl_frames *frames) {
    if (!field->voxels.host) field_file_wait(field);
    if (field->convention.values == VALUES_UNKNOWN)
        fail(field->reader.path,
             "neither its header nor its values make clear whether it is relative (displacements) "
             "or absolute (positions); convert it to an ITK field, with wb_command "
             "-convert-warpfield for example");
    if (field->convention.kind == KIND_FSL) return fnirt_step(field, frames);
    const ff_affine to_world = matrix_to_affine(field_file_grid(field).to_world);
    if (field->convention.values == VALUES_POSITIONS)
        return ff_transform_positions(&field->tensor, to_world);
    ff_transform step = ff_transform_displacements(&field->tensor, to_world);
    if (field->convention.is_lps) step.field_matrix = matrix_to_affine(matrix_diagonal(-1, -1, 1));
    return step;
}

ff_chain chain_steps(struct chain *chain, int64_t volume) {
    for (int i = 0; i < chain->count; i++) {
        struct transform *transform = &chain->transforms[i];
        chain->steps[i] = transform_is_field(transform)
                              ? field_step(&transform->field, &chain->frames[i])
                              : affine_step(transform, &chain->frames[i], volume);
        chain->steps[i].inverse = transform->inverse;
    }
    return ff_chain_make(chain->ndim ? chain->ndim : 3, chain->steps, chain->count);
}
