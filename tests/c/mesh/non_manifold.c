/* Signs of meshes with non-manifold edges and vertices. */
#include "support/problems/mesh_shapes.h"
#include "support/reference/mesh.h"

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
