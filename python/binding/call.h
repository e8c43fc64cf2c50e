/* One call from Python: its context, its arrays and its outcome. */
#ifndef BINDING_CALL_H
#define BINDING_CALL_H

/* The headers of 3.12 and later return None and the bools without a reference, whatever this says,
 * which is fatal on 3.11. So take each one with Py_NewRef, and use no macro that returns. */
#define Py_LIMITED_API 0x030B0000
#include <Python.h>

#include <fastfields/fastfields.h>

enum { MAX_RANK = 64, MAX_OPERANDS = 9 };

/* CUDA workspace comes from the array library, whose pool knows streams and graphs, and `held`
 * keeps those arrays until the work is enqueued. A NULL tensor stands for None. */
typedef struct {
    ff_context *ctx;
    PyObject *allocate, *held;
    PyObject *const *options; /* the arguments after the arrays */
    void *memory;             /* that they need, from PyMem_Calloc */
    int count;
    const DLTensor *tensor[MAX_OPERANDS];
    struct {
        Py_buffer view;
        DLTensor tensor;
        int64_t shape[MAX_RANK], strides[MAX_RANK];
    } buffer[MAX_OPERANDS];
} call;

/* Reads the arguments (ctx, *outputs, *inputs, *options). Whatever it returns, end_call follows. */
bool begin_call(call *c, PyObject *const *args, Py_ssize_t count, int outputs, int inputs,
                int options);
void end_call(call *c);

bool add_operand(call *c, PyObject *object, bool writable);
bool is_tuple(PyObject *object, const char *name);

/* None, or else it raises the failure, unless an exception is what caused it. */
PyObject *result_of(ff_status status);

/* Defines the method py_NAME. `read` fills `options`, which has this type,
 * from the last `count` arguments. Then ff_NAME runs without the interpreter's lock, on the context
 * and the remaining arguments here, in which `t` lists the tensors. */
#define METHOD(name, outputs, inputs, type, read, count, ...)                                      \
    static PyObject *py_##name(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t n) { \
        __attribute__((cleanup(end_call))) call c;                                                 \
        type options;                                                                              \
        if (!begin_call(&c, args, n, outputs, inputs, count) || !read(&c, &options)) return NULL;  \
        const DLTensor *const *t = c.tensor;                                                       \
        PyThreadState *thread = PyEval_SaveThread();                                               \
        const ff_status status = ff_##name(c.ctx, __VA_ARGS__);                                    \
        PyEval_RestoreThread(thread);                                                              \
        return result_of(status);                                                                  \
    }

#define METHOD_ENTRY(name, ...) \
    {#name, (PyCFunction)(void (*)(void))py_##name, METH_FASTCALL, NULL},

extern PyMethodDef sampling_methods[], regulariser_methods[], distance_methods[];

#endif
