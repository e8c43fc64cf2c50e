#include "call.h"

#include <string.h>

enum { DLPACK_BOOL = 6 }; /* newer than the header */
enum { NATIVE_ORDER = PY_LITTLE_ENDIAN ? '<' : '>' };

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

static bool read_buffer(operand *buffer, PyObject *object, bool writable) {
    const Py_buffer *view = &buffer->view;
    if (PyObject_GetBuffer(object, &buffer->view, writable ? PyBUF_RECORDS : PyBUF_RECORDS_RO) < 0)
        return false;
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

/* CuPy divides a stride in bytes by the item size as unsigned numbers, so a negative one becomes
 * huge. Multiplying back gives the stride in bytes, whether or not that has happened. */
static void restore_negative_strides(operand *o) {
    DLTensor *t = &o->tensor;
    const int bytes = t->dtype.bits / 8;
    if (!t->strides || t->ndim > MAX_RANK || bytes == 0) return;
    for (int d = 0; d < t->ndim; d++)
        o->strides[d] = (int64_t)((uint64_t)t->strides[d] * (uint64_t)bytes) / bytes;
    t->strides = o->strides;
}

/* A capsule is borrowed, not consumed, so it can be passed again. */
bool read_operand(operand *o, const DLTensor **tensor, PyObject *object, bool writable) {
    o->view.obj = NULL;
    *tensor = object == Py_None ? NULL : &o->tensor;
    if (object == Py_None) return true;
    if (!PyCapsule_CheckExact(object)) return read_buffer(o, object, writable);
    const DLManagedTensor *managed = PyCapsule_GetPointer(object, "dltensor");
    if (!managed) return false;
    o->tensor = managed->dl_tensor;
    if (o->tensor.dtype.code == DLPACK_BOOL) o->tensor.dtype.code = kDLUInt;
    if (o->tensor.device.device_type != kDLCPU) restore_negative_strides(o);
    return true;
}

static int device_of(const call *c) {
    for (int i = 0; i < c->count; i++)
        if (c->tensor[i]) return c->tensor[i]->device.device_id;
    return 0;
}

bool begin_call(call *c, PyObject *const *args, Py_ssize_t count, signature s) {
    const int operands = s.outputs + s.inputs;
    c->context = NULL;
    c->memory = NULL;
    c->count = 0;
    if (count != 2 + operands) {
        PyErr_Format(PyExc_TypeError, "got %zd arguments, expected %d", count, 2 + operands);
        return false;
    }
    c->step = args[1];
    while (c->count < operands) {
        const int i = c->count++;
        if (!read_operand(&c->buffer[i], &c->tensor[i], args[2 + i], i < s.outputs)) return false;
    }
    c->context = acquire_context(args[0], device_of(c));
    return c->context;
}

void end_call(call *c) {
    for (int i = 0; i < c->count; i++) PyBuffer_Release(&c->buffer[i].view);
    release_context(c->context);
    PyMem_Free(c->memory);
}
