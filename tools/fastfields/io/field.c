#include "field.h"

#include "options.h"
#include "report.h"
#include "resample.h"

enum field_kind field_kind_of(const struct header *header) {
    const nifti_2_header *raw = &header->raw;
    if (raw->intent_code != NIFTI_INTENT_DISPVECT && raw->intent_code != NIFTI_INTENT_VECTOR)
        return FIELD_FROM_INTENT;
    return strncmp(raw->intent_name, "Mapping", sizeof raw->intent_name) ? FIELD_ITK : FIELD_SPM;
}

enum field_kind field_kind_named(const char *name) {
    return (enum field_kind)parse_either(name, "--field-kind", "itk", "spm");
}

struct field field_open(const char *path, enum field_kind kind, enum xform xform) {
    struct reader reader = reader_open(path, xform);
    const struct header *header = &reader.header;
    int64_t components = header->volumes;
    if (components != 3 && (components != 2 || header->grid.shape[2] > 1))
        fail(path, "not a field: it has %" PRId64 " value%s a voxel, expected 3 (or 2 in 2-D)",
             components, components == 1 ? "" : "s");
    if (kind == FIELD_FROM_INTENT) {
        if (header->raw.dim[5] != components)
            fail(path, "is not 5-D like the fields of ITK and SPM; if it follows the convention of "
                       "one, give --field-kind itk or spm");
        kind = field_kind_of(header);
    }
    if (kind == FIELD_FROM_INTENT)
        fail(path, "intent %d does not say what the field holds; give --field-kind itk or spm",
             header->raw.intent_code);
    return (struct field){reader, kind, (int)components};
}

void field_close(struct field *field) {
    reader_close(&field->reader);
}

static void subtract_own_position(struct array *positions, const struct grid *grid) {
    int64_t plane = grid_voxels(grid);
    for (int64_t i = 0; i < plane; i++) {
        double own[3];
        grid_position(grid, i, own);
        for (int d = 0; d < positions->format.ndim; d++)
            array_set(positions, i + d * plane, array_get(positions, i + d * plane) - own[d]);
    }
}

static void map_vectors(struct array *vectors, const matrix *map) {
    int ndim = vectors->format.ndim;
    int64_t plane = vectors->strides[ndim];
    for (int64_t i = 0; i < plane; i++) {
        double vector[3] = {0};
        for (int d = 0; d < ndim; d++) vector[d] = array_get(vectors, i + d * plane);
        for (int d = 0; d < ndim; d++)
            array_set(vectors, i + d * plane, matrix_map_vector(map, vector, d));
    }
}

/* On the field's own grid, but in voxels of `grid`. */
static struct array read_displacement(struct field *field, const struct grid *own,
                                      const struct grid *grid, struct format format) {
    struct array vectors = array_make(format, own->shape, field->ndim);
    reader_read(&field->reader, &vectors);
    matrix to_voxels = matrix_inverse(grid->to_world);
    if (field->kind == FIELD_SPM)
        subtract_own_position(&vectors, own);
    else if (field->reader.header.raw.intent_code != NIFTI_INTENT_DISPVECT)
        to_voxels = matrix_product(to_voxels, matrix_diagonal(-1, -1, 1));
    map_vectors(&vectors, &to_voxels);
    return vectors;
}

static bool is_same_grid(const struct grid *a, const struct grid *b) {
    matrix map = grid_map(a, matrix_identity(), b);
    for (int row = 0; row < 3; row++) {
        if (a->shape[row] != b->shape[row]) return false;
        for (int column = 0; column < 4; column++)
            if (map.m[row][column] != (row == column)) return false;
    }
    return true;
}

static struct array read_onto(struct field *field, const struct grid *own, const struct grid *grid,
                              const struct backend *backend, struct format format) {
    SCOPED_ARRAY struct array stored = read_displacement(field, own, grid, format);
    /* Outside its grid, an ITK field has zero displacement. An SPM field is undefined there, so it
     * is given a displacement that leaves any image. */
    const double far_away = 1e12;
    const struct resampler linear = {
        .backend = backend,
        .map = grid_map(grid, matrix_identity(), own),
        .order = 1,
        .bound = FF_BOUND_REPLICATE,
        .outside_value = field->kind == FIELD_SPM ? far_away : 0,
    };
    struct array displacement = array_make(format, grid->shape, field->ndim);
    for (int d = 0; d < field->ndim; d++) {
        struct array to = array_channel(&displacement, d), from = array_channel(&stored, d);
        resample(&linear, &to, &from);
    }
    return displacement;
}

struct array field_read(struct field *field, const struct grid *grid, const struct backend *backend,
                        struct format format) {
    const struct grid own = field_grid(field);
    struct array displacement = is_same_grid(&own, grid)
                                    ? read_displacement(field, &own, grid, format)
                                    : read_onto(field, &own, grid, backend, format);
    array_upload(&displacement);
    return displacement;
}

struct grid field_grid(const struct field *field) {
    const struct grid *grid = &field->reader.header.grid;
    return field->ndim == 2 ? grid_flatten(grid, field->reader.path) : *grid;
}

struct format field_format(const struct field *field, const struct backend *backend) {
    return (struct format){backend->device, field->ndim,
                           voxel_type_real(voxel_type_is_wide(field->reader.header.type))};
}

void field_transform(struct array *u, const matrix *map, const matrix *origin) {
    const int ndim = u->format.ndim;
    const int64_t plane = u->strides[ndim];
    double p[3] = {0}, moved[3] = {0};
    for (int64_t i = 0; i < plane; i++) {
        for (int d = 0; d < ndim; d++) moved[d] = p[d] + array_get(u, i + d * plane);
        for (int d = 0; d < ndim; d++)
            array_set(u, i + d * plane,
                      matrix_map_point(map, moved, d) - matrix_map_point(origin, p, d));
        for (int d = 0; d < ndim && ++p[d] == (double)u->shape[d]; d++) p[d] = 0;
    }
}

void field_write(struct writer *writer, struct array *u, const matrix *to_world,
                 const struct grid *grid) {
    const matrix to_lps = matrix_diagonal(-1, -1, 1);
    const matrix map = matrix_product(to_lps, *to_world),
                 origin = matrix_product(to_lps, grid->to_world);
    field_transform(u, &map, &origin);
    writer_write(writer, u);
}
