/* distance: transforms on grids, and distances to meshes and curves. */
#include "call.h"

static field measuring_fields[] = {
    FIELD(ff_measuring, ndim),
    FIELD(ff_measuring, axis),
    FIELD(ff_measuring, spacing),
    FIELD(ff_measuring, metric),
    FIELD(ff_measuring, features),
    FIELD(ff_measuring, squared),
    {0},
};

static bool read_measuring(call *c, ff_measuring *measuring) {
    *measuring = ff_measuring_make(0);
    return read_fields(c->step, measuring_fields, measuring);
}

/* (out, nearest, source) */
BIND(distance_transform, 2, 1, ff_measuring, read_measuring, t[0], t[1], t[2], &options);

static const char mesh_name[] = "fastfields.mesh";

static void destroy_mesh(PyObject *capsule) {
    ff_mesh_destroy(PyCapsule_GetPointer(capsule, mesh_name));
}

/* (vertices, faces), with no step. It returns the mesh in a capsule. */
static PyObject *py_mesh_create(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t n) {
    __attribute__((cleanup(end_call))) call c;
    ff_mesh *mesh = NULL;
    const bool ok = begin_call(&c, args, n, (signature){.inputs = 2}) &&
                    RUN(&c, mesh_create, &mesh, c.tensor[0], c.tensor[1]);
    PyObject *capsule = ok ? PyCapsule_New(mesh, mesh_name, destroy_mesh) : NULL;
    if (!capsule) ff_mesh_destroy(mesh);
    return capsule;
}
EXPORT(mesh_create);

typedef struct {
    PyObject *capsule;
    int32_t is_signed;
    ff_mesh *mesh;
} mesh_query;

static field query_fields[] = {FIELD(mesh_query, capsule), FIELD(mesh_query, is_signed), {0}};

static bool read_query(call *c, mesh_query *query) {
    if (!read_fields(c->step, query_fields, query)) return false;
    query->mesh = PyCapsule_GetPointer(query->capsule, mesh_name);
    return query->mesh;
}

/* (distance, vertex, points) */
BIND(mesh_distance, 2, 1, mesh_query, read_query, t[0], t[1], t[2], options.mesh,
     options.is_signed);

static field search_fields[] = {
    FIELD(ff_curve_search, order),          FIELD(ff_curve_search, bound),
    FIELD(ff_curve_search, samples),        FIELD(ff_curve_search, refinement),
    FIELD(ff_curve_search, max_iterations), FIELD(ff_curve_search, squared),
    FIELD(ff_curve_search, tolerance),      {0},
};

static bool read_search(call *c, ff_curve_search *search) {
    *search = ff_curve_search_make(0, FF_BOUND_ZERO);
    search->times = c->tensor[4];
    return read_fields(c->step, search_fields, search);
}

/* (distance, time, points, coefficients, times) */
BIND(curve_distance, 2, 3, ff_curve_search, read_search, t[0], t[1], t[2], t[3], &options);
