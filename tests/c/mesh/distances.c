/* Distances to meshes, against a brute-force search of every face, and against solids whose insides
 * are known. */
#include "support/problems/mesh_shapes.h"

static double product_about(const double *origin, const double *a, const double *b) {
    double sum = 0;
    for (int d = 0; d < model.ndim; d++) sum += (a[d] - origin[d]) * (b[d] - origin[d]);
    return sum;
}

/* To a + s (b - a) + t (c - a). */
static double distance_to(const double *q, const double *const corner[3], double s, double t) {
    double at[3];
    for (int d = 0; d < 3; d++)
        at[d] =
            corner[0][d] + s * (corner[1][d] - corner[0][d]) + t * (corner[2][d] - corner[0][d]);
    return sqrt(product_about(q, at, at));
}

/* The minimum over the three edges, and over the projection onto the plane if that is inside. */
static double distance_to_face(const double *q, const int64_t *face) {
    double least = INFINITY;
    for (int k = 0; k < 3; k++) {
        const double *const c[] = {model.vertex[face[k]], model.vertex[face[(k + 1) % 3]],
                                   model.vertex[face[(k + 2) % 3]]};
        const double bb = product_about(c[0], c[1], c[1]), bc = product_about(c[0], c[1], c[2]),
                     cc = product_about(c[0], c[2], c[2]), qb = product_about(c[0], q, c[1]),
                     qc = product_about(c[0], q, c[2]), determinant = bb * cc - bc * bc;
        least = fmin(least, distance_to(q, c, fmin(fmax(qb / bb, 0), 1), 0));
        const double s = (qb * cc - qc * bc) / determinant, t = (qc * bb - qb * bc) / determinant;
        if (s >= 0 && t >= 0 && s + t <= 1) least = fmin(least, distance_to(q, c, s, t));
    }
    return least;
}

/* The vertex must be a corner of a face that is as near as any. */
static void expect_brute_force_distances(const subject *s) {
    const array *distance = s->array[DISTANCE];
    for (int64_t i = 0; i < distance->count; i++) {
        double least = INFINITY, of_vertex = INFINITY;
        for (int64_t f = 0; f < model.faces; f++) {
            const double own =
                distance_to_face(&s->array[POINTS]->value[i * model.ndim], model.face[f]);
            least = fmin(least, own);
            for (int k = 0; k < 3; k++)
                if (model.face[f][k] == (int64_t)s->array[VERTEX]->value[i])
                    of_vertex = fmin(of_vertex, own);
        }
        EXPECT(fabs(fabs(distance->value[i]) - least) <= 1e-12 + epsilon(distance->bits) * least &&
                   of_vertex <= least + 1e-12,
               "point %ld is at %.17g, not %.17g, and its vertex's faces at %.17g", (long)i,
               distance->value[i], least, of_vertex);
    }
}

TARGET_TEST(triangle_soups_match_brute_force) {
    for (int trial = 0; trial < trials(120); trial++) {
        release_arrays();
        start_model(2 + trial % 2);
        const int faces = trial < 40 ? 1 + trial / 2 : random_int(20, 150);
        const int vertices = random_int(1, 2 * faces);
        for (int v = 0; v < vertices; v++)
            add_vertex(random_real(-1, 1), random_real(-1, 1), random_real(-1, 1));
        for (int f = 0; f < faces; f++)
            add_face(random_int(0, vertices - 1), random_int(0, vertices - 1),
                     random_int(0, vertices - 1));
        const subject s =
            query_mesh(random_points(one_in(4) ? SHAPE(2, 2, 3, 2) : SHAPE(30), 2), false);
        expect_brute_force_distances(&s);
    }
}

TARGET_TEST(the_sign_is_negative_inside_a_solid) {
    for (int trial = 0; trial < trials(24); trial++) {
        release_arrays();
        make_voxel_solid(2 + trial % 2, trial % 4 > 1 ? WITH_DEGENERATE_FACES : BOUNDARY_FACES);
        array *points = random_points(SHAPE(trial == 0 ? scaled_size(20000) : 150), 0.7 * SIDE);
        for (int64_t i = 0; trial % 3 == 1 && i < points->count; i++) /* ties, and the surface */
            points->value[i] = round(4 * points->value[i]) / 4;
        array_store(points);
        const subject s = query_mesh(points, true);
        expect_brute_force_distances(&s);
        for (int64_t i = 0; i < s.array[DISTANCE]->count; i++) {
            const double distance = s.array[DISTANCE]->value[i];
            EXPECT(distance == 0 ||
                       (distance < 0) == voxel_solid_contains(&points->value[i * model.ndim]),
                   "trial %d: point %ld is at %g", trial, (long)i, distance);
        }
    }
}

TARGET_TEST(worked_points) {
    make_tetrahedron();
    for (int round = 0; round < 2; round++) {
        const subject s =
            query_mesh(array_of(SHAPE(9, 3), 64,
                                LIST(0, 0, 4, 2, 2, 0, 3, 0.5, 0, 0.5, 1, 1, 2, -3, -4, 7, 0, -4,
                                     0.5, 3, -2, NAN, 0, 0, 0, INFINITY, 0)),
                       true);
        expect_values(s.array[DISTANCE], LIST(0, 0, 0, -0.5, 5, 5, 2, NAN, NAN), 0);
        expect_values(s.array[VERTEX], LIST(3, 1, 1, 0, 0, 1, 2, -1, -1), 0);
        add_face(0, 0, 1);
        add_face(2, 1, 0);
    }
    start_model(2);
    for (int k = 0; k < 4; k++) add_face(add_vertex(k == 1 || k == 2, k > 1, 0), (k + 1) % 4, 0);
    expect_values(query_mesh(array_of(SHAPE(2), 32, LIST(0.5, 0.5)), true).array[DISTANCE],
                  LIST(-0.5), 0);
}

/* Splitting at the middle of the box would separate one of these faces at a time, or none. */
TARGET_TEST(no_mesh_makes_the_bvh_deep) {
    for (int shrinks = 0; shrinks < 2; shrinks++) {
        start_model(3);
        for (int f = 0; f < 1500; f++) {
            const double x = shrinks ? pow(0.7, f) : 1;
            add_face(add_vertex(x, 0, 0), add_vertex(x, x, 0), add_vertex(x, 0, x));
        }
        const subject s = query_mesh(random_points(SHAPE(20), 0.01), false);
        expect_brute_force_distances(&s);
    }
}

TEST(faces_are_of_any_integer_type) {
    static const int types[] = {INTEGER_TYPES};
    const array *vertices = array_of(SHAPE(3, 2), 32, LIST(9, 9, 0, 0, 2, 0));
    for (int i = 0; i < LENGTH(types); i++) {
        ff_mesh *mesh = NULL;
        EXPECT_OK(ff_mesh_create(NULL, &mesh, &vertices->tensor,
                                 &array_of(SHAPE(1, 2), types[i], LIST(1, 2))->tensor));
        const subject s = mesh_subject(mesh, array_of(SHAPE(2), 64, LIST(1.5, -3)), (layout){0});
        EXPECT_OK(s.call(target.ctx, &s));
        ff_mesh_destroy(mesh);
        expect_values(s.array[DISTANCE], LIST(3), 0);
        expect_values(s.array[VERTEX], LIST(2), 0);
    }
    ff_mesh *mesh = NULL;
    EXPECT_FAILURE(ff_mesh_create(NULL, &mesh, &vertices->tensor, &vertices->tensor),
                   FF_ERROR_DTYPE, "faces: type is float32, expected integers");
}
