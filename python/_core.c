/* fastfields._core: the C functions, one for one, on buffers and DLPack capsules.
 * python/fastfields/_core.pyi gives the signatures. */
#define Py_LIMITED_API 0x030B0000
#include <Python.h>

#include <stdlib.h>
#include <string.h>

#include <fastfields/fastfields.h>

#define CONTEXT_CAPSULE "fastfields.context"

enum { MAX_RANK = 64, MAX_OPERANDS = 8 };

static PyObject *result_of(ff_status status) {
    if (status == FF_OK) Py_RETURN_NONE;
    PyObject *kind = PyExc_ValueError;
    if (status == FF_ERROR_DTYPE) kind = PyExc_TypeError;
    if (status == FF_ERROR_MEMORY) kind = PyExc_MemoryError;
    if (status == FF_ERROR_NO_DEVICE || status == FF_ERROR_CUDA) kind = PyExc_RuntimeError;
    PyErr_SetString(kind, ff_last_error());
    return NULL;
}

/* The arrays of one call. A NULL tensor stands for None. */
typedef struct {
    int count;
    const DLTensor *tensor[MAX_OPERANDS];
    struct {
        Py_buffer view;
        DLTensor tensor;
        int64_t shape[MAX_RANK], strides[MAX_RANK];
    } buffer[MAX_OPERANDS];
} operands;

static void release_operands(operands *all) {
    for (int i = 0; i < all->count; i++)
        if (all->tensor[i] == &all->buffer[i].tensor) PyBuffer_Release(&all->buffer[i].view);
}

static bool add_buffer(operands *all, PyObject *object, bool writable) {
    __auto_type buffer = &all->buffer[all->count];
    const Py_buffer *view = &buffer->view;
    if (PyObject_GetBuffer(object, &buffer->view, writable ? PyBUF_RECORDS : PyBUF_RECORDS_RO) < 0)
        return false;
    all->tensor[all->count++] = &buffer->tensor;
    if (strcmp(view->format, "f") != 0 && strcmp(view->format, "d") != 0) {
        PyErr_Format(PyExc_TypeError,
                     "an array has format '%s', expected aligned, native float32 or float64",
                     view->format);
        return false;
    }
    for (int d = 0; d < view->ndim; d++) {
        buffer->shape[d] = view->shape[d];
        buffer->strides[d] = view->strides[d] / view->itemsize;
        if (view->shape[d] > 1 && view->strides[d] % view->itemsize != 0) {
            PyErr_SetString(PyExc_ValueError, "an array's strides are not whole elements");
            return false;
        }
    }
    buffer->tensor = ff_tensor_make(view->buf, view->itemsize == 4 ? ff_float32() : ff_float64(),
                                    view->ndim, buffer->shape);
    buffer->tensor.strides = buffer->strides;
    return true;
}

/* A capsule is borrowed, not consumed, so it can be passed again. */
static bool add_operand(operands *all, PyObject *object, bool writable) {
    if (object != Py_None && !PyCapsule_CheckExact(object))
        return add_buffer(all, object, writable);
    DLManagedTensor *managed = object == Py_None ? NULL : PyCapsule_GetPointer(object, "dltensor");
    all->tensor[all->count++] = managed ? &managed->dl_tensor : NULL;
    return managed || object == Py_None;
}

/* A context in use by one call. The capsule's own context pointer marks it, under the GIL. */
typedef struct {
    PyObject *capsule;
    ff_context *ctx;
} lease;

static int lease_context(PyObject *object, lease *l) {
    if (object == Py_None) return true;
    l->ctx = PyCapsule_GetPointer(object, CONTEXT_CAPSULE);
    if (!l->ctx) return false;
    if (PyCapsule_GetContext(object)) {
        PyErr_SetString(PyExc_RuntimeError, "the context is in use by another thread");
        return false;
    }
    l->capsule = object;
    return PyCapsule_SetContext(object, l) == 0;
}

static void end_lease(lease *l) {
    if (l->capsule) (void)PyCapsule_SetContext(l->capsule, NULL);
}

static int read_sampling(PyObject *object, ff_sampling *s) {
    *s = ff_sampling_make(0, FF_BOUND_ZERO);
    int absolute = 0;
    const int ok = PyArg_Parse(object, "((iii)(iii)iiddp)", &s->order[0], &s->order[1],
                               &s->order[2], &s->bound[0], &s->bound[1], &s->bound[2],
                               &s->extrapolate, &s->mode, &s->margin, &s->fill, &absolute);
    s->abs = absolute;
    return ok;
}

static bool read_coords(PyObject *object, operands *all, ff_coords *at) {
    PyObject *part[3];
    long long shape[FF_MAX_DIM];
    if (!PyTuple_Check(object)) {
        PyErr_SetString(PyExc_TypeError, "at must be a tuple");
        return false;
    }
    if (!PyArg_ParseTuple(object, "OOO(LLL)", &part[0], &part[1], &part[2], &shape[0], &shape[1],
                          &shape[2]))
        return false;
    const DLTensor *const *tensor = &all->tensor[all->count];
    for (int i = 0; i < 3; i++)
        if (!add_operand(all, part[i], false)) return false;
    *at = ff_coords_make(tensor[0], tensor[1], tensor[2]);
    for (int d = 0; d < FF_MAX_DIM; d++) at->points_shape[d] = shape[d];
    return true;
}

/* X(name, outputs, inputs, the tensors as arguments) */
#define PUSHPULL_FUNCTIONS(X)                            \
    X(pull, 1, 1, t[0], t[1])                            \
    X(push, 1, 1, t[0], t[1])                            \
    X(count, 1, 0, t[0])                                 \
    X(grad, 1, 1, t[0], t[1])                            \
    X(hess, 1, 1, t[0], t[1])                            \
    X(pull_backward, 3, 2, t[0], t[1], t[2], t[3], t[4]) \
    X(push_backward, 3, 2, t[0], t[1], t[2], t[3], t[4]) \
    X(count_backward, 2, 1, t[0], t[1], t[2])            \
    X(grad_backward, 3, 2, t[0], t[1], t[2], t[3], t[4])

typedef ff_status pushpull_function(ff_context *ctx, const DLTensor *const *t, const ff_coords *at,
                                    const ff_sampling *sampling);

static PyObject *call_pushpull(pushpull_function *function, int outputs, int inputs,
                               PyObject *const *args, Py_ssize_t count) {
    const int tensors = outputs + inputs;
    if (count != tensors + 3)
        return PyErr_Format(PyExc_TypeError, "got %zd arguments, expected %d", count, tensors + 3);
    __attribute__((cleanup(end_lease))) lease context = {0};
    ff_coords at;
    ff_sampling sampling;
    __attribute__((cleanup(release_operands))) operands all;
    all.count = 0;
    if (!lease_context(args[0], &context) || !read_sampling(args[tensors + 2], &sampling))
        return NULL;
    for (int i = 0; i < tensors; i++)
        if (!add_operand(&all, args[1 + i], i < outputs)) return NULL;
    if (!read_coords(args[tensors + 1], &all, &at)) return NULL;

    PyThreadState *thread = PyEval_SaveThread();
    const ff_status status = function(context.ctx, all.tensor, &at, &sampling);
    PyEval_RestoreThread(thread);
    return result_of(status);
}

#define WRAPPER(name, outputs, inputs, ...)                                                        \
    static ff_status run_##name(ff_context *ctx, const DLTensor *const *t, const ff_coords *at,    \
                                const ff_sampling *sampling) {                                     \
        return ff_##name(ctx, __VA_ARGS__, at, sampling);                                          \
    }                                                                                              \
    static PyObject *py_##name(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t n) { \
        return call_pushpull(run_##name, outputs, inputs, args, n);                                \
    }
PUSHPULL_FUNCTIONS(WRAPPER)

static bool read_filtered_axes(PyObject *axes, ff_prefilter *prefilter) {
    prefilter->ndim = (int32_t)PyTuple_Size(axes);
    for (int d = 0; d < prefilter->ndim && d < FF_PREFILTER_MAX_AXES; d++)
        if (!PyArg_Parse(PyTuple_GetItem(axes, d), "(iii)", &prefilter->axis[d],
                         &prefilter->order[d], &prefilter->bound[d]))
            return false;
    return true;
}

static PyObject *py_spline_coeff(PyObject *Py_UNUSED(module), PyObject *args) {
    __attribute__((cleanup(end_lease))) lease context = {0};
    PyObject *out = NULL, *field = NULL, *axes = NULL;
    ff_prefilter prefilter = ff_prefilter_make(0, 0, FF_BOUND_ZERO);
    __attribute__((cleanup(release_operands))) operands all;
    all.count = 0;
    if (!PyArg_ParseTuple(args, "O&OOO!p", lease_context, &context, &out, &field, &PyTuple_Type,
                          &axes, &prefilter.transpose) ||
        !read_filtered_axes(axes, &prefilter) || !add_operand(&all, out, true) ||
        !add_operand(&all, field, false))
        return NULL;

    PyThreadState *thread = PyEval_SaveThread();
    const ff_status status = ff_spline_coeff(context.ctx, all.tensor[0], all.tensor[1], &prefilter);
    PyEval_RestoreThread(thread);
    return result_of(status);
}

static void destroy_context(PyObject *capsule) {
    ff_context_destroy(PyCapsule_GetPointer(capsule, CONTEXT_CAPSULE));
}

static PyObject *py_context(PyObject *Py_UNUSED(module), PyObject *args) {
    int threads = 0, deterministic = 0;
    PyObject *stream_number = NULL;
    if (!PyArg_ParseTuple(args, "ipO", &threads, &deterministic, &stream_number)) return NULL;
    void *stream = PyLong_AsVoidPtr(stream_number);
    if (PyErr_Occurred()) return NULL;

    ff_context *ctx = NULL;
    ff_status status = ff_context_create(&ctx);
    if (status == FF_OK) status = ff_context_set_threads(ctx, threads);
    if (status == FF_OK) status = ff_context_set_deterministic(ctx, deterministic);
    if (status == FF_OK) status = ff_context_set_stream(ctx, stream);
    PyObject *capsule =
        status == FF_OK ? PyCapsule_New(ctx, CONTEXT_CAPSULE, destroy_context) : result_of(status);
    if (!capsule) ff_context_destroy(ctx);
    return capsule;
}

static PyObject *py_threads(PyObject *Py_UNUSED(module), PyObject *object) {
    __attribute__((cleanup(end_lease))) lease context = {0};
    return lease_context(object, &context) ? PyLong_FromLong(ff_context_get_threads(context.ctx))
                                           : NULL;
}

static PyObject *py_bound(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *name = NULL;
    ff_bound bound = FF_BOUND_ZERO;
    if (!PyArg_ParseTuple(args, "s", &name)) return NULL;
    const ff_status status = ff_bound_from_name(&bound, name);
    return status == FF_OK ? PyLong_FromLong(bound) : result_of(status);
}

static PyObject *py_isa(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
    const char *isa = ff_get_isa();
    return isa ? PyUnicode_FromString(isa) : result_of(FF_ERROR_NO_DEVICE);
}

#define METHOD(name, ...) {#name, (PyCFunction)(void (*)(void))py_##name, METH_FASTCALL, NULL},
static PyMethodDef methods[] = {
    {"spline_coeff", py_spline_coeff, METH_VARARGS, NULL},
    {"context", py_context, METH_VARARGS, NULL},
    {"threads", py_threads, METH_O, NULL},
    {"bound", py_bound, METH_VARARGS, NULL},
    {"isa", py_isa, METH_NOARGS, NULL},
    PUSHPULL_FUNCTIONS(METHOD){NULL, NULL, 0, NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "fastfields._core",
                                 .m_methods = methods};

PyMODINIT_FUNC PyInit__core(void);
PyMODINIT_FUNC PyInit__core(void) {
    PyObject *module = PyModule_Create(&definition);
    if (module && (PyModule_AddStringConstant(module, "version", ff_version()) < 0 ||
                   PyModule_AddStringConstant(module, "build_options", ff_build_options()) < 0))
        Py_CLEAR(module);
    return module;
}
