/* warp. A function's own arrays are followed by the field of each of the chain's transforms, which
 * is None for an affine. */

#include "call.h"

/* An ff_affine, from 16 numbers by rows. */
#define AFFINE(owner, member)                                                          \
    {                                                                                  \
        .path = #member, .offset = offsetof(owner, member), .size = sizeof(ff_affine), \
        .type = FIELD_DOUBLE                                                           \
    }

static field transform_fields[] = {
    AFFINE(ff_transform, matrix),         AFFINE(ff_transform, field_matrix),
    AFFINE(ff_transform, field_to_world), FIELD(ff_transform, holds_positions),
    FIELD(ff_transform, inverse),         {0},
};

typedef struct {
    call call;
    ff_chain chain;
    PyObject *transforms; /* a tuple */
    operand *fields;      /* chain.count of them have been read */
    ff_chain_report report;
} chain_call;

static field chain_fields[] = {FIELD(chain_call, chain.ndim), FIELD(chain_call, transforms), {0}};

static field report_fields[] = {
    FIELD(ff_chain_report, residual), FIELD(ff_chain_report, unconverged), {0}};

static void end_chain_call(chain_call *c) {
    for (int i = 0; i < c->chain.count; i++) PyBuffer_Release(&c->fields[i].view);
    PyMem_Free(c->fields);
    end_call(&c->call);
}

/* As begin_call, and then reads the chain. Whatever it returns, end_chain_call follows. */
static bool begin_chain_call(chain_call *c, PyObject *const *args, Py_ssize_t n, signature s) {
    const Py_ssize_t own = 2 + s.outputs + s.inputs, count = n - own;
    c->chain = ff_chain_make(0, NULL, 0);
    c->fields = NULL;
    if (!begin_call(&c->call, args, count < 0 ? n : own, s) ||
        !read_fields(c->call.step, chain_fields, c))
        return false;
    ff_transform *steps = c->call.memory = PyMem_Calloc((size_t)count, sizeof *steps);
    c->fields = PyMem_Calloc((size_t)count, sizeof *c->fields);
    if (!steps || !c->fields) return PyErr_NoMemory();
    c->chain.steps = steps;
    while (c->chain.count < count) {
        const int i = c->chain.count++;
        PyObject *transform = PyTuple_GetItem(c->transforms, i);
        steps[i] = ff_transform_affine(ff_affine_identity());
        if (!transform || !read_fields(transform, transform_fields, &steps[i]) ||
            !read_operand(&c->fields[i], &steps[i].field, args[own + i], false))
            return false;
    }
    return true;
}

static field warping_fields[] = {
    AFFINE(ff_warping, image_to_world),
    AFFINE(ff_warping, out_to_world),
    FIELD(ff_warping, order),
    FIELD(ff_warping, content),
    FIELD(ff_warping, antialias),
    FIELD(ff_warping, fill),
    {0},
};

/* The boundary condition is the library's default for the order. */
static bool read_warping(const call *c, ff_warping *warping) {
    *warping = ff_warping_make(ff_affine_identity(), ff_affine_identity(), 0);
    if (!read_fields(c->step, warping_fields, warping)) return false;
    warping->bound =
        ff_warping_make(warping->image_to_world, warping->out_to_world, warping->order).bound;
    return true;
}

/* (out, image). It returns the report. */
static PyObject *py_warp(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t n) {
    __attribute__((cleanup(end_chain_call))) chain_call c;
    const DLTensor *const *t = c.call.tensor;
    ff_warping warping;
    const bool ok = begin_chain_call(&c, args, n, (signature){.outputs = 1, .inputs = 1}) &&
                    read_warping(&c.call, &warping) &&
                    RUN(&c.call, warp, t[0], t[1], &c.chain, &warping, &c.report);
    return ok ? dict_of_fields(report_fields, &c.report) : NULL;
}
EXPORT(warp);

/* (out, points). It returns the report. */
static PyObject *py_chain_points(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t n) {
    __attribute__((cleanup(end_chain_call))) chain_call c;
    const DLTensor *const *t = c.call.tensor;
    const bool ok = begin_chain_call(&c, args, n, (signature){.outputs = 1, .inputs = 1}) &&
                    RUN(&c.call, chain_points, t[0], t[1], &c.chain, &c.report);
    return ok ? dict_of_fields(report_fields, &c.report) : NULL;
}
EXPORT(chain_points);

typedef struct {
    ff_affine out_to_world;
} grid;

static field grid_fields[] = {AFFINE(grid, out_to_world), {0}};

/* (out). It returns the report. */
static PyObject *py_chain_displacement(PyObject *Py_UNUSED(module), PyObject *const *args,
                                       Py_ssize_t n) {
    __attribute__((cleanup(end_chain_call))) chain_call c;
    grid g;
    const bool ok = begin_chain_call(&c, args, n, (signature){.outputs = 1}) &&
                    read_fields(c.call.step, grid_fields, &g) &&
                    RUN(&c.call, chain_displacement, c.call.tensor[0], &g.out_to_world, NULL,
                        &c.chain, &c.report);
    return ok ? dict_of_fields(report_fields, &c.report) : NULL;
}
EXPORT(chain_displacement);

/* (image), which is (*spatial, C), with no step or chain. It returns the fill. */
static PyObject *py_background(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t n) {
    __attribute__((cleanup(end_call))) call c;
    double fill = 0;
    const bool ok =
        begin_call(&c, args, n, (signature){.inputs = 1}) &&
        RUN(&c, background, &fill, c.tensor[0], c.tensor[0] ? c.tensor[0]->ndim - 1 : 0);
    return ok ? PyFloat_FromDouble(fill) : NULL;
}
EXPORT(background);
