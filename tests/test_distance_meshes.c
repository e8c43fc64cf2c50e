/* Distances to meshes, against a search of every face, and solids whose insides are known. */
#include "support/ledger.h"
#include "support/subject.h"

enum { MOST = 6000, POINTS = 0, DISTANCE, VERTEX };

static struct model {
    int ndim;
    int64_t vertices, faces;
    double vertex[MOST][3];
    int64_t face[MOST][3];
} model;

static void start_model(int ndim) {
    model.ndim = ndim;
    model.vertices = model.faces = 0;
}

static int64_t add_vertex(double x, double y, double z) {
    memcpy(model.vertex[model.vertices], LIST(x, y, model.ndim == 3 ? z : 0), 3 * sizeof x);
    return model.vertices++;
}

static void add_face(int64_t a, int64_t b, int64_t c) {
    memcpy(model.face[model.faces++], (int64_t[]){a, b, model.ndim == 3 ? c : b}, 3 * sizeof a);
}

static ff_status create(ff_mesh **mesh) {
    int64_t sizes[2][2] = {{model.vertices, model.ndim}, {model.faces, model.ndim}},
            strides[] = {3, 1};
    DLTensor vertices = ff_tensor_make(model.vertex, dtype_of(64), 2, sizes[0]),
             faces = ff_tensor_make(model.face, dtype_of(INT64), 2, sizes[1]);
    vertices.strides = faces.strides = strides;
    return ff_mesh_create(NULL, mesh, &vertices, &faces);
}

static ff_status call(ff_context *ctx, const subject *s) {
    return ff_mesh_distance(ctx, tensor_of(s->array[DISTANCE]), tensor_of(s->array[VERTEX]),
                            tensor_of(s->array[POINTS]), (ff_mesh *)s->options, true);
}

static subject subject_of(ff_mesh *mesh, array *points, layout how) {
    shape leading = points->shape;
    leading.rank--;
    return (subject){call,
                     mesh,
                     {points, random_array(leading, points->bits, how),
                      random_array(leading, points->bits == 32 ? INT32 : INT64, how)},
                     {"points", "distance", "vertex"},
                     DISTANCE};
}

static subject query(array *points, bool is_signed) {
    ff_mesh *mesh = NULL;
    EXPECT_OK(create(&mesh));
    const subject s = subject_of(NULL, points, random_layout());
    EXPECT_OK(ff_mesh_distance(target.ctx, &s.array[DISTANCE]->tensor, &s.array[VERTEX]->tensor,
                               &points->tensor, mesh, is_signed));
    ff_mesh_destroy(mesh);
    array_load(s.array[DISTANCE]);
    array_load(s.array[VERTEX]);
    return s;
}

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

/* The least of the three edges, and of the solution of the normal equations if that is inside. */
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
static void expect_searched(const subject *s) {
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

static array *random_points(shape leading, double reach) {
    array *points = random_array(join(leading, SHAPE(model.ndim)), random_bits(), random_layout());
    for (int64_t i = 0; i < points->count; i++) points->value[i] *= reach;
    array_store(points);
    return points;
}

TARGET_TEST(loose_faces_match_the_search) {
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
        const subject s = query(random_points(one_in(4) ? SHAPE(2, 2, 3, 2) : SHAPE(30), 2), false);
        expect_searched(&s);
    }
}

/* A solid of unit cells, with holes, pits and sharp corners, from -SIDE / 2 to SIDE / 2. */
enum { SIDE = 4 };
static bool is_filled[SIDE * SIDE * SIDE];

static bool holds(const double *at) {
    int cell = 0;
    for (int d = 0; d < model.ndim; d++) {
        if (!(fabs(at[d]) < SIDE / 2.0)) return false;
        cell = cell * SIDE + (int)(at[d] + SIDE / 2.0);
    }
    return is_filled[cell];
}

/* One side of a cell, with its own vertices. A sliver may join the two halves of a square. */
static void add_wall(const double *centre, int axis, int way, bool is_messy) {
    const int u = (axis + 1) % model.ndim, v = (axis + 2) % 3;
    int64_t corner[5];
    for (int k = 0; k < 5; k++) {
        double at[3] = {centre[0], centre[1], centre[2]};
        at[axis] += way * 0.5;
        at[u] += LIST(-0.5, 0.5, 0.5, -0.5, 0)[k] * (model.ndim == 2 && axis ? -way : way);
        if (model.ndim == 3) at[v] += LIST(-0.5, -0.5, 0.5, 0.5, 0)[k];
        corner[k] = add_vertex(at[0], at[1], at[2]);
    }
    add_face(corner[0], corner[1], corner[2]);
    if (is_messy) add_face(corner[0], corner[one_in(2)], corner[one_in(2) ? 0 : 2]);
    if (model.ndim == 2) return;
    if (is_messy && one_in(4)) {
        add_face(corner[0], corner[2], corner[4]);
        add_face(corner[0], corner[4], corner[3]);
        add_face(corner[4], corner[2], corner[3]);
    } else {
        add_face(corner[0], corner[2], corner[3]);
    }
}

static void make_solid(int ndim, bool is_messy) {
    start_model(ndim);
    for (int cell = 0; cell < LENGTH(is_filled); cell++) is_filled[cell] = cell == 0 || one_in(2);
    for (int i = 0; i < LENGTH(is_filled) * 2 * ndim / (ndim == 2 ? SIDE : 1); i++) {
        const int axis = i / 2 % ndim, way = i % 2 ? 1 : -1;
        double centre[3] = {0}, beside[3];
        for (int d = 0, cell = i / (2 * ndim); d < ndim; d++, cell /= SIDE)
            centre[d] = cell % SIDE - (SIDE - 1) / 2.0;
        memcpy(beside, centre, sizeof beside);
        beside[axis] += way;
        if (holds(centre) && !holds(beside)) add_wall(centre, axis, way, is_messy && one_in(2));
    }
}

TARGET_TEST(the_sign_is_negative_inside_a_solid) {
    for (int trial = 0; trial < trials(24); trial++) {
        release_arrays();
        make_solid(2 + trial % 2, trial % 4 > 1);
        array *points = random_points(SHAPE(trial == 0 ? trials(20000) : 150), 0.7 * SIDE);
        for (int64_t i = 0; trial % 3 == 1 && i < points->count; i++) /* ties, and the surface */
            points->value[i] = round(4 * points->value[i]) / 4;
        array_store(points);
        const subject s = query(points, true);
        expect_searched(&s);
        for (int64_t i = 0; i < s.array[DISTANCE]->count; i++) {
            const double distance = s.array[DISTANCE]->value[i];
            EXPECT(distance == 0 || (distance < 0) == holds(&points->value[i * model.ndim]),
                   "trial %d: point %ld is at %g", trial, (long)i, distance);
        }
    }
}

static void make_tetrahedron(void) {
    start_model(3);
    for (int k = 0; k < 4; k++) add_vertex(4 * (k == 1), 4 * (k == 2), 4 * (k == 3));
    add_face(0, 2, 1);
    add_face(0, 1, 3);
    add_face(0, 3, 2);
    add_face(1, 2, 3);
}

TARGET_TEST(worked_points) {
    make_tetrahedron();
    for (int round = 0; round < 2; round++) {
        const subject s = query(array_of(SHAPE(9, 3), 64,
                                         LIST(0, 0, 4, 2, 2, 0, 3, 0.5, 0, 0.5, 1, 1, 2, -3, -4, 7,
                                              0, -4, 0.5, 3, -2, NAN, 0, 0, 0, INFINITY, 0)),
                                true);
        expect_values(s.array[DISTANCE], LIST(0, 0, 0, -0.5, 5, 5, 2, NAN, NAN), 0);
        expect_values(s.array[VERTEX], LIST(3, 1, 1, 0, 0, 1, 2, -1, -1), 0);
        add_face(0, 0, 1);
        add_face(2, 1, 0);
    }
    start_model(2);
    for (int k = 0; k < 4; k++) add_face(add_vertex(k == 1 || k == 2, k > 1, 0), (k + 1) % 4, 0);
    expect_values(query(array_of(SHAPE(2), 32, LIST(0.5, 0.5)), true).array[DISTANCE], LIST(-0.5),
                  0);
}

/* Splits at the middle of the box would peel off one of these faces at a time, or none. */
TARGET_TEST(no_mesh_makes_the_tree_deep) {
    for (int shrinks = 0; shrinks < 2; shrinks++) {
        start_model(3);
        for (int f = 0; f < 1500; f++) {
            const double x = shrinks ? pow(0.7, f) : 1;
            add_face(add_vertex(x, 0, 0), add_vertex(x, x, 0), add_vertex(x, 0, x));
        }
        const subject s = query(random_points(SHAPE(20), 0.01), false);
        expect_searched(&s);
    }
}

TEST(faces_are_of_any_integer_type) {
    static const int types[] = {INTEGER_TYPES};
    const array *vertices = array_of(SHAPE(3, 2), 32, LIST(9, 9, 0, 0, 2, 0));
    for (int i = 0; i < LENGTH(types); i++) {
        ff_mesh *mesh = NULL;
        EXPECT_OK(ff_mesh_create(NULL, &mesh, &vertices->tensor,
                                 &array_of(SHAPE(1, 2), types[i], LIST(1, 2))->tensor));
        const subject s = subject_of(mesh, array_of(SHAPE(2), 64, LIST(1.5, -3)), (layout){0});
        EXPECT_OK(call(target.ctx, &s));
        ff_mesh_destroy(mesh);
        expect_values(s.array[DISTANCE], LIST(3), 0);
        expect_values(s.array[VERTEX], LIST(2), 0);
    }
    ff_mesh *mesh = NULL;
    EXPECT_FAILURE(ff_mesh_create(NULL, &mesh, &vertices->tensor, &vertices->tensor),
                   FF_ERROR_DTYPE, "faces: type is float32, expected integers");
}

TEST(bad_meshes_are_refused) {
    ff_mesh *mesh = NULL;
    make_tetrahedron();
    EXPECT_FAILURE(create(NULL), FF_ERROR_ARGUMENT, "mesh is NULL");
    model.face[2][1] = 1000000000;
    EXPECT_FAILURE(create(&mesh), FF_ERROR_ARGUMENT,
                   "face 2 has the index 1000000000, but there are 4");
    model.face[2][1] = -1;
    EXPECT_FAILURE(create(&mesh), FF_ERROR_ARGUMENT, "face 2 has the index -1");
    model.vertex[1][0] = NAN;
    EXPECT_FAILURE(create(&mesh), FF_ERROR_ARGUMENT, "vertex 1 is not finite");
    model.faces = 0;
    EXPECT_FAILURE(create(&mesh), FF_ERROR_SHAPE, "expected at least one face");
    model.ndim = 1;
    EXPECT_FAILURE(create(&mesh), FF_ERROR_SHAPE, "expected (N, 2) or (N, 3)");
    make_tetrahedron();
    for (int request = 0; request < 2; request++) {
        open_malloc_ledger(request);
        const ff_status status = create(&mesh);
        close_ledger();
        EXPECT_FAILURE(status, FF_ERROR_MEMORY, "out of host memory");
    }
    ck_assert_ptr_null(mesh);
}

TARGET_TEST(queries_are_checked_and_share_threads) {
    const layout how = {.arrangement = FORTRAN_ORDER};
    ff_mesh *mesh = NULL;
    make_solid(3, false);
    EXPECT_OK(create(&mesh));
    subject s = subject_of(mesh, random_array(SHAPE(4, 5, 3), 64, how), how);
    expect_malformed_tensors_are_refused(&s);
    expect_overlaps_are_refused(&s);
    s.array[POINTS] = random_array(SHAPE(4, 5, 2), 64, how);
    EXPECT_REFUSAL(s, FF_ERROR_SHAPE, "expected a last axis of 3, as in the mesh");
    s.array[POINTS] = random_array(SHAPE(5, 5, 3), 64, how);
    EXPECT_REFUSAL(s, FF_ERROR_SHAPE, "distance: shape is (4, 5)");
    s = subject_of(mesh, random_points(SHAPE(target.is_emulated ? 300 : 20000), SIDE), how);
    EXPECT_OK(ff_context_set_threads(target.ctx, 1));
    if (!target.is_cuda) expect_allocation_failures_are_clean(&s);
    expect_same_bits_on_any_threads(&s);
    ff_mesh_destroy(mesh);
}
