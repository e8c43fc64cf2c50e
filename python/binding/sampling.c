/* pushpull, splinc and resize. */
#include "call.h"

static bool read_sampling(PyObject *object, ff_sampling *s) {
    *s = ff_sampling_make(0, FF_BOUND_ZERO);
    return PyArg_Parse(object, "((iii)(iii)iiddip)", &s->order[0], &s->order[1], &s->order[2],
                       &s->bound[0], &s->bound[1], &s->bound[2], &s->extrapolate, &s->mode,
                       &s->margin, &s->fill, &s->ties, &s->abs);
}

static bool read_coords(PyObject *object, call *c, ff_coords *at) {
    PyObject *part[4];
    long long shape[FF_MAX_DIM];
    *at = ff_coords_make(NULL, NULL, NULL);
    if (!is_tuple(object, "at") ||
        !PyArg_ParseTuple(object, "OOOO(LLL)ii", &part[0], &part[1], &part[2], &part[3], &shape[0],
                          &shape[1], &shape[2], &at->units, &at->coarse_order))
        return false;
    const DLTensor **const members[] = {&at->grid, &at->displacement, &at->affine,
                                        &at->coarse_affine};
    for (int i = 0; i < 4; i++) {
        if (!add_operand(c, part[i], false)) return false;
        *members[i] = c->tensor[c->count - 1];
    }
    for (int d = 0; d < FF_MAX_DIM; d++) at->points_shape[d] = shape[d];
    return true;
}

typedef struct {
    ff_coords at;
    ff_sampling sampling;
} sampler;

static bool read_sampler(call *c, sampler *s) {
    return read_sampling(c->options[1], &s->sampling) && read_coords(c->options[0], c, &s->at);
}

static bool read_prefilter(call *c, ff_prefilter *prefilter) {
    PyObject *axes = c->options[0];
    *prefilter = ff_prefilter_make(0, 0, FF_BOUND_ZERO);
    if (!is_tuple(axes, "axes") || !PyArg_Parse(c->options[1], "p", &prefilter->transpose))
        return false;
    prefilter->ndim = (int32_t)PyTuple_Size(axes);
    for (int d = 0; d < prefilter->ndim && d < FF_MAX_CHOSEN_AXES; d++)
        if (!PyArg_Parse(PyTuple_GetItem(axes, d), "(iii)", &prefilter->axis[d],
                         &prefilter->order[d], &prefilter->bound[d]))
            return false;
    return true;
}

static bool read_resizing(call *c, ff_resizing *r) {
    *r = ff_resizing_make(0, 0, FF_BOUND_ZERO);
    return PyArg_Parse(c->options[0], "(i(iii)(iii)(iii)(ppp)(ddd)(ddd)i)", &r->ndim, &r->order[0],
                       &r->order[1], &r->order[2], &r->bound[0], &r->bound[1], &r->bound[2],
                       &r->anchor[0], &r->anchor[1], &r->anchor[2], &r->antialias[0],
                       &r->antialias[1], &r->antialias[2], &r->scale[0], &r->scale[1], &r->scale[2],
                       &r->shift[0], &r->shift[1], &r->shift[2], &r->mode);
}

static bool read_label_resizing(call *c, ff_resize_labels_options *r) {
    *r = ff_resize_labels_options_make(0);
    return PyArg_Parse(c->options[0], "(i(iii))", &r->ndim, &r->anchor[0], &r->anchor[1],
                       &r->anchor[2]);
}

#define PUSHPULL(X, name, outputs, inputs, ...) \
    X(name, outputs, inputs, sampler, read_sampler, 2, __VA_ARGS__, &options.at, &options.sampling)
#define METHODS(X)                                                                                 \
    PUSHPULL(X, pull, 1, 1, t[0], t[1])                                                            \
    PUSHPULL(X, pull_labels, 1, 1, t[0], t[1])                                                     \
    PUSHPULL(X, push, 1, 1, t[0], t[1])                                                            \
    PUSHPULL(X, count, 1, 0, t[0])                                                                 \
    PUSHPULL(X, grad, 1, 1, t[0], t[1])                                                            \
    PUSHPULL(X, hess, 1, 1, t[0], t[1])                                                            \
    PUSHPULL(X, pull_backward, 3, 2, t[0], t[1], t[2], t[3], t[4])                                 \
    PUSHPULL(X, push_backward, 3, 2, t[0], t[1], t[2], t[3], t[4])                                 \
    PUSHPULL(X, count_backward, 2, 1, t[0], t[1], t[2])                                            \
    PUSHPULL(X, grad_backward, 3, 2, t[0], t[1], t[2], t[3], t[4])                                 \
    X(spline_coeff, 1, 1, ff_prefilter, read_prefilter, 2, t[0], t[1], &options)                   \
    X(resize, 1, 1, ff_resizing, read_resizing, 1, t[0], t[1], &options)                           \
    X(resize_labels, 1, 1, ff_resize_labels_options, read_label_resizing, 1, t[0], t[1], &options) \
    X(restrict, 1, 1, ff_resizing, read_resizing, 1, t[0], t[1], &options)

METHODS(METHOD)
PyMethodDef sampling_methods[] = {METHODS(METHOD_ENTRY){NULL, NULL, 0, NULL}};
