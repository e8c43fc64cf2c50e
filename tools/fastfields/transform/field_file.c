#include "field_file.h"

#include "fsl.h"
#include "report.h"

struct field_file field_file_open(struct reader reader, const struct transform_name *name) {
    reader_require_real(&reader, "be a field");
    struct field_file field = {.reader = reader};
    field.convention = field_convention_choose(&field.reader.header, name);
    field.ndim = (int)field.reader.header.volumes;
    if (field.convention.kind == KIND_FSL && field.ndim == 2)
        fail(name->path, "has 2 values a voxel, but FSL's fields have 3");
    return field;
}

void field_file_close(struct field_file *field) {
    reader_close(&field->reader);
}

void field_file_start(struct field_file *field, DLDevice device) {
    const struct voxel_type *type = voxel_type_real(voxel_type_is_wide(field->reader.header.type));
    reader_start(&field->reader, (struct format){device, field->ndim, type}, field->ndim, NULL);
}

struct grid field_file_grid(const struct field_file *field) {
    const struct grid *grid = &field->reader.header.grid;
    return field->ndim == 2 ? grid_flatten(grid, field->reader.path) : *grid;
}

static enum field_values decide_values(const struct field_file *field) {
    const struct grid grid = field_file_grid(field);
    const matrix frame =
        field->convention.kind == KIND_FSL ? fsl_from_voxels(&grid) : grid.to_world;
    return field_values_examine(&field->voxels, frame).values;
}

static void refuse_itk_field_as_positions(const struct field_file *field) {
    const struct field_convention stated = field_convention_of(&field->reader.header);
    if (stated.kind != KIND_ITK) return;
    const matrix to_ras = field_file_grid(field).to_world;
    const matrix frame =
        stated.is_lps ? matrix_product(matrix_diagonal(-1, -1, 1), to_ras) : to_ras;
    const struct field_evidence evidence = field_values_examine(&field->voxels, frame);
    if (evidence.values == VALUES_DISPLACEMENTS && evidence.is_smooth)
        fail(field->reader.path, "has the header and the values of an ITK field of displacements, "
                                 "so its kind cannot be spm");
}

void field_file_wait(struct field_file *field) {
    field->voxels = reader_next(&field->reader);
    if (field->convention.values == VALUES_UNKNOWN) field->convention.values = decide_values(field);
    if (field->convention.kind == KIND_SPM) refuse_itk_field_as_positions(field);
    array_upload(&field->voxels);
    field->tensor = array_tensor(&field->voxels);
}
