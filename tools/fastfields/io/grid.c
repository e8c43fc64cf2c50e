#include "grid.h"

#include "report.h"

static double millimetres_per_unit(const nifti_2_header *raw) {
    switch (XYZT_TO_SPACE(raw->xyzt_units)) {
    case NIFTI_UNITS_METER: return 1e3;
    case NIFTI_UNITS_MICRON: return 1e-3;
    default: return 1;
    }
}

/* Writers often leave the size unset along an axis of one voxel. */
static matrix voxel_scaling(const nifti_2_header *raw) {
    matrix scaling = matrix_identity();
    for (int d = 0; d < 3; d++)
        if (raw->dim[d + 1] > 1 || isnormal(raw->pixdim[d + 1]))
            scaling.m[d][d] = fabs(raw->pixdim[d + 1]);
    return scaling;
}

static matrix qform_of(const nifti_2_header *raw) {
    matrix rigid =
        nifti_quatern_to_dmat44(raw->quatern_b, raw->quatern_c, raw->quatern_d, raw->qoffset_x,
                                raw->qoffset_y, raw->qoffset_z, 1, 1, 1, raw->pixdim[0]);
    return matrix_product(rigid, voxel_scaling(raw));
}

static void set_unit_normal(matrix *map, int column) {
    int a = (column + 1) % 3, b = (column + 2) % 3;
    for (int row = 0; row < 3; row++) {
        const double *next = map->m[(row + 1) % 3], *last = map->m[(row + 2) % 3];
        map->m[row][column] = next[a] * last[b] - last[a] * next[b];
    }
    double length = matrix_column_length(*map, column);
    for (int row = 0; row < 3; row++) map->m[row][column] /= length;
}

static matrix sform_of(const nifti_2_header *raw) {
    matrix sform = matrix_identity();
    for (int column = 0; column < 4; column++) {
        sform.m[0][column] = raw->srow_x[column];
        sform.m[1][column] = raw->srow_y[column];
        sform.m[2][column] = raw->srow_z[column];
    }
    for (int d = 0; d < 3; d++)
        if (raw->dim[d + 1] == 1 && matrix_column_length(sform, d) == 0) set_unit_normal(&sform, d);
    return sform;
}

/* How far apart the qform and the sform put a corner of the image, in voxels. */
static double form_mismatch(const nifti_2_header *raw) {
    matrix map = matrix_product(matrix_inverse(sform_of(raw)), qform_of(raw));
    double largest = 0;
    for (int corner = 0; corner < 8; corner++) {
        double at[3];
        for (int d = 0; d < 3; d++) at[d] = (corner >> d & 1) ? (double)(raw->dim[d + 1] - 1) : 0;
        for (int d = 0; d < 3; d++)
            largest = fmax(largest, fabs(matrix_map_point(&map, at, d) - at[d]));
    }
    return largest;
}

static struct grid choose_form(const nifti_2_header *raw, enum xform xform) {
    if (raw->sform_code > 0 && (xform != XFORM_QFORM || raw->qform_code <= 0))
        return (struct grid){.to_world = sform_of(raw), raw->sform_code, "sform"};
    if (raw->qform_code > 0)
        return (struct grid){.to_world = qform_of(raw), raw->qform_code, "qform"};
    matrix lps_axes = matrix_product(matrix_diagonal(-1, -1, 1), voxel_scaling(raw));
    return (struct grid){.to_world = lps_axes, NIFTI_XFORM_UNKNOWN, "pixdim"};
}

struct grid grid_from_header(const nifti_2_header *raw, enum xform xform, const char *path) {
    struct grid grid = choose_form(raw, xform);
    bool has_both = raw->sform_code > 0 && raw->qform_code > 0;
    if (!matrix_is_invertible(grid.to_world))
        fail(path, "its %s is singular or not finite%s", grid.source,
             has_both ? "; --xform chooses the other form" : "");
    if (has_both && xform == XFORM_DEFAULT && form_mismatch(raw) > 0.25)
        report_warning(path, "sform and qform differ by %.1f voxels; using the sform (see --xform)",
                       form_mismatch(raw));
    if (grid.space == NIFTI_XFORM_UNKNOWN)
        report_warning(path, "no sform or qform; assuming LPS axes and origin 0, as ITK does");

    double unit = millimetres_per_unit(raw);
    grid.to_world = matrix_product(matrix_diagonal(unit, unit, unit), grid.to_world);
    for (int d = 0; d < 3; d++) {
        grid.shape[d] = raw->dim[d + 1];
        grid.pixdim[d] = isnormal(raw->pixdim[d + 1]) ? fabs(raw->pixdim[d + 1]) : 1;
    }
    return grid;
}

static bool is_sheared(matrix map) {
    for (int a = 0; a < 3; a++) {
        int b = (a + 1) % 3;
        double dot = 0;
        for (int row = 0; row < 3; row++) dot += map.m[row][a] * map.m[row][b];
        if (fabs(dot) > 1e-4 * matrix_column_length(map, a) * matrix_column_length(map, b))
            return true;
    }
    return false;
}

static void set_qform(nifti_2_header *raw, matrix map) {
    double q[3], offset[3], size[3], handedness;
    nifti_dmat44_to_quatern(map, &q[0], &q[1], &q[2], &offset[0], &offset[1], &offset[2], &size[0],
                            &size[1], &size[2], &handedness);
    raw->quatern_b = q[0];
    raw->quatern_c = q[1];
    raw->quatern_d = q[2];
    raw->qoffset_x = offset[0];
    raw->qoffset_y = offset[1];
    raw->qoffset_z = offset[2];
    raw->pixdim[0] = handedness;
    for (int d = 0; d < 3; d++) raw->pixdim[d + 1] = size[d];
}

void grid_to_header(const struct grid *grid, nifti_2_header *raw) {
    for (int d = 0; d < 3; d++) raw->dim[d + 1] = grid->shape[d];
    for (int column = 0; column < 4; column++) {
        raw->srow_x[column] = grid->to_world.m[0][column];
        raw->srow_y[column] = grid->to_world.m[1][column];
        raw->srow_z[column] = grid->to_world.m[2][column];
    }
    set_qform(raw, grid->to_world);
    raw->sform_code = grid->space == NIFTI_XFORM_UNKNOWN ? NIFTI_XFORM_SCANNER_ANAT : grid->space;
    raw->qform_code = is_sheared(grid->to_world) ? NIFTI_XFORM_UNKNOWN : raw->sform_code;
    raw->xyzt_units = NIFTI_UNITS_MM | XYZT_TO_TIME(raw->xyzt_units);
}

int64_t grid_voxels(const struct grid *grid) {
    return grid->shape[0] * grid->shape[1] * grid->shape[2];
}

void grid_position(const struct grid *grid, int64_t index, double position[3]) {
    int64_t row = index / grid->shape[0], slice = row / grid->shape[1];
    double voxel[3] = {(double)(index % grid->shape[0]), (double)(row % grid->shape[1]),
                       (double)slice};
    for (int d = 0; d < 3; d++) position[d] = matrix_map_point(&grid->to_world, voxel, d);
}

struct grid grid_flatten(const struct grid *grid, const char *path) {
    if (grid->shape[2] > 1) fail(path, "is a 3-D volume, but the transform is 2-D");
    struct grid flat = *grid;
    flat.to_world = matrix_identity();
    const matrix *map = &grid->to_world;
    for (int d = 0; d < 2; d++) {
        double in_plane = hypot(map->m[0][d], map->m[1][d]) / matrix_column_length(*map, d);
        for (int row = 0; row < 2; row++)
            flat.to_world.m[row][d] = in_plane > 1e-3 ? map->m[row][d] / in_plane : 0;
        flat.to_world.m[d][3] = map->m[d][3];
    }
    if (!matrix_is_invertible(flat.to_world))
        fail(path, "is a slice that stands upright, but a 2-D transform acts on world x and y");
    return flat;
}

/* Removes rounding error, so that shifts of whole and half voxels are exact even between oblique
 * grids. */
static double snap(double value) {
    double simple = rint(value * 64) / 64;
    return fabs(value - simple) < 1e-10 ? simple : value;
}

matrix grid_map(const struct grid *from, matrix world_map, const struct grid *to) {
    matrix map =
        matrix_product(matrix_inverse(to->to_world), matrix_product(world_map, from->to_world));
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++) map.m[row][column] = snap(map.m[row][column]);
    return map;
}
