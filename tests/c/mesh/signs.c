/* Signs of damaged meshes, against the winding number of every face. */
#include "support/allocations.h"
#include "support/problems/mesh.h"

enum { SIGN_SAMPLES = 120, RINGS = 6, MERIDIANS = 12 };

static double dot(const double *a, const double *b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* In 3-D, by each triangle's spherical excess. */
static double winding_number(const double *q) {
    double sum = 0;
    for (int64_t f = 0; f < model.faces; f++) {
        double u[3][3] = {{0}};
        for (int k = 0; k < 3; k++) {
            for (int d = 0; d < (model.ndim == 3 ? 3 : 2); d++)
                u[k][d] = model.vertex[model.face[f][k]][d] - q[d];
            const double length = sqrt(dot(u[k], u[k]));
            for (int d = 0; d < 3; d++) u[k][d] /= length;
        }
        const double *cross =
            LIST(u[0][1] * u[1][2] - u[0][2] * u[1][1], u[0][2] * u[1][0] - u[0][0] * u[1][2],
                 u[0][0] * u[1][1] - u[0][1] * u[1][0]);
        sum += model.ndim == 2 ? atan2(cross[2], dot(u[0], u[1]))
                               : atan2(dot(cross, u[2]),
                                       1 + dot(u[0], u[1]) + dot(u[1], u[2]) + dot(u[2], u[0]));
    }
    return sum / (2 * M_PI);
}

static void flip_face(int64_t f) {
    int64_t *face = model.face[f];
    const int64_t first = face[0];
    face[0] = face[1];
    face[1] = first;
    if (model.ndim == 2) face[2] = first;
}

static void flip_faces_from(int64_t first) {
    for (int64_t f = first; f < model.faces; f++) flip_face(f);
}

static void remove_face(int64_t f) {
    memmove(model.face[f], model.face[--model.faces], sizeof model.face[f]);
}

/* A sphere, or a circle in 2-D, about (x, 0, 0), with each vertex moved by up to `noise`. Returns
 * its first face. */
static int64_t add_sphere(double x, double radius, double noise) {
    const int64_t first = model.faces, base = model.vertices;
    const int rings = model.ndim == 2 ? 1 : RINGS,
              round = model.ndim == 2 ? 4 * MERIDIANS : MERIDIANS;
    for (int i = 0; i < rings * round + 2; i++) {
        const int ring = i / round;
        const double down = ring < rings ? M_PI * (ring + 1) / (rings + 1) : M_PI * (i % 2),
                     along = 2 * M_PI * (i % round) / round;
        add_vertex(x + radius * sin(down) * cos(along) + noise * random_real(-1, 1),
                   radius * sin(down) * sin(along) + noise * random_real(-1, 1),
                   radius * cos(down) + noise * random_real(-1, 1));
    }
    for (int i = 0; i < rings * round; i++) {
        const int64_t a = base + i, b = a - i % round + (i + 1) % round,
                      pole = base + rings * round;
        if (i < round) add_face(a, b, pole);
        if (i >= round) add_face(a, b, a - round), add_face(b, b - round, a - round);
        if (model.ndim == 3 && i >= (rings - 1) * round) add_face(b, a, pole + 1);
    }
    return first;
}

/* Each face gets its own vertices. */
static void make_soup(double noise) {
    for (int64_t f = 0; f < model.faces; f++) {
        for (int k = 0; k < model.ndim; k++) {
            const double *at = model.vertex[model.face[f][k]];
            model.face[f][k] =
                add_vertex(at[0] + noise * random_real(-1, 1), at[1] + noise * random_real(-1, 1),
                           at[2] + noise * random_real(-1, 1));
        }
        model.face[f][2] = model.face[f][model.ndim - 1];
    }
}

static void flip_some_faces(int one_of) {
    for (int64_t f = 0; f < model.faces; f++)
        if (one_in(one_of)) flip_face(f);
}

static void duplicate_some_faces(int one_of) {
    for (int64_t f = 0, count = model.faces; f < count; f++) {
        if (!one_in(one_of)) continue;
        add_face(model.face[f][0], model.face[f][1], model.face[f][2]);
        if (one_in(2)) flip_face(one_in(2) ? f : model.faces - 1);
    }
}

/* Query points, with the magnitudes of their reference winding numbers. A test may then change the
 * mesh in a way that must keep the signs. */
typedef struct {
    array *points;
    double winding[SIGN_SAMPLES];
} sign_samples;

static void update_winding_numbers(sign_samples *p) {
    array_store(p->points);
    for (int i = 0; i < SIGN_SAMPLES; i++)
        p->winding[i] = fabs(winding_number(&p->points->value[i * model.ndim]));
}

/* Half of the points are within `radius` of the origin along each axis. The others are very near a
 * face, and mostly near its edges. */
static sign_samples random_sign_samples(double radius) {
    release_arrays();
    sign_samples p = {random_array(SHAPE(SIGN_SAMPLES, model.ndim), 64, random_layout()), {0}};
    for (int i = 0; i < SIGN_SAMPLES; i++) {
        const int64_t *face = model.face[random_int(0, (int)model.faces - 1)];
        const double s = pow(random_real(0, 1), 4), t = (1 - s) * pow(random_real(0, 1), 4),
                     off = pow(10, random_real(-7, -1));
        for (int d = 0; d < model.ndim; d++) {
            double *x = &p.points->value[i * model.ndim + d];
            *x = i % 2 ? *x * radius
                       : *x * off + (1 - s - t) * model.vertex[face[0]][d] +
                             s * model.vertex[face[1]][d] + t * model.vertex[face[2]][d];
        }
    }
    update_winding_numbers(&p);
    return p;
}

static void expect_signs(const sign_samples *p, const char *what) {
    const array *distance = query_mesh(p->points, true).array[DISTANCE];
    for (int i = 0; i < SIGN_SAMPLES; i++)
        EXPECT(distance->value[i] == 0 || fabs(p->winding[i] - 0.5) < 1e-7 ||
                   (distance->value[i] < 0) == (p->winding[i] > 0.5),
               "%s in %d-D: point %d is at %g, with a winding number of %.9g", what, model.ndim, i,
               distance->value[i], p->winding[i]);
}

TARGET_TEST(flips_and_duplicates_keep_the_signs_of_a_self_intersecting_mesh) {
    for (int trial = 0; trial < trials(8); trial++) {
        start_model(2 + trial % 2);
        add_sphere(0, 1, trial % 4 < 2 ? 0.02 : 0.3);
        const sign_samples p = random_sign_samples(1.5);
        expect_signs(&p, "as it is");
        flip_faces_from(0);
        expect_signs(&p, "reversed");
        flip_some_faces(random_int(2, 9));
        expect_signs(&p, "flipped");
        duplicate_some_faces(random_int(1, 5));
        expect_signs(&p, "duplicated");
        make_soup(0);
        expect_signs(&p, "as a soup");
    }
}

/* Bisects, to move every fourth point to where the winding number is within 1e-4 of a half. */
static void approach_the_threshold(sign_samples *p) {
    for (int i = 1; i < SIGN_SAMPLES; i += 4) {
        double *q = &p->points->value[i * model.ndim], scale = 1, step = 1;
        for (int round = 0; round < 20; round++) {
            const double excess =
                winding_number(LIST(q[0] * scale, q[1] * scale, q[model.ndim - 1] * scale)) - 0.5;
            if (fabs(excess) < 1e-4) break;
            scale += copysign(step /= 2, excess);
        }
        for (int d = 0; d < model.ndim; d++) q[d] *= scale;
    }
    update_winding_numbers(p);
}

TARGET_TEST(holes_and_cracks_take_the_winding_number) {
    for (int trial = 0; trial < trials(8); trial++) {
        start_model(2 + trial % 2);
        add_sphere(0, 1, 0.02);
        const int kind = trial / 2 % 4;
        for (int64_t f = model.faces; f-- > 0;)
            if (kind == 0 ? f % 7 == 0 : kind == 1 && model.vertex[model.face[f][0]][0] > 0.8)
                remove_face(f);
        if (kind > 1) make_soup(kind == 2 ? 1e-6 : 0.01);
        sign_samples p = random_sign_samples(1.2);
        if (kind != 2) approach_the_threshold(&p);
        expect_signs(&p, "open");
        flip_faces_from(0);
        expect_signs(&p, "open and reversed");
        if (kind != 1 && kind != 2) continue;
        flip_some_faces(4);
        expect_signs(&p, "open and flipped");
    }
}

TARGET_TEST(shells_nest_and_overlap) {
    for (int trial = 0; trial < trials(4); trial++) {
        start_model(2 + trial % 2);
        add_sphere(0, 1, 0);
        flip_faces_from(add_sphere(0, 0.7, 0)); /* a cavity, with an island that has a solid core */
        add_sphere(0, 0.5, 0);
        add_sphere(0.1, 0.2, 0);
        const int64_t overlapping = add_sphere(1.2, 0.4, 0);
        add_sphere(-1.5, 0.3, 0);
        const sign_samples p = random_sign_samples(1.4);
        expect_signs(&p, "as they are");
        flip_faces_from(overlapping);
        expect_signs(&p, "with two mirrored");
        flip_faces_from(0);
        expect_signs(&p, "reversed");
        flip_some_faces(20);
        expect_signs(&p, "flipped");
    }
}

TARGET_TEST(a_mirrored_solid_with_holes_may_overlap_another) {
    for (int trial = 0; trial < 4; trial++) {
        start_model(3);
        add_sphere(0, 1, 0);
        const int64_t mirrored = add_sphere(0.9, 0.7, 0);
        for (int64_t f = model.faces; f-- > (trial < 2 ? mirrored : 0);)
            if (f % 8 == 0) model.face[f][0] = model.face[f][1];
        const sign_samples p = random_sign_samples(1);
        flip_faces_from(mirrored);
        if (trial % 2) flip_faces_from(0);
        expect_signs(&p, "overlapping");
    }
}

/* Removes the faces from `first` on that have a corner with x between the two. */
static void cut_slab(int64_t first, double low, double high) {
    for (int64_t f = model.faces; f-- > first;) {
        bool is_cut = false;
        for (int k = 0; k < 3; k++) {
            const double x = model.vertex[model.face[f][k]][0];
            is_cut |= x > low && x < high;
        }
        if (is_cut) remove_face(f);
    }
}

/* One plane cuts both the ball and its cavity, and the cavity's rays leave by the cut. */
TARGET_TEST(a_cavity_that_is_cut_open_stays_one) {
    for (int trial = 0; trial < 4; trial++) {
        start_model(2 + trial % 2);
        if (trial > 1) add_sphere(-2.4, 1.2, 0); /* larger, and to be mirrored */
        const int64_t hollow = add_sphere(0, 1, 0);
        flip_faces_from(add_sphere(0.1, 0.7, 0));
        cut_slab(hollow, 0.68, 9);
        const sign_samples p = random_sign_samples(1);
        expect_signs(&p, "cut");
        flip_faces_from(hollow);
        expect_signs(&p, "cut and mirrored");
        flip_faces_from(0);
        expect_signs(&p, "cut and reversed");
    }
}

TARGET_TEST(a_bowl_encloses_whichever_way_it_faces) {
    for (int trial = 0; trial < 4; trial++) {
        start_model(trial == 0 ? 2 : 3);
        add_sphere(0, 1, 0);
        cut_slab(0, trial == 0 ? 0.4 : 0.01, 9);
        for (int64_t v = 0; v < model.vertices; v++)
            model.vertex[v][0] *= LIST(1, 1, 0.7, 2)[trial];
        const sign_samples p = random_sign_samples(2);
        expect_signs(&p, "a bowl");
        flip_faces_from(0);
        expect_signs(&p, "a reversed bowl");
    }
}

/* A cut separates each sphere from its top, which encloses a volume only if it is large. */
TARGET_TEST(open_shells_side_by_side_each_face_out) {
    for (int trial = 0; trial < 3; trial++) {
        start_model(trial == 0 ? 2 : 3);
        const double at = trial < 2 ? 0.6 : 0;
        int64_t second = 0;
        for (int ball = 0; ball < 2; ball++) {
            const double x = 2.1 * ball - 1, radius = 1 - 0.1 * ball;
            second = add_sphere(x, radius, 0);
            cut_slab(second, x + (at - 0.06) * radius, x + (at + 0.06) * radius);
        }
        const sign_samples p = random_sign_samples(2);
        flip_faces_from(second);
        expect_signs(&p, "the smaller mirrored");
        flip_faces_from(0);
        expect_signs(&p, "the larger mirrored");
    }
}

/* Each cup's neighbours shift the level set that closes its opening. */
TEST(many_open_shells_each_face_out) {
    enum { CUPS = 100 };
    start_model(2);
    for (int i = 0; i < CUPS; i++) {
        const int64_t v = add_vertex(1.1 * i, 2 + 0.5 * (i % 2), 0);
        add_vertex(1.1 * i, 0, 0), add_vertex(1.1 * i + 1, 0, 0), add_vertex(1.1 * i + 1, 2, 0);
        for (int k = 0; k < 3; k++) add_face(v + k, v + k + 1, 0);
    }
    sign_samples p = random_sign_samples(1);
    for (int i = 0; i < SIGN_SAMPLES; i++) {
        p.points->value[2 * i] = random_real(0, 1.1 * CUPS);
        p.points->value[2 * i + 1] = random_real(1.7, 2.5);
    }
    update_winding_numbers(&p);
    for (int64_t f = 0; f < model.faces; f++)
        if (f / 3 % 2) flip_face(f);
    expect_signs(&p, "cups");
}

static void add_triangle(double size) {
    const int64_t v = add_vertex(size, 0, 0);
    add_vertex(-size, size, 0), add_vertex(-size, -size, 0);
    for (int k = 0; k < 3; k++) add_face(v + k, v + (k + 1) % 3, 0);
}

/* There are too many shells to nest them all by rays. The winding number cycles through 1, 2, 1,
 * 0. */
TEST(shells_past_the_ray_budget_keep_their_orientation) {
    enum { SHELLS = 1900 };
    start_model(2);
    for (int i = 0; i < SHELLS; i++) {
        add_triangle(1 - (double)i / SHELLS);
        if (i % 4 >= 2) flip_faces_from(model.faces - 3);
    }
    const sign_samples p = random_sign_samples(0.5);
    flip_faces_from(0);
    expect_signs(&p, "concentric");
}

/* The query points are on a grid, so that rays pass through edges and vertices, and lie in caps. */
TARGET_TEST(voxels_may_share_faces_edges_and_vertices) {
    for (int trial = 0; trial < trials(8); trial++) {
        make_voxel_solid(2 + trial % 2, trial % 4 < 2 ? BOUNDARY_FACES : WITH_INTERIOR_FACES);
        sign_samples p = random_sign_samples(0.6 * SIDE);
        for (int i = 0; i < SIGN_SAMPLES * model.ndim; i++)
            p.points->value[i] = round(2 * p.points->value[i] + random_real(-1, 1)) / 2;
        array_store(p.points);
        for (int i = 0; i < SIGN_SAMPLES; i++)
            p.winding[i] = voxel_solid_contains(&p.points->value[i * model.ndim]);
        expect_signs(&p, "voxels");
        flip_face(random_int(0, (int)model.faces - 1));
        expect_signs(&p, "voxels with a flipped face");
    }
}

/* The unit cube, moved along x. Its lid is its last two faces. */
static void add_cube(double x) {
    static const int faces[][3] = {{0, 1, 3}, {0, 3, 2}, {4, 6, 7}, {4, 7, 5},
                                   {0, 4, 5}, {0, 5, 1}, {2, 3, 7}, {2, 7, 6},
                                   {0, 2, 6}, {0, 6, 4}, {1, 5, 7}, {1, 7, 3}};
    const int64_t base = model.vertices;
    for (int k = 0; k < 8; k++) add_vertex(x + (k >> 2), k >> 1 & 1, k & 1);
    for (int f = 0; f < LENGTH(faces); f++)
        add_face(base + faces[f][0], base + faces[f][1], base + faces[f][2]);
}

static void expect_signed_distance(const double *q, double distance) {
    release_arrays();
    const subject s = query_mesh(array_of(SHAPE(model.ndim), 64, q), true);
    EXPECT(fabs(s.array[DISTANCE]->value[0] - distance) < 1e-12, "(%g, %g) is at %g, not %g", q[0],
           q[1], s.array[DISTANCE]->value[0], distance);
}

TARGET_TEST(worked_cubes) {
    start_model(3);
    add_cube(0);
    flip_faces_from(10);
    expect_signed_distance(LIST(0.5, 0.4, 0.9), -0.1);
    expect_signed_distance(LIST(0.5, 0.4, 50), 49);
    add_face(1, 5, 7), add_face(1, 7, 3); /* the lid both ways round */
    expect_signed_distance(LIST(0.5, 0.4, 0.9), -0.1);
    expect_signed_distance(LIST(0.5, 0.4, 1.2), 0.2);
    model.faces = 10;
    expect_signed_distance(LIST(0.4, 0.45, 5), hypot(0.4, 4));
    expect_signed_distance(LIST(0.5, 0.5, 0.2), -0.2);
    expect_signed_distance(LIST(0.5, 0.5, 0.9), -0.5);
    for (int kind = 0; kind < 4; kind++) { /* crossing or touching, and then mirrored too */
        start_model(3);
        add_cube(0), add_cube(kind % 2 ? 1 : 0.5);
        if (kind > 1) flip_faces_from(12);
        expect_signed_distance(LIST(1.1, 0.5, 0.5), -0.1);
        expect_signed_distance(LIST(0.9, 0.5, 0.5), -0.1);
        expect_signed_distance(LIST(1.1, 0.5, 1.2), 0.2);
    }
    start_model(3);
    add_cube(0);
    add_face(1, 5, add_vertex(0.5, 0, 3)); /* a dangling face */
    expect_signed_distance(LIST(0.5, 0.1, 2), 0.1);
    expect_signed_distance(LIST(0.5, -0.1, 2), 0.1);
    expect_signed_distance(LIST(0.5, 0.1, 0.5), -0.1);
}

/* The inner cube lacks a face, and points on a grid lie in its plane, and along its edges. */
TARGET_TEST(a_point_may_lie_in_a_cap) {
    for (int missing = 0; missing < 12; missing++) {
        start_model(3);
        add_cube(0), add_cube(0.5);
        for (int64_t v = 8; v < 16; v++)
            for (int d = 0; d < 3; d++)
                model.vertex[v][d] = 2 * model.vertex[v - 8][d] - 0.5 - (d == 0);
        remove_face(missing);
        sign_samples p = random_sign_samples(1);
        for (int i = 0; i < 3 * SIGN_SAMPLES; i++) p.points->value[i] = random_int(0, 4) / 4.0;
        update_winding_numbers(&p);
        expect_signs(&p, "a cube in a cube");
    }
}

/* A height field over x, or over x and y, whose normals point up. */
static double height(int kind, double x, double y) {
    return kind == 0   ? 0
           : kind == 1 ? 0.3 * sin(5 * x + y)
                       : (kind == 2 ? 0.5 : -0.4) * (x * x + y * y);
}

static void add_sheet(int kind) {
    enum { STEPS = 10 };
    const int64_t base = model.vertices;
    for (int j = 0; j <= (model.ndim == 3 ? STEPS : 0); j++) {
        for (int i = 0; i <= STEPS; i++) {
            const double x = 2.0 * i / STEPS - 1, y = model.ndim == 3 ? 2.0 * j / STEPS - 1 : 0;
            const int64_t v =
                add_vertex(x, model.ndim == 3 ? y : height(kind, x, y), height(kind, x, y));
            if (i > 0 && (model.ndim == 2 || j > 0)) add_face(v, v - 1, v - STEPS - 1);
            if (i > 0 && v - base > STEPS) add_face(v - 1, v - STEPS - 2, v - STEPS - 1);
        }
    }
}

TARGET_TEST(a_sheet_keeps_the_sign_of_its_side) {
    for (int trial = 0; trial < 8; trial++) {
        start_model(2 + trial % 2);
        add_sheet(trial / 2);
        sign_samples p = random_sign_samples(1);
        for (int i = 0; i < SIGN_SAMPLES; i++) {
            double *q = &p.points->value[i * model.ndim];
            for (int d = 0; d < model.ndim; d++) q[d] = random_real(-0.5, 0.5);
            p.winding[i] = i % 2;
            q[model.ndim - 1] = height(trial / 2, q[0], model.ndim == 3 ? q[1] : 0) +
                                (i % 2 ? -1 : 1) * random_real(0.1, trial < 2 ? 50 : 0.5);
        }
        array_store(p.points);
        expect_signs(&p, "a sheet");
        flip_face(3);
        add_face(model.face[5][1], model.face[5][0], model.face[5][2]);
        add_face(0, 0, 1);
        expect_signs(&p, "a damaged sheet");
        flip_faces_from(0);
        for (int i = 0; i < SIGN_SAMPLES; i++) p.winding[i] = 1 - p.winding[i];
        expect_signs(&p, "a reversed sheet");
    }
    start_model(3);
    add_sheet(0);
    for (int64_t v = 0; v < model.vertices; v++)
        for (int d = 0; d < 3; d++) model.vertex[v][d] = 9 * model.vertex[v][d] - 2 * (d == 2);
    add_cube(0);
    expect_signed_distance(LIST(5, 5, -3), -1);
    expect_signed_distance(LIST(5, 5, -1), 1);
    expect_signed_distance(LIST(0.5, 0.5, 0.25), -0.25);
}

TARGET_TEST(solids_may_meet_at_a_point) {
    for (int trial = 0; trial < trials(6); trial++) {
        start_model(3);
        for (int cone = 0; cone < 2; cone++) {
            const int64_t v = add_vertex(0, 0, 0);
            for (int k = 0; k < 3; k++)
                add_vertex((cone ? 1 : -1) + (cone ? 0.1 : 0.8) * cos(2 * k + trial),
                           (cone ? 0.1 : 0.8) * sin(2 * k + trial), 1);
            for (int k = 0; k < 3; k++) add_face(v, v + 1 + (k + 1) % 3, v + 1 + k);
            add_face(v + 1, v + 2, v + 3);
        }
        const sign_samples p = random_sign_samples(1);
        expect_signs(&p, "cones");
    }
}

static void add_segment(double x0, double y0, double x1, double y1) {
    const int64_t from = add_vertex(x0, y0, 0);
    add_face(from, add_vertex(x1, y1, 0), 0);
}

TARGET_TEST(worked_non_manifold_edges) {
    start_model(2); /* four squares round an empty one, three of whose sides are flipped */
    for (int cell = 0; cell < 4; cell++) {
        const double *step = LIST(1, 0, -1, 0, 1), *x = LIST(0, 1, 1, 0, 0),
                     *y = LIST(0, 0, 1, 1, 0);
        for (int k = 0; k < 4; k++)
            add_segment(step[cell] + x[k], step[cell + 1] + y[k], step[cell] + x[k + 1],
                        step[cell + 1] + y[k + 1]);
    }
    flip_face(3), flip_face(6), flip_face(9);
    expect_signed_distance(LIST(0.5, 0.4), 0.4);
    expect_signed_distance(LIST(1.1, 0.5), -0.1);

    start_model(2); /* compartments, with one wall between each and the next */
    add_segment(0, 0, 9, 0);
    for (int y = 0; y < 5; y++)
        add_segment(9, y, 9, y + 1), add_segment(9, y + 1, 0, y + 1), add_segment(0, y + 1, 0, y);
    for (int y = -1; y <= 5; y++)
        expect_signed_distance(LIST(4, y + 0.5), y < 0 || y == 5 ? 0.5 : -0.5);

    start_model(3); /* a cube with a hole, against its mirror image */
    add_cube(0), add_cube(1);
    flip_faces_from(12);
    remove_face(0);
    expect_signed_distance(LIST(0.99, 0.5, 0.5), -0.01);
    expect_signed_distance(LIST(1.01, 0.5, 0.5), -0.01);

    start_model(3); /* an open box must not be dropped as dangling from a small solid */
    add_cube(0);
    model.faces = 10;
    const int64_t a = add_vertex(0.5, -0.2, 1), b = add_vertex(0.5, -0.2, 1.2);
    add_face(1, 5, a), add_face(5, 1, b), add_face(1, a, b), add_face(a, 5, b);
    expect_signed_distance(LIST(0.5, 0.5, 0.2), -0.2);
}

TEST(a_build_that_runs_out_of_memory_leaks_nothing) {
    for (int is_open = 0; is_open < 2; is_open++) {
        start_model(3);
        add_cube(0), add_cube(1);
        if (is_open) add_face(add_vertex(1e-9, 0, 0), add_vertex(9, 0, 0), add_vertex(0, -9, 0));
        if (is_open) remove_face(0);
        ff_status status = FF_ERROR_MEMORY;
        for (int request = 0; status != FF_OK; request++) {
            ff_mesh *mesh = NULL;
            track_malloc(request);
            status = create_mesh(&mesh);
            EXPECT((mesh != NULL) == (status == FF_OK), "request %d left a mesh", request);
            ff_mesh_destroy(mesh);
            expect_all_released();
            if (request < 20 || status != FF_OK)
                EXPECT_FAILURE(status, FF_ERROR_MEMORY, "out of host memory");
        }
    }
}
