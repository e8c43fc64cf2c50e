/* Signs of meshes whose shells are nested, overlapping, mirrored or open. */
#include "support/problems/mesh_shapes.h"
#include "support/reference/mesh.h"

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
