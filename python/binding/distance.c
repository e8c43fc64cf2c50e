/* distance. */
#include "call.h"

static const char mesh_name[] = "fastfields.mesh";

static bool read_measuring(call *c, ff_measuring *m) {
    PyObject *axes = NULL;
    *m = ff_measuring_make(0);
    if (!PyArg_Parse(c->options[0], "(O!iip)", &PyTuple_Type, &axes, &m->metric, &m->features,
                     &m->squared))
        return false;
    m->ndim = (int)PyTuple_Size(axes);
    for (int d = 0; d < m->ndim && d < FF_MAX_CHOSEN_AXES; d++)
        if (!PyArg_Parse(PyTuple_GetItem(axes, d), "(id)", &m->axis[d], &m->spacing[d]))
            return false;
    return true;
}

typedef struct {
    ff_mesh *mesh;
    int is_signed;
} mesh_query;

static bool read_mesh_query(call *c, mesh_query *q) {
    PyObject *capsule = NULL;
    return PyArg_Parse(c->options[0], "(Op)", &capsule, &q->is_signed) &&
           (q->mesh = PyCapsule_GetPointer(capsule, mesh_name));
}

static bool read_search(call *c, ff_curve_search *s) {
    *s = ff_curve_search_make(0, FF_BOUND_ZERO);
    s->times = c->tensor[c->count - 1];
    return PyArg_Parse(c->options[0], "(iiiiipd)", &s->order, &s->bound, &s->samples,
                       &s->refinement, &s->max_iterations, &s->squared, &s->tolerance);
}

static void destroy_mesh(PyObject *capsule) {
    ff_mesh_destroy(PyCapsule_GetPointer(capsule, mesh_name));
}

static PyObject *py_mesh_create(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t n) {
    __attribute__((cleanup(end_call))) call c;
    if (!begin_call(&c, args, n, 0, 2, 0)) return NULL;
    ff_mesh *mesh = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    const ff_status status = ff_mesh_create(c.ctx, &mesh, c.tensor[0], c.tensor[1]);
    PyEval_RestoreThread(thread);
    PyObject *capsule = mesh ? PyCapsule_New(mesh, mesh_name, destroy_mesh) : result_of(status);
    if (!capsule) ff_mesh_destroy(mesh);
    return capsule;
}

#define METHODS(X)                                                                           \
    X(distance_transform, 2, 1, ff_measuring, read_measuring, 1, t[0], t[1], t[2], &options) \
    X(mesh_distance, 2, 1, mesh_query, read_mesh_query, 1, t[0], t[1], t[2], options.mesh,   \
      options.is_signed)                                                                     \
    X(curve_distance, 2, 3, ff_curve_search, read_search, 1, t[0], t[1], t[2], t[3], &options)

METHODS(METHOD)
PyMethodDef distance_methods[] = {METHODS(METHOD_ENTRY)
                                      METHOD_ENTRY(mesh_create, ){NULL, NULL, 0, NULL}};
