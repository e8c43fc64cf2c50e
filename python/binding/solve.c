/* solve, which returns a list with a dict for each batch item's report. */
#include "regulariser.h"

/* X starts as a copy of X0, if there is one. */
enum { X, G, X0, HESSIAN, WEIGHT };

typedef struct {
    ff_solver solver;
    PyObject *progress;
} step;

static field step_fields[] = {
    FIELD(step, solver.method),
    FIELD(step, solver.preconditioner),
    FIELD(step, solver.max_iterations),
    FIELD(step, solver.tolerance),
    FIELD(step, progress),
    {0},
};

static field report_fields[] = {
    FIELD(ff_solve_report, outcome),
    FIELD(ff_solve_report, iterations),
    FIELD(ff_solve_report, residual),
    {0},
};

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

static bool read_solver(call *c, ff_solver *solver) {
    step given = {.solver = ff_solver_make(0)};
    if (!read_fields(c->step, step_fields, &given)) return false;
    *solver = given.solver;
    solver->warm_start = c->tensor[X0] != NULL;
    solver->progress = report_progress;
    solver->user = given.progress;
    return true;
}

static PyObject *list_of_reports(const ff_solve_report *reports, Py_ssize_t count) {
    PyObject *list = PyList_New(count);
    for (Py_ssize_t i = 0; list && i < count; i++) {
        PyObject *report = dict_of_fields(report_fields, &reports[i]);
        if (!report || PyList_SetItem(list, i, report) < 0) Py_CLEAR(list);
    }
    return list;
}

/* An FFT plan's memory grows with its length, and does not pass through the context's allocator. */
enum { MAX_KEPT_FFT_LENGTH = 4096 };

/* The last axis of x has its channels, and the spatial axes are before it. */
static bool has_long_axis(const DLTensor *x, int ndim) {
    for (int d = 1; x && d <= ndim && d < x->ndim; d++)
        if (x->shape[x->ndim - 1 - d] > MAX_KEPT_FFT_LENGTH) return true;
    return false;
}

static PyObject *py_solve(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t n) {
    __attribute__((cleanup(end_call))) call c;
    const DLTensor *const *t = c.tensor;
    ff_regulariser reg;
    ff_solver solver;
    if (!begin_call(&c, args, n, (signature){.outputs = 1, .inputs = 4}) ||
        !read_regulariser(&c, &reg) || !read_solver(&c, &solver))
        return NULL;
    if (has_long_axis(t[X], reg.ndim)) c.context = exchange_for_temporary(c.context);
    if (!c.context) return NULL;
    Py_ssize_t items = 1;
    for (int a = 0; t[X] && a < t[X]->ndim - reg.ndim - 1; a++) items *= t[X]->shape[a];
    ff_solve_report *reports = PyMem_Calloc((size_t)items, sizeof *reports);
    if (!reports) return PyErr_NoMemory();
    const bool ok = RUN(&c, solve, t[X], t[G], t[HESSIAN], t[WEIGHT], &reg, &solver, reports);
    PyObject *list = ok ? list_of_reports(reports, items) : NULL;
    PyMem_Free(reports);
    return list;
}
EXPORT(solve);
