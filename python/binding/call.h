/* One call from Python, as `_core.NAME(settings, step, *outputs, *inputs)`. The step is a named
 * tuple of options from fastfields._kernels. An array is a buffer, a DLPack capsule or None. */
#ifndef BINDING_CALL_H
#define BINDING_CALL_H

#include "context.h"
#include "errors.h"

enum { MAX_RANK = 64, MAX_OPERANDS = 8 };

/* An array's description, which is valid until its view is released. */
typedef struct {
    Py_buffer view;
    DLTensor tensor;
    int64_t shape[MAX_RANK], strides[MAX_RANK];
} operand;

/* Sets *tensor, to NULL for None. Whatever it returns, PyBuffer_Release(&o->view) follows. */
bool read_operand(operand *o, const DLTensor **tensor, PyObject *object, bool writable);

typedef struct {
    context *context;
    PyObject *step;
    void *memory; /* that the options point to, from PyMem_Calloc */
    int count;
    const DLTensor *tensor[MAX_OPERANDS]; /* NULL stands for None */
    operand buffer[MAX_OPERANDS];
} call;

typedef struct {
    int outputs, inputs;
} signature;

/* Reads the arguments. Whatever it returns, end_call follows. */
bool begin_call(call *c, PyObject *const *args, Py_ssize_t count, signature s);
void end_call(call *c);

/* Runs ff_NAME without the GIL, on the call's context and these arguments. It is true on success.
 */
#define RUN(c, name, ...)                                                   \
    __extension__({                                                         \
        PyThreadState *thread = PyEval_SaveThread();                        \
        const ff_status status = ff_##name((c)->context->ctx, __VA_ARGS__); \
        PyEval_RestoreThread(thread);                                       \
        succeeded(status);                                                  \
    })

typedef struct method {
    PyMethodDef definition[2]; /* the second ends the list */
    struct method *next;
} method;

void add_method(method *m);

/* Adds py_NAME to the module when that is loaded, so that no list has to name it. */
#define EXPORT(name)                                               \
    static method method_##name;                                   \
    __attribute__((constructor)) static void export_##name(void) { \
        add_method(&method_##name);                                \
    }                                                              \
    static method method_##name = {                                \
        .definition = {{#name, (PyCFunction)(void (*)(void))py_##name, METH_FASTCALL, NULL}}}

/* Binds ff_NAME, which returns nothing but its status. `read` fills `options`, of this type, from
 * the call. The remaining arguments follow the context, and in them `t` lists the tensors. */
#define BIND(name, outputs, inputs, type, read, ...)                                               \
    static PyObject *py_##name(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t n) { \
        __attribute__((cleanup(end_call))) call c;                                                 \
        const DLTensor *const *t = c.tensor;                                                       \
        type options;                                                                              \
        if (!begin_call(&c, args, n, (signature){outputs, inputs})) return NULL;                   \
        return read(&c, &options) && RUN(&c, name, __VA_ARGS__) ? Py_NewRef(Py_None) : NULL;       \
    }                                                                                              \
    EXPORT(name)

#endif
