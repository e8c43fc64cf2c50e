#include "mesh_shapes.h"

enum { RINGS = 6, MERIDIANS = 12 };

int64_t add_sphere(double x, double radius, double noise) {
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

void add_cube(double x) {
    static const int faces[][3] = {{0, 1, 3}, {0, 3, 2}, {4, 6, 7}, {4, 7, 5},
                                   {0, 4, 5}, {0, 5, 1}, {2, 3, 7}, {2, 7, 6},
                                   {0, 2, 6}, {0, 6, 4}, {1, 5, 7}, {1, 7, 3}};
    const int64_t base = model.vertices;
    for (int k = 0; k < 8; k++) add_vertex(x + (k >> 2), k >> 1 & 1, k & 1);
    for (int f = 0; f < LENGTH(faces); f++)
        add_face(base + faces[f][0], base + faces[f][1], base + faces[f][2]);
}

void make_tetrahedron(void) {
    start_model(3);
    for (int k = 0; k < 4; k++) add_vertex(4 * (k == 1), 4 * (k == 2), 4 * (k == 3));
    add_face(0, 2, 1);
    add_face(0, 1, 3);
    add_face(0, 3, 2);
    add_face(1, 2, 3);
}

void flip_face(int64_t f) {
    int64_t *face = model.face[f];
    const int64_t first = face[0];
    face[0] = face[1];
    face[1] = first;
    if (model.ndim == 2) face[2] = first;
}

void flip_faces_from(int64_t first) {
    for (int64_t f = first; f < model.faces; f++) flip_face(f);
}

void flip_some_faces(int one_of) {
    for (int64_t f = 0; f < model.faces; f++)
        if (one_in(one_of)) flip_face(f);
}

void remove_face(int64_t f) {
    memmove(model.face[f], model.face[--model.faces], sizeof model.face[f]);
}

void duplicate_some_faces(int one_of) {
    for (int64_t f = 0, count = model.faces; f < count; f++) {
        if (!one_in(one_of)) continue;
        add_face(model.face[f][0], model.face[f][1], model.face[f][2]);
        if (one_in(2)) flip_face(one_in(2) ? f : model.faces - 1);
    }
}

void make_soup(double noise) {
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

void cut_slab(int64_t first, double low, double high) {
    for (int64_t f = model.faces; f-- > first;) {
        bool is_cut = false;
        for (int k = 0; k < 3; k++) {
            const double x = model.vertex[model.face[f][k]][0];
            is_cut |= x > low && x < high;
        }
        if (is_cut) remove_face(f);
    }
}
