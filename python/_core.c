/* fastfields._core: the C functions, one for one, on buffers and DLPack capsules.
 * python/fastfields/_core.pyi gives the signatures. */
#define Py_LIMITED_API 0x030B0000
#include <Python.h>

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <fastfields/fastfields.h>

enum { DLPACK_BOOL = 6 }; /* newer than the header */
enum { MAX_RANK = 64, MAX_OPERANDS = 9, NATIVE_ORDER = PY_LITTLE_ENDIAN ? '<' : '>' };

/* Raises a failure, unless an exception is what caused it. */
static bool succeeded(ff_status status) {
    if (status == FF_OK || PyErr_Occurred()) return status == FF_OK;
    PyObject *kind = PyExc_ValueError;
    if (status == FF_ERROR_DTYPE) kind = PyExc_TypeError;
    if (status == FF_ERROR_MEMORY) kind = PyExc_MemoryError;
    if (status == FF_ERROR_NO_DEVICE || status == FF_ERROR_CUDA) kind = PyExc_RuntimeError;
    PyErr_SetString(kind, ff_last_error());
    return false;
}

static PyObject *result_of(ff_status status) {
    return succeeded(status) ? Py_NewRef(Py_None) : NULL;
}

static bool is_tuple(PyObject *object, const char *name) {
    if (!PyTuple_Check(object)) PyErr_Format(PyExc_TypeError, "%s must be a tuple", name);
    return PyTuple_Check(object);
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
    for (int i = 0; i < all->count; i++) PyBuffer_Release(&all->buffer[i].view);
}

/* Bool passes as uint8. */
static bool read_format(const Py_buffer *view, DLDataType *type) {
    const char *format = view->format + (view->format[0] == '=' || view->format[0] == NATIVE_ORDER);
    if (strlen(format) != 1 || !strchr("efdbhilq?BHILQ", *format)) {
        PyErr_Format(PyExc_TypeError,
                     "an array has format '%s', expected native floats or integers", view->format);
        return false;
    }
    const DLDataTypeCode code = strchr("efd", *format)     ? kDLFloat
                                : strchr("bhilq", *format) ? kDLInt
                                                           : kDLUInt;
    *type = ff_dtype(code, 8 * (int)view->itemsize);
    return true;
}

static bool add_buffer(operands *all, PyObject *object, bool writable) {
    __auto_type buffer = &all->buffer[all->count];
    const Py_buffer *view = &buffer->view;
    if (PyObject_GetBuffer(object, &buffer->view, writable ? PyBUF_RECORDS : PyBUF_RECORDS_RO) < 0)
        return false;
    all->tensor[all->count++] = &buffer->tensor;
    DLDataType type;
    if (!read_format(view, &type)) return false;
    for (int d = 0; d < view->ndim; d++) {
        buffer->shape[d] = view->shape[d];
        buffer->strides[d] = view->strides[d] / view->itemsize;
        if (view->shape[d] > 1 && view->strides[d] % view->itemsize != 0) {
            PyErr_SetString(PyExc_ValueError, "an array's strides are not whole elements");
            return false;
        }
    }
    buffer->tensor = ff_tensor_make(view->buf, type, view->ndim, buffer->shape);
    buffer->tensor.strides = buffer->strides;
    return true;
}

/* A capsule is borrowed, not consumed, so it can be passed again. */
static bool add_operand(operands *all, PyObject *object, bool writable) {
    if (object != Py_None && !PyCapsule_CheckExact(object))
        return add_buffer(all, object, writable);
    DLManagedTensor *managed = object == Py_None ? NULL : PyCapsule_GetPointer(object, "dltensor");
    DLTensor *copy = &all->buffer[all->count].tensor;
    all->buffer[all->count].view.obj = NULL;
    all->tensor[all->count++] = managed ? copy : NULL;
    if (managed) *copy = managed->dl_tensor;
    if (managed && copy->dtype.code == DLPACK_BOOL) copy->dtype.code = kDLUInt;
    return managed || object == Py_None;
}

/* The context of one call. CUDA workspace comes from the array library, whose pool knows streams
 * and graphs, and `held` keeps those arrays until the work is enqueued. */
typedef struct {
    ff_context *ctx;
    PyObject *allocate, *held;
} call;

/* A Python exception waits in the thread's state until the call returns. */
static void *allocate_workspace(void *user, size_t bytes) {
    call *c = user;
    const PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *capsule = PyObject_CallFunction(c->allocate, "n", (Py_ssize_t)bytes);
    const DLManagedTensor *managed = capsule ? PyCapsule_GetPointer(capsule, "dltensor") : NULL;
    const bool is_held = managed && PyList_Append(c->held, capsule) == 0;
    Py_XDECREF(capsule);
    PyGILState_Release(gil);
    return is_held ? (char *)managed->dl_tensor.data + managed->dl_tensor.byte_offset : NULL;
}

static void leave_workspace(void *Py_UNUSED(user), void *Py_UNUSED(memory)) {}

static bool begin_call(call *c, PyObject *object) {
    int threads = 0, deterministic = 0;
    unsigned long long stream = 0;
    if (!is_tuple(object, "ctx") ||
        !PyArg_ParseTuple(object, "ipKO", &threads, &deterministic, &stream, &c->allocate))
        return false;
    ff_status status = ff_context_create(&c->ctx);
    if (status == FF_OK) status = ff_context_set_threads(c->ctx, threads);
    if (status == FF_OK) status = ff_context_set_deterministic(c->ctx, deterministic);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    if (status == FF_OK) status = ff_context_set_stream(c->ctx, (void *)(uintptr_t)stream);
    if (status == FF_OK && c->allocate != Py_None) {
        ff_allocator pool = ff_allocator_make(allocate_workspace, leave_workspace, c);
        pool.capturable = true;
        c->held = PyList_New(0);
        status = c->held ? ff_context_set_allocator(c->ctx, kDLCUDA, &pool) : FF_ERROR_MEMORY;
    }
    return succeeded(status);
}

static void end_call(call *c) {
    ff_context_destroy(c->ctx);
    Py_XDECREF(c->held);
}

static bool read_sampling(PyObject *object, ff_sampling *s) {
    *s = ff_sampling_make(0, FF_BOUND_ZERO);
    return PyArg_Parse(object, "((iii)(iii)iiddip)", &s->order[0], &s->order[1], &s->order[2],
                       &s->bound[0], &s->bound[1], &s->bound[2], &s->extrapolate, &s->mode,
                       &s->margin, &s->fill, &s->ties, &s->abs);
}

static bool read_coords(PyObject *object, operands *all, ff_coords *at) {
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
        if (!add_operand(all, part[i], false)) return false;
        *members[i] = all->tensor[all->count - 1];
    }
    for (int d = 0; d < FF_MAX_DIM; d++) at->points_shape[d] = shape[d];
    return true;
}

/* X(name, outputs, inputs, the tensors as arguments) */
#define PUSHPULL_FUNCTIONS(X)                            \
    X(pull, 1, 1, t[0], t[1])                            \
    X(pull_labels, 1, 1, t[0], t[1])                     \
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
    __attribute__((cleanup(end_call))) call context = {0};
    ff_coords at;
    ff_sampling sampling;
    __attribute__((cleanup(release_operands))) operands all;
    all.count = 0;
    if (!begin_call(&context, args[0]) || !read_sampling(args[tensors + 2], &sampling)) return NULL;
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
    __attribute__((cleanup(end_call))) call context = {0};
    PyObject *ctx = NULL, *out = NULL, *field = NULL, *axes = NULL;
    ff_prefilter prefilter = ff_prefilter_make(0, 0, FF_BOUND_ZERO);
    __attribute__((cleanup(release_operands))) operands all;
    all.count = 0;
    if (!PyArg_ParseTuple(args, "OOOO!p", &ctx, &out, &field, &PyTuple_Type, &axes,
                          &prefilter.transpose) ||
        !begin_call(&context, ctx) || !read_filtered_axes(axes, &prefilter) ||
        !add_operand(&all, out, true) || !add_operand(&all, field, false))
        return NULL;

    PyThreadState *thread = PyEval_SaveThread();
    const ff_status status = ff_spline_coeff(context.ctx, all.tensor[0], all.tensor[1], &prefilter);
    PyEval_RestoreThread(thread);
    return result_of(status);
}

static bool read_resizing(PyObject *object, ff_resizing *r) {
    *r = ff_resizing_make(0, 0, FF_BOUND_ZERO);
    return PyArg_Parse(object, "(i(iii)(iii)(iii)(ppp)(ddd)(ddd)i)", &r->ndim, &r->order[0],
                       &r->order[1], &r->order[2], &r->bound[0], &r->bound[1], &r->bound[2],
                       &r->anchor[0], &r->anchor[1], &r->anchor[2], &r->antialias[0],
                       &r->antialias[1], &r->antialias[2], &r->scale[0], &r->scale[1], &r->scale[2],
                       &r->shift[0], &r->shift[1], &r->shift[2], &r->mode);
}

static PyObject *call_resize(__typeof__(ff_resize) *function, PyObject *args) {
    __attribute__((cleanup(end_call))) call context = {0};
    PyObject *ctx = NULL, *out = NULL, *source = NULL, *options = NULL;
    ff_resizing resizing;
    __attribute__((cleanup(release_operands))) operands all;
    all.count = 0;
    if (!PyArg_ParseTuple(args, "OOOO", &ctx, &out, &source, &options) ||
        !begin_call(&context, ctx) || !read_resizing(options, &resizing) ||
        !add_operand(&all, out, true) || !add_operand(&all, source, false))
        return NULL;

    PyThreadState *thread = PyEval_SaveThread();
    const ff_status status = function(context.ctx, all.tensor[0], all.tensor[1], &resizing);
    PyEval_RestoreThread(thread);
    return result_of(status);
}

static PyObject *py_resize(PyObject *Py_UNUSED(module), PyObject *args) {
    return call_resize(ff_resize, args);
}

static PyObject *py_restrict(PyObject *Py_UNUSED(module), PyObject *args) {
    return call_resize(ff_restrict, args);
}

static PyObject *py_threads(PyObject *Py_UNUSED(module), PyObject *object) {
    __attribute__((cleanup(end_call))) call context = {0};
    return begin_call(&context, object) ? PyLong_FromLong(ff_context_get_threads(context.ctx))
                                        : NULL;
}

/* Only advice, which changes no byte: so any range is safe, and a refusal does not matter. */
static PyObject *py_advise_huge_pages(PyObject *Py_UNUSED(module), PyObject *args) {
    enum { HUGE_PAGE = 1 << 21 };
    unsigned long long address = 0, bytes = 0;
    if (!PyArg_ParseTuple(args, "KK", &address, &bytes)) return NULL;
    const unsigned long long skipped = -address % HUGE_PAGE;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    void *start = (void *)(uintptr_t)(address + skipped);
    if (bytes > skipped) (void)madvise(start, bytes - skipped, MADV_HUGEPAGE);
    Py_RETURN_NONE;
}

static PyObject *py_isa(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
    const char *isa = ff_get_isa();
    return isa ? PyUnicode_FromString(isa) : result_of(FF_ERROR_NO_DEVICE);
}

#define METHOD(name, ...) {#name, (PyCFunction)(void (*)(void))py_##name, METH_FASTCALL, NULL},
static PyMethodDef methods[] = {
    {"spline_coeff", py_spline_coeff, METH_VARARGS, NULL},
    {"resize", py_resize, METH_VARARGS, NULL},
    {"restrict", py_restrict, METH_VARARGS, NULL},
    {"threads", py_threads, METH_O, NULL},
    {"advise_huge_pages", py_advise_huge_pages, METH_VARARGS, NULL},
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
