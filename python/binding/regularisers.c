/* reg_field, reg_flow, posdef, solve and deform. */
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

typedef struct {
    ff_regulariser reg;
    ff_solver solver;
    ff_solve_report *reports;
} solving;

/* It also lets Ctrl-C through. An exception cancels the solve, and waits until that returns. */
static int report_progress(void *progress, int iterations, double residual) {
    const PyGILState_STATE gil = PyGILState_Ensure();
    int cancels = PyErr_CheckSignals();
    if (!cancels && progress != Py_None) {
        PyObject *answer = PyObject_CallFunction(progress, "id", iterations, residual);
        cancels = answer ? PyObject_IsTrue(answer) : -1;
        Py_XDECREF(answer);
    }
    PyGILState_Release(gil);
    return cancels;
}

/* The bytearray for a call's reports, or NULL after an error. */
static void *read_reports(PyObject *object, int64_t count, size_t size) {
    if (PyByteArray_Check(object) && PyByteArray_Size(object) == count * (int64_t)size)
        return PyByteArray_AsString(object);
    return PyErr_Format(PyExc_TypeError, "expected a bytearray for %lld reports", (long long)count);
}

static bool read_solving(call *c, solving *s) {
    ff_solver *solver = &s->solver;
    *solver = ff_solver_make(0);
    solver->progress = report_progress;
    solver->user = c->options[2];
    if (!read_regulariser(c, &s->reg) ||
        !PyArg_Parse(c->options[1], "(iiipd)", &solver->method, &solver->preconditioner,
                     &solver->max_iterations, &solver->warm_start, &solver->tolerance))
        return false;
    int64_t items = 1;
    for (int a = 0; c->tensor[0] && a < c->tensor[0]->ndim - s->reg.ndim - 1; a++)
        items *= c->tensor[0]->shape[a];
    s->reports = read_reports(c->options[3], items, sizeof *s->reports);
    return s->reports;
}

static bool read_deforming(call *c, ff_deforming *d) {
    *d = ff_deforming_make(0, FF_BOUND_ZERO);
    return PyArg_Parse(c->options[0], "(i(iii)iid)", &d->ndim, &d->bound[0], &d->bound[1],
                       &d->bound[2], &d->steps, &d->max_iterations, &d->tolerance);
}

typedef struct {
    ff_deforming deforming;
    ff_invert_report *report;
} inverting;

static bool read_inverting(call *c, inverting *i) {
    i->report = read_reports(c->options[1], 1, sizeof *i->report);
    return i->report && read_deforming(c, &i->deforming);
}

static bool read_mode(call *c, int *mode) {
    return PyArg_Parse(c->options[0], "i", mode);
}

static bool read_nothing(call *Py_UNUSED(c), void *Py_UNUSED(options)) {
    return true;
}

#define REG(X, name, inputs, ...) \
    X(reg_##name, 1, inputs, ff_regulariser, read_regulariser, 1, __VA_ARGS__, &options)
#define METHODS(X)                                                                                \
    REG(X, matvec, 3, t[0], t[1], t[2], t[3])                                                     \
    REG(X, diag, 1, t[0], t[1])                                                                   \
    REG(X, kernel, 0, t[0])                                                                       \
    REG(X, energy, 2, t[0], t[1], t[2])                                                           \
    REG(X, density, 2, t[0], t[1], t[2])                                                          \
    REG(X, precond, 3, t[0], t[1], t[2], t[3])                                                    \
    X(reg_relax, 1, 3, relaxation, read_relaxation, 2, t[0], t[1], t[2], t[3], &options.reg,      \
      options.sweeps)                                                                             \
    X(solve, 1, 3, solving, read_solving, 4, t[0], t[1], t[2], t[3], &options.reg,                \
      &options.solver, options.reports)                                                           \
    X(compose, 1, 2, ff_deforming, read_deforming, 1, t[0], t[1], t[2], &options)                 \
    X(exp, 1, 1, ff_deforming, read_deforming, 1, t[0], t[1], &options)                           \
    X(jacobian_det, 1, 1, ff_deforming, read_deforming, 1, t[0], t[1], &options)                  \
    X(invert, 1, 1, inverting, read_inverting, 2, t[0], t[1], &options.deforming, options.report) \
    X(sym_matvec, 1, 2, int, read_mode, 1, t[0], t[1], t[2], (ff_mode)options)                    \
    X(sym_matvec_backward, 1, 2, int, read_mode, 1, t[0], t[1], t[2], (ff_mode)options)           \
    X(sym_solve, 1, 3, int, read_nothing, 0, t[0], t[1], t[2], t[3])                              \
    X(sym_invert, 1, 1, int, read_nothing, 0, t[0], t[1])

METHODS(METHOD)
PyMethodDef regulariser_methods[] = {METHODS(METHOD_ENTRY){NULL, NULL, 0, NULL}};
