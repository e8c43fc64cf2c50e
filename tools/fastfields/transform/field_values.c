#include "field_values.h"

enum { SAMPLES = 1 << 16 };

/* Of the forward differences along one axis. */
struct differences {
    double count, sum[3], sum_of_squares;
};

/* False where the field is masked, with NaN or with zeros. */
static bool read_vector(const struct array *field, int64_t voxel, double vector[3]) {
    const int ndim = field->format.ndim;
    double size = 0;
    for (int d = 0; d < ndim; d++) {
        vector[d] = array_get(field, voxel + d * field->strides[ndim]);
        size += fabs(vector[d]);
    }
    return size > 0 && isfinite(size);
}

static struct differences sample_differences(const struct array *field, int axis) {
    const int64_t voxels = field->strides[field->format.ndim], stride = field->strides[axis];
    /* A step that is not a whole number cannot fall in time with the rows. */
    const double step = fmax(1, M_SQRT2 * (double)voxels / SAMPLES);
    struct differences differences = {0};
    for (int64_t sample = 0, voxel = 0; voxel < voxels;
         voxel = (int64_t)(step * (double)++sample)) {
        double here[3] = {0}, next[3] = {0};
        if (voxel / stride % field->shape[axis] == field->shape[axis] - 1 ||
            !read_vector(field, voxel, here) || !read_vector(field, voxel + stride, next))
            continue;
        differences.count++;
        for (int d = 0; d < 3; d++) {
            differences.sum[d] += next[d] - here[d];
            differences.sum_of_squares += (next[d] - here[d]) * (next[d] - here[d]);
        }
    }
    return differences;
}

/* The symmetric Dirichlet energy: the sum of (s - 1/s)^2 over the singular values. It is 0 for a
 * rotation, and infinite here for a reflection. */
static double distortion(matrix jacobian) {
    if (!(matrix_determinant(jacobian) > 0)) return INFINITY;
    const matrix inverse = matrix_inverse(jacobian);
    double energy = -6;
    for (int d = 0; d < 3; d++)
        energy +=
            pow(matrix_column_length(jacobian, d), 2) + pow(matrix_column_length(inverse, d), 2);
    return energy;
}

/* Its distortion is less than that of scaling by about 3, and a quarter of the other's at most. */
static bool is_clearly_better(double energy, double other) {
    return energy < 20 && 4 * energy <= other;
}

/* If G is the mean gradient, the mean Jacobian is G for positions and I + G for displacements. The
 * right reading is the one that is close to a rotation. */
struct field_evidence field_values_examine(const struct array *field, matrix frame) {
    matrix as_positions = frame, as_displacements = frame;
    double count = 0, variance = 0;
    for (int axis = 0; axis < field->format.ndim; axis++) {
        const struct differences differences = sample_differences(field, axis);
        if (differences.count == 0) continue;
        count += differences.count;
        double spread = differences.sum_of_squares / differences.count;
        for (int d = 0; d < 3; d++) {
            const double mean = differences.sum[d] / differences.count;
            as_positions.m[d][axis] = mean;
            as_displacements.m[d][axis] += mean;
            spread -= mean * mean;
        }
        variance += spread / pow(matrix_column_length(frame, axis), 2);
    }
    const matrix to_voxels = matrix_inverse(frame);
    const double positions = distortion(matrix_product(as_positions, to_voxels)),
                 displacements = distortion(matrix_product(as_displacements, to_voxels));
    struct field_evidence evidence = {VALUES_UNKNOWN, variance < 1};
    if (count == 0 || is_clearly_better(displacements, positions))
        evidence.values = VALUES_DISPLACEMENTS;
    else if (is_clearly_better(positions, displacements))
        evidence.values = VALUES_POSITIONS;
    return evidence;
}
