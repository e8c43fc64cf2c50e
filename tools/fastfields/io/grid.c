#include "grid.h"

#include "report.h"

/* In voxels. It exceeds the effect of rounding a header to float32. */
#define ROUNDING 1e-3

/* ITK opens a file that has no qform only if its cosines are below about 2e-4. */
#define SLIGHT_SHEAR 1e-3

static double millimetres_per_unit(const nifti_2_header *raw) {
    switch (XYZT_TO_SPACE(raw->xyzt_units)) {
    case NIFTI_UNITS_METER: return 1e3;
    case NIFTI_UNITS_MICRON: return 1e-3;
    default: return 1;
    }
}

static matrix voxel_scaling(const nifti_2_header *raw) {
    matrix scaling = matrix_identity();
    for (int d = 0; d < 3; d++)
        if (isnormal(raw->pixdim[d + 1])) scaling.m[d][d] = fabs(raw->pixdim[d + 1]);
    return scaling;
}

static double zero_if_nan(double value) {
    return isnan(value) ? 0 : value;
}

static matrix qform_of(const nifti_2_header *raw) {
    matrix rigid = nifti_quatern_to_dmat44(zero_if_nan(raw->quatern_b), zero_if_nan(raw->quatern_c),
                                           zero_if_nan(raw->quatern_d), zero_if_nan(raw->qoffset_x),
                                           zero_if_nan(raw->qoffset_y), zero_if_nan(raw->qoffset_z),
                                           1, 1, 1, raw->pixdim[0]);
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

/* How far a map from voxels to voxels moves a corner of the image along an axis. */
static double corner_shift(matrix map, const int64_t shape[3], int axis) {
    double largest = 0;
    for (int corner = 0; corner < 8; corner++) {
        double at[3];
        for (int d = 0; d < 3; d++) at[d] = (corner >> d & 1) ? (double)(shape[d] - 1) : 0;
        largest = fmax(largest, fabs(matrix_map_point(&map, at, axis) - at[axis]));
    }
    return largest;
}

/* How far apart the qform and the sform put a corner of the image, in voxels. */
static double form_mismatch(const nifti_2_header *raw) {
    matrix map = matrix_product(matrix_inverse(sform_of(raw)), qform_of(raw));
    double largest = 0;
    for (int d = 0; d < 3; d++) largest = fmax(largest, corner_shift(map, raw->dim + 1, d));
    return largest;
}

static bool uses_sform(const nifti_2_header *raw, enum xform xform, const char *path) {
    if (raw->sform_code <= 0 || raw->qform_code <= 0) return raw->sform_code > 0;
    if (xform != XFORM_DEFAULT) return xform == XFORM_SFORM;
    if (!matrix_is_invertible(sform_of(raw))) {
        report_warning(path, "its sform is singular or not finite; using the qform");
        return false;
    }
    if (form_mismatch(raw) > 0.25)
        report_warning(path, "sform and qform differ by %.1f voxels; using the sform (see --xform)",
                       form_mismatch(raw));
    return true;
}

/* Writers often leave the size unset along an axis of one voxel, where it does not matter. */
static struct grid grid_from_pixdim(const nifti_2_header *raw, const char *path) {
    for (int d = 1; d <= 3; d++)
        if (raw->dim[d] > 1 && !isnormal(raw->pixdim[d]))
            report_warning(path, "pixdim[%d] is %g; assuming 1, as ITK does", d, raw->pixdim[d]);
    if (raw->qform_code > 0)
        return (struct grid){.to_world = qform_of(raw), raw->qform_code, "qform"};
    report_warning(path, "no sform or qform; assuming LPS axes and origin 0, as ITK does");
    matrix lps_axes = matrix_product(matrix_diagonal(-1, -1, 1), voxel_scaling(raw));
    return (struct grid){.to_world = lps_axes, NIFTI_XFORM_UNKNOWN, "pixdim"};
}

static void reverse_negative_axes(matrix *to_world, const nifti_2_header *raw, const char *path) {
    for (int d = 0; d < 3 && d < raw->dim[0]; d++) {
        if (!isnormal(raw->pixdim[d + 1]) || raw->pixdim[d + 1] > 0) continue;
        report_warning(path, "pixdim[%d] is negative; reversing that axis, as ITK does%s", d + 1,
                       raw->sform_code > 0 ? " (--xform sform does not)" : "");
        for (int row = 0; row < 3; row++) to_world->m[row][d] *= -1;
    }
}

struct grid grid_from_header(const nifti_2_header *raw, enum xform xform, const char *path) {
    struct grid grid = uses_sform(raw, xform, path)
                           ? (struct grid){.to_world = sform_of(raw), raw->sform_code, "sform"}
                           : grid_from_pixdim(raw, path);
    grid.has_qform = raw->qform_code > 0;
    if (!matrix_is_invertible(grid.to_world))
        fail(path, "its %s is singular or not finite", grid.source);
    if (xform != XFORM_SFORM || raw->sform_code <= 0)
        reverse_negative_axes(&grid.to_world, raw, path);

    double unit = millimetres_per_unit(raw);
    grid.to_world = matrix_product(matrix_diagonal(unit, unit, unit), grid.to_world);
    for (int d = 0; d < 3; d++) {
        grid.shape[d] = raw->dim[d + 1];
        grid.pixdim[d] = isnormal(raw->pixdim[d + 1]) ? fabs(raw->pixdim[d + 1]) : 1;
    }
    return grid;
}

double grid_cosine(const struct grid *grid, int a, int b) {
    const matrix *map = &grid->to_world;
    double dot = 0;
    for (int row = 0; row < 3; row++) dot += map->m[row][a] * map->m[row][b];
    return dot / (matrix_column_length(*map, a) * matrix_column_length(*map, b));
}

/* A qform cannot hold a shear, but ITK does not open a sheared file without one. So the nearest
 * rotation is written wherever ITK could open the grid's own file. */
static bool gets_qform(const struct grid *grid) {
    for (int d = 0; d < 3; d++)
        if (fabs(grid_cosine(grid, d, (d + 1) % 3)) > SLIGHT_SHEAR) return grid->has_qform;
    return true;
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
    raw->qform_code = gets_qform(grid) ? raw->sform_code : NIFTI_XFORM_UNKNOWN;
    raw->xyzt_units = NIFTI_UNITS_MM | XYZT_TO_TIME(raw->xyzt_units);
}

bool grids_share_slices(const struct grid *a, const struct grid *b, int axis) {
    const matrix map = grid_map(a, matrix_identity(), b);
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            if (row != column && fabs(map.m[row][column]) > ROUNDING) return false;
    return a->shape[axis] == b->shape[axis] && corner_shift(map, a->shape, axis) <= ROUNDING;
}

bool grids_match(const struct grid *a, const struct grid *b) {
    return grids_share_slices(a, b, 0) && grids_share_slices(a, b, 1) &&
           grids_share_slices(a, b, 2);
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

matrix grid_map(const struct grid *from, matrix world_map, const struct grid *to) {
    return matrix_product(matrix_inverse(to->to_world), matrix_product(world_map, from->to_world));
}
