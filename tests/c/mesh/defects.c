/* Signs of meshes with flipped or duplicate faces, self-intersections, holes and cracks. */
#include "support/problems/mesh_shapes.h"
#include "support/reference/mesh.h"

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
