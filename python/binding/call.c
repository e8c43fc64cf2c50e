#include "call.h"

#include <string.h>

enum { DLPACK_BOOL = 6 }; /* newer than the header */
enum { NATIVE_ORDER = PY_LITTLE_ENDIAN ? '<' : '>' };

static bool succeeded(ff_status status) {
    if (status == FF_OK || PyErr_Occurred()) return !PyErr_Occurred();
    PyObject *kind = PyExc_ValueError;
    if (status == FF_ERROR_DTYPE) kind = PyExc_TypeError;
    if (status == FF_ERROR_MEMORY) kind = PyExc_MemoryError;
    if (status == FF_ERROR_NO_DEVICE || status == FF_ERROR_CUDA) kind = PyExc_RuntimeError;
    PyErr_SetString(kind, ff_last_error());
    return false;
}

PyObject *result_of(ff_status status) {
    return succeeded(status) ? Py_NewRef(Py_None) : NULL;
}

bool is_tuple(PyObject *object, const char *name) {
    if (!PyTuple_Check(object)) PyErr_Format(PyExc_TypeError, "%s must be a tuple", name);
    return PyTuple_Check(object);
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

static bool add_buffer(call *c, PyObject *object, bool writable) {
    __auto_type buffer = &c->buffer[c->count];
    const Py_buffer *view = &buffer->view;
    if (PyObject_GetBuffer(object, &buffer->view, writable ? PyBUF_RECORDS : PyBUF_RECORDS_RO) < 0)
        return false;
    c->tensor[c->count++] = &buffer->tensor;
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
bool add_operand(call *c, PyObject *object, bool writable) {
    if (object != Py_None && !PyCapsule_CheckExact(object)) return add_buffer(c, object, writable);
    DLManagedTensor *managed = object == Py_None ? NULL : PyCapsule_GetPointer(object, "dltensor");
    DLTensor *copy = &c->buffer[c->count].tensor;
    c->buffer[c->count].view.obj = NULL;
    c->tensor[c->count++] = managed ? copy : NULL;
    if (managed) *copy = managed->dl_tensor;
    if (managed && copy->dtype.code == DLPACK_BOOL) copy->dtype.code = kDLUInt;
    return managed || object == Py_None;
}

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

static bool open_context(call *c, PyObject *object) {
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

bool begin_call(call *c, PyObject *const *args, Py_ssize_t count, int outputs, int inputs,
                int options) {
    const int expected = 1 + outputs + inputs + options;
    c->ctx = NULL;
    c->memory = c->held = NULL;
    c->count = 0;
    if (count != expected) {
        PyErr_Format(PyExc_TypeError, "got %zd arguments, expected %d", count, expected);
        return false;
    }
    c->options = args + 1 + outputs + inputs;
    if (!open_context(c, args[0])) return false;
    for (int i = 0; i < outputs + inputs; i++)
        if (!add_operand(c, args[1 + i], i < outputs)) return false;
    return true;
}

void end_call(call *c) {
    for (int i = 0; i < c->count; i++) PyBuffer_Release(&c->buffer[i].view);
    ff_context_destroy(c->ctx);
    Py_XDECREF(c->held);
    PyMem_Free(c->memory);
}
