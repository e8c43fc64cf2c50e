/* reg_field, reg_flow and posdef. */
#include "call.h"

static bool read_regulariser(call *c, ff_regulariser *r) {
    PyObject *each = NULL;
    *r = ff_reg_field_make(0, FF_BOUND_ZERO);
    if (!is_tuple(c->options[0], "reg") ||
        !PyArg_ParseTuple(c->options[0], "iii(iii)(ddd)(ddddd)O!", &r->kind, &r->ndim, &r->mode,
                          &r->bound[0], &r->bound[1], &r->bound[2], &r->voxel_size[0],
                          &r->voxel_size[1], &r->voxel_size[2], &r->absolute, &r->membrane,
                          &r->bending, &r->shears, &r->div, &PyTuple_Type, &each))
        return false;
    r->channels = PyTuple_Size(each) / 3;
    if (r->channels == 0) return true;
    ff_penalties *penalties = c->memory = PyMem_Calloc((size_t)r->channels, sizeof *penalties);
    if (!penalties) return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < r->channels; i++)
        penalties[i] = (ff_penalties){PyFloat_AsDouble(PyTuple_GetItem(each, 3 * i)),
                                      PyFloat_AsDouble(PyTuple_GetItem(each, 3 * i + 1)),
                                      PyFloat_AsDouble(PyTuple_GetItem(each, 3 * i + 2))};
    r->per_channel = penalties;
    return !PyErr_Occurred();
}

typedef struct {
    ff_regulariser reg;
    int sweeps;
} relaxation;

static bool read_relaxation(call *c, relaxation *r) {
    return read_regulariser(c, &r->reg) && PyArg_Parse(c->options[1], "i", &r->sweeps);
}

static bool read_mode(call *c, int *mode) {
    return PyArg_Parse(c->options[0], "i", mode);
}

static bool read_nothing(call *Py_UNUSED(c), void *Py_UNUSED(options)) {
    return true;
}

#define REG(X, name, inputs, ...) \
    X(reg_##name, 1, inputs, ff_regulariser, read_regulariser, 1, __VA_ARGS__, &options)
#define METHODS(X)                                                                           \
    REG(X, matvec, 3, t[0], t[1], t[2], t[3])                                                \
    REG(X, diag, 1, t[0], t[1])                                                              \
    REG(X, kernel, 0, t[0])                                                                  \
    REG(X, energy, 2, t[0], t[1], t[2])                                                      \
    REG(X, density, 2, t[0], t[1], t[2])                                                     \
    REG(X, precond, 3, t[0], t[1], t[2], t[3])                                               \
    X(reg_relax, 1, 3, relaxation, read_relaxation, 2, t[0], t[1], t[2], t[3], &options.reg, \
      options.sweeps)                                                                        \
    X(sym_matvec, 1, 2, int, read_mode, 1, t[0], t[1], t[2], (ff_mode)options)               \
    X(sym_matvec_backward, 1, 2, int, read_mode, 1, t[0], t[1], t[2], (ff_mode)options)      \
    X(sym_solve, 1, 3, int, read_nothing, 0, t[0], t[1], t[2], t[3])                         \
    X(sym_invert, 1, 1, int, read_nothing, 0, t[0], t[1])

METHODS(METHOD)
PyMethodDef regulariser_methods[] = {METHODS(METHOD_ENTRY){NULL, NULL, 0, NULL}};
