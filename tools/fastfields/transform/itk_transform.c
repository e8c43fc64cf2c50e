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

static matrix no_linear_part(const struct itk_transform *entry) {
    (void)entry;
    return matrix_identity();
}

static matrix rows_2d(const struct itk_transform *entry) {
    const double *p = entry->parameters.value;
    return (matrix){{{p[0], p[1], 0, 0}, {p[2], p[3], 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};
}

static matrix rows_3d(const struct itk_transform *entry) {
    matrix linear = matrix_identity();
    for (int i = 0; i < 9; i++) linear.m[i / 3][i % 3] = entry->parameters.value[i];
    return linear;
}

static matrix euler_2d(const struct itk_transform *entry) {
    return rotation_about(2, entry->parameters.value[0]);
}

static matrix euler_3d(const struct itk_transform *entry) {
    const double *angle = entry->parameters.value;
    matrix x = rotation_about(0, angle[0]), y = rotation_about(1, angle[1]);
    bool zyx = entry->fixed.value[3] != 0;
    return matrix_product(rotation_about(2, angle[2]),
                          zyx ? matrix_product(y, x) : matrix_product(x, y));
}

static matrix versor(const struct itk_transform *entry) {
    const double *p = entry->parameters.value;
    return nifti_quatern_to_dmat44(p[0], p[1], p[2], 0, 0, 0, 1, 1, 1, 1);
}

static matrix similarity_2d(const struct itk_transform *entry) {
    const double *p = entry->parameters.value;
    return matrix_product(matrix_diagonal(p[0], p[0], 1), rotation_about(2, p[1]));
}

static matrix similarity_3d(const struct itk_transform *entry) {
    double scale = entry->parameters.value[6];
    return matrix_product(matrix_diagonal(scale, scale, scale), versor(entry));
}

static const struct kind {
    const char *name;
    int ndim;
    int parameters;
    int translation; /* where it starts among the parameters */
    bool has_centre;
    matrix (*linear_part)(const struct itk_transform *entry);
} kinds[] = {
    {"AffineTransform", 2, 6, 4, true, rows_2d},
    {"AffineTransform", 3, 12, 9, true, rows_3d},
    {"MatrixOffsetTransformBase", 2, 6, 4, true, rows_2d},
    {"MatrixOffsetTransformBase", 3, 12, 9, true, rows_3d},
    {"Euler2DTransform", 2, 3, 1, true, euler_2d},
    {"Euler3DTransform", 3, 6, 3, true, euler_3d},
    {"VersorRigid3DTransform", 3, 6, 3, true, versor},
    {"Similarity2DTransform", 2, 4, 2, true, similarity_2d},
    {"Similarity3DTransform", 3, 7, 3, true, similarity_3d},
    {"TranslationTransform", 2, 2, 0, false, no_linear_part},
    {"TranslationTransform", 3, 3, 0, false, no_linear_part},
    {"IdentityTransform", 2, 0, 0, false, no_linear_part},
    {"IdentityTransform", 3, 0, 0, false, no_linear_part},
    {"CompositeTransform", 2, 0, 0, false, NULL},
    {"CompositeTransform", 3, 0, 0, false, NULL},
};

static const struct kind *find_kind(const char *type, const char *path) {
    for (int i = 0; i < 2 * COUNT_OF(kinds); i++) {
        const struct kind *kind = &kinds[i / 2];
        char name[80];
        (void)snprintf(name, sizeof name, "%s_%s_%d_%d", kind->name, i % 2 ? "float" : "double",
                       kind->ndim, kind->ndim);
        if (strcmp(name, type) == 0) return kind;
    }
    fail(path, "transform type '%s' is not supported; convert it to an affine or a field", type);
}

void itk_check_type(const char *type, const char *path) {
    find_kind(type, path);
}

void numbers_append(struct numbers *numbers, double value) {
    if (numbers->count < COUNT_OF(numbers->value)) numbers->value[numbers->count] = value;
    numbers->count++;
}

static void check_counts(const struct kind *kind, const struct itk_transform *entry,
                         const char *path) {
    if (entry->parameters.count != kind->parameters)
        fail(path, "%s has %d parameters, expected %d", entry->type, entry->parameters.count,
             kind->parameters);
    int fixed = kind->has_centre ? kind->ndim : 0;
    bool has_order_flag = kind->linear_part == euler_3d && entry->fixed.count == 4;
    if (entry->fixed.count != fixed && !has_order_flag)
        fail(path, "%s has %d fixed parameters, expected %d", entry->type, entry->fixed.count,
             fixed);
}

/* y = A (x - centre) + centre + translation, in LPS. */
static matrix lps_map(const struct kind *kind, const struct itk_transform *entry) {
    matrix map = kind->linear_part(entry);
    const double *centre = entry->fixed.value;
    for (int d = 0; d < kind->ndim; d++)
        map.m[d][3] = entry->parameters.value[kind->translation + d] + centre[d] -
                      matrix_map_vector(&map, centre, d);
    return map;
}

void itk_chain_append(struct itk_chain *chain, const struct itk_transform *entry,
                      const char *path) {
    const struct kind *kind = find_kind(entry->type, path);
    struct affine *affine = &chain->affine;
    if (affine->ndim == 0)
        affine->map = matrix_identity();
    else if (!chain->is_composite)
        fail(path, "holds several transforms, but is not a CompositeTransform");
    else if (affine->ndim != kind->ndim)
        fail(path, "mixes 2-D and 3-D transforms");

    if (!kind->linear_part) {
        chain->is_composite = true;
        return;
    }
    check_counts(kind, entry, path);
    affine->ndim = kind->ndim;
    /* The last entry acts on the point first. */
    affine->map = matrix_product(affine->map, matrix_swap_ras_lps(lps_map(kind, entry)));
}
