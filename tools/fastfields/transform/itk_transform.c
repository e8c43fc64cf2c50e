#include "itk_transform.h"

#include "report.h"
#include "scoped.h"

static matrix rotation_about(int axis, double angle) {
    int a = (axis + 1) % 3, b = (axis + 2) % 3;
    matrix rotation = matrix_identity();
    rotation.m[a][a] = rotation.m[b][b] = cos(angle);
    rotation.m[b][a] = sin(angle);
    rotation.m[a][b] = -sin(angle);
    return rotation;
}

/* nifti_quatern_to_dmat44 would round any angle within 0.04 degrees of a half turn. */
static matrix quaternion_matrix(double x, double y, double z, double w) {
    return (matrix){{{w * w + x * x - y * y - z * z, 2 * (x * y - z * w), 2 * (x * z + y * w), 0},
                     {2 * (x * y + z * w), w * w - x * x + y * y - z * z, 2 * (y * z - x * w), 0},
                     {2 * (x * z - y * w), 2 * (y * z + x * w), w * w - x * x - y * y + z * z, 0},
                     {0, 0, 0, 1}}};
}

/* The linear part of each type, from its parameters. */

static matrix identity(const double *p) {
    (void)p;
    return matrix_identity();
}

static matrix rows_2d(const double *p) {
    return (matrix){{{p[0], p[1], 0, 0}, {p[2], p[3], 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};
}

static matrix rows_3d(const double *p) {
    matrix linear = matrix_identity();
    for (int i = 0; i < 9; i++) linear.m[i / 3][i % 3] = p[i];
    return linear;
}

static matrix scale_2d(const double *p) {
    return matrix_diagonal(p[0], p[1], 1);
}

static matrix scale_3d(const double *p) {
    return matrix_diagonal(p[0], p[1], p[2]);
}

static matrix log_scale(const double *p) {
    return matrix_diagonal(exp(p[0]), exp(p[1]), exp(p[2]));
}

static matrix euler_2d(const double *p) {
    return rotation_about(2, p[0]);
}

static matrix euler_zxy(const double *p) {
    return matrix_product(rotation_about(2, p[2]),
                          matrix_product(rotation_about(0, p[0]), rotation_about(1, p[1])));
}

static matrix euler_zyx(const double *p) {
    return matrix_product(rotation_about(2, p[2]),
                          matrix_product(rotation_about(1, p[1]), rotation_about(0, p[0])));
}

static matrix quaternion(const double *p) {
    return quaternion_matrix(p[0], p[1], p[2], p[3]);
}

/* The vector part of a unit quaternion, which rounding can leave slightly too long. */
static matrix versor(const double *p) {
    double length = hypot(hypot(p[0], p[1]), p[2]);
    if (length >= 1) return quaternion_matrix(p[0] / length, p[1] / length, p[2] / length, 0);
    return quaternion_matrix(p[0], p[1], p[2], sqrt((1 - length) * (1 + length)));
}

static matrix similarity_2d(const double *p) {
    return matrix_product(matrix_diagonal(p[0], p[0], 1), rotation_about(2, p[1]));
}

static matrix similarity_3d(const double *p) {
    return matrix_product(matrix_diagonal(p[6], p[6], p[6]), versor(p));
}

/* In this type and the next, ITK adds to the rotation instead of multiplying it. */
static matrix scale_versor(const double *p) {
    matrix linear = versor(p);
    for (int d = 0; d < 3; d++) linear.m[d][d] += p[6 + d] - 1;
    return linear;
}

static matrix scale_skew_versor(const double *p) {
    matrix linear = scale_versor(p);
    const double *skew = p + 9;
    for (int i = 0; i < 9; i++)
        if (i / 3 != i % 3) linear.m[i / 3][i % 3] += *skew++;
    return linear;
}

static matrix composed_versor(const double *p) {
    const matrix skew = {{{1, p[9], p[10], 0}, {0, 1, p[11], 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};
    return matrix_product(versor(p), matrix_product(scale_3d(p + 6), skew));
}

enum { NONE = -1, FIXED = -2 };

static const struct itk_type {
    const char *name;
    int ndim;
    int parameters;
    int translation, centre; /* where each starts among the parameters, or NONE, or FIXED */
    matrix (*linear_part)(const double *parameters);
} types[] = {
    {"AffineTransform", 2, 6, 4, FIXED, rows_2d},
    {"AffineTransform", 3, 12, 9, FIXED, rows_3d},
    {"MatrixOffsetTransformBase", 2, 6, 4, FIXED, rows_2d},
    {"MatrixOffsetTransformBase", 3, 12, 9, FIXED, rows_3d},
    {"CenteredAffineTransform", 2, 8, 6, 4, rows_2d},
    {"CenteredAffineTransform", 3, 15, 12, 9, rows_3d},
    {"FixedCenterOfRotationAffineTransform", 3, 12, 9, FIXED, rows_3d},
    {"ScalableAffineTransform", 3, 12, 9, FIXED, rows_3d},
    {"Rigid2DTransform", 2, 3, 1, FIXED, euler_2d},
    {"Rigid3DTransform", 3, 12, 9, FIXED, rows_3d},
    {"CenteredRigid2DTransform", 2, 5, 3, 1, euler_2d},
    {"Euler2DTransform", 2, 3, 1, FIXED, euler_2d},
    {"Euler3DTransform", 3, 6, 3, FIXED, euler_zxy},
    {"CenteredEuler3DTransform", 3, 9, 6, 3, euler_zxy},
    {"QuaternionRigidTransform", 3, 7, 4, FIXED, quaternion},
    {"VersorTransform", 3, 3, NONE, FIXED, versor},
    {"VersorRigid3DTransform", 3, 6, 3, FIXED, versor},
    {"Similarity2DTransform", 2, 4, 2, FIXED, similarity_2d},
    {"Similarity3DTransform", 3, 7, 3, FIXED, similarity_3d},
    {"CenteredSimilarity2DTransform", 2, 6, 4, 2, similarity_2d},
    {"ScaleVersor3DTransform", 3, 9, 3, FIXED, scale_versor},
    {"ScaleSkewVersor3DTransform", 3, 15, 3, FIXED, scale_skew_versor},
    {"ComposeScaleSkewVersor3DTransform", 3, 12, 3, FIXED, composed_versor},
    {"ScaleTransform", 2, 2, NONE, FIXED, scale_2d},
    {"ScaleTransform", 3, 3, NONE, FIXED, scale_3d},
    {"ScaleLogarithmicTransform", 3, 3, NONE, FIXED, log_scale},
    {"TranslationTransform", 2, 2, 0, NONE, identity},
    {"TranslationTransform", 3, 3, 0, NONE, identity},
    {"IdentityTransform", 2, 0, NONE, NONE, identity},
    {"IdentityTransform", 3, 0, NONE, NONE, identity},
    {"CompositeTransform", 2, 0, NONE, NONE, identity},
    {"CompositeTransform", 3, 0, NONE, NONE, identity},
};

static bool is_named(const struct itk_type *type, const char *name) {
    if (!starts_with(name, type->name)) return false;
    name += strlen(type->name);
    if (!starts_with(name, "_double_") && !starts_with(name, "_float_")) return false;
    return strcmp(strchr(name + 1, '_'), type->ndim == 2 ? "_2_2" : "_3_3") == 0;
}

static const struct itk_type *find_type(const char *name, const char *path) {
    for (int i = 0; i < COUNT_OF(types); i++)
        if (is_named(&types[i], name)) return &types[i];
    if (!strstr(name, "Transform"))
        fail(path, "type '%s' is not supported: it is not one of ITK's transforms", name);
    fail(path,
         "transform type '%s' is not supported; write it as a field with SimpleITK's "
         "TransformToDisplacementField, or load it with SimpleITK for fastfields.world in Python",
         name);
}

int itk_type_ndim(const char *type, const char *path) {
    return find_type(type, path)->ndim;
}

static void check_counts(const struct itk_type *type, const struct itk_transform *entry,
                         const char *path) {
    if (entry->parameters.count != type->parameters)
        fail(path, "%s has %d parameters, expected %d", entry->type, entry->parameters.count,
             type->parameters);
    const int count = entry->fixed.count, expected = type->centre == NONE ? 0 : type->ndim;
    const bool has_order_flag = type->linear_part == euler_zxy && count == 4;
    const bool omits_unused_centre = type->centre >= 0 && count == 0;
    if (count != expected && !has_order_flag && !omits_unused_centre)
        fail(path, "%s has %d fixed parameters, expected %d", entry->type, count, expected);
}

/* y = A (x - centre) + centre + translation, in LPS. */
matrix itk_transform_matrix(const struct itk_transform *entry, const char *path) {
    const struct itk_type *type = find_type(entry->type, path);
    check_counts(type, entry, path);
    const double *p = entry->parameters.value, *fixed = entry->fixed.value;
    /* Only an Euler transform has a fourth fixed parameter, which chooses the order. */
    matrix map = fixed[3] != 0 ? euler_zyx(p) : type->linear_part(p);
    double centre[3] = {0};
    for (int d = 0; d < type->ndim; d++)
        centre[d] = type->centre >= 0 ? p[type->centre + d] : fixed[d];
    for (int d = 0; d < type->ndim; d++)
        map.m[d][3] = (type->translation == NONE ? 0 : p[type->translation + d]) + centre[d] -
                      matrix_map_vector(&map, centre, d);
    return matrix_swap_ras_lps(map);
}
