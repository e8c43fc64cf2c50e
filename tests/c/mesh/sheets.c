/* Signs of sheets: open surfaces that enclose nothing. */
#include "support/problems/mesh_shapes.h"
#include "support/reference/mesh.h"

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
