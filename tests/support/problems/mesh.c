#include "mesh.h"

mesh_model model;

void start_model(int ndim) {
    model.ndim = ndim;
    model.vertices = model.faces = 0;
}

int64_t add_vertex(double x, double y, double z) {
    memcpy(model.vertex[model.vertices], LIST(x, y, model.ndim == 3 ? z : 0), 3 * sizeof x);
    return model.vertices++;
}

void add_face(int64_t a, int64_t b, int64_t c) {
    memcpy(model.face[model.faces++], (int64_t[]){a, b, model.ndim == 3 ? c : b}, 3 * sizeof a);
}

ff_status create_mesh(ff_mesh **mesh) {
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

subject mesh_subject(ff_mesh *mesh, array *points, layout how) {
    shape leading = points->shape;
    leading.rank--;
    return (subject){call,
                     mesh,
                     {points, random_array(leading, points->bits, how),
                      random_array(leading, points->bits == 32 ? INT32 : INT64, how)},
                     {"points", "distance", "vertex"},
                     DISTANCE};
}

subject query_mesh(array *points, bool is_signed) {
    ff_mesh *mesh = NULL;
    EXPECT_OK(create_mesh(&mesh));
    const subject s = mesh_subject(NULL, points, random_layout());
    EXPECT_OK(ff_mesh_distance(target.ctx, &s.array[DISTANCE]->tensor, &s.array[VERTEX]->tensor,
                               &points->tensor, mesh, is_signed));
    ff_mesh_destroy(mesh);
    array_load(s.array[DISTANCE]);
    array_load(s.array[VERTEX]);
    return s;
}

array *random_points(shape leading, double radius) {
    array *points = random_array(join(leading, SHAPE(model.ndim)), random_bits(), random_layout());
    for (int64_t i = 0; i < points->count; i++) points->value[i] *= radius;
    array_store(points);
    return points;
}

static bool is_filled[SIDE * SIDE * SIDE];

bool voxel_solid_contains(const double *at) {
    int cell = 0;
    for (int d = 0; d < model.ndim; d++) {
        if (!(fabs(at[d]) < SIDE / 2.0)) return false;
        cell = cell * SIDE + (int)(at[d] + SIDE / 2.0);
    }
    return is_filled[cell];
}

/* One side of a voxel, with its own vertices. A sliver may join the two halves of the square. */
static void add_voxel_side(const double *centre, int axis, int sign, bool adds_degenerate) {
    const int u = (axis + 1) % model.ndim, v = (axis + 2) % 3;
    int64_t corner[5];
    for (int k = 0; k < 5; k++) {
        double at[3] = {centre[0], centre[1], centre[2]};
        at[axis] += sign * 0.5;
        at[u] += LIST(-0.5, 0.5, 0.5, -0.5, 0)[k] * (model.ndim == 2 && axis ? -sign : sign);
        if (model.ndim == 3) at[v] += LIST(-0.5, -0.5, 0.5, 0.5, 0)[k];
        corner[k] = add_vertex(at[0], at[1], at[2]);
    }
    add_face(corner[0], corner[1], corner[2]);
    if (adds_degenerate) add_face(corner[0], corner[one_in(2)], corner[one_in(2) ? 0 : 2]);
    if (model.ndim == 2) return;
    if (adds_degenerate && one_in(4)) {
        add_face(corner[0], corner[2], corner[4]);
        add_face(corner[0], corner[4], corner[3]);
        add_face(corner[4], corner[2], corner[3]);
    } else {
        add_face(corner[0], corner[2], corner[3]);
    }
}

void make_voxel_solid(int ndim, solid_style style) {
    start_model(ndim);
    for (int cell = 0; cell < LENGTH(is_filled); cell++) is_filled[cell] = cell == 0 || one_in(2);
    for (int i = 0; i < LENGTH(is_filled) * 2 * ndim / (ndim == 2 ? SIDE : 1); i++) {
        const int axis = i / 2 % ndim, sign = i % 2 ? 1 : -1;
        double centre[3] = {0}, beside[3];
        for (int d = 0, cell = i / (2 * ndim); d < ndim; d++, cell /= SIDE)
            centre[d] = cell % SIDE - (SIDE - 1) / 2.0;
        memcpy(beside, centre, sizeof beside);
        beside[axis] += sign;
        if (voxel_solid_contains(centre) &&
            (style == WITH_INTERIOR_FACES || !voxel_solid_contains(beside)))
            add_voxel_side(centre, axis, sign, style == WITH_DEGENERATE_FACES && one_in(2));
    }
}
