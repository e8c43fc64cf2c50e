/* fastfields._core: the C functions, one for one. Each surface's file binds its own. */
#include "call.h"

static method *exported;

void add_method(method *m) {
    m->next = exported;
    exported = m;
}

static PyObject *py_threads(PyObject *Py_UNUSED(module), PyObject *object) {
    context *c = acquire_context(object, 0);
    PyObject *threads = c ? PyLong_FromLong(ff_context_get_threads(c->ctx)) : NULL;
    release_context(c);
    return threads;
}

static PyObject *py_advise_huge_pages(PyObject *Py_UNUSED(module), PyObject *args) {
    unsigned long long address = 0, bytes = 0;
    if (!PyArg_ParseTuple(args, "KK", &address, &bytes)) return NULL;
    advise_huge_pages(address, bytes);
    return Py_NewRef(Py_None);
}

static PyObject *py_isa(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
    const char *isa = ff_get_isa();
    return succeeded(isa ? FF_OK : FF_ERROR_NO_DEVICE) ? PyUnicode_FromString(isa) : NULL;
}

static PyMethodDef methods[] = {
    {"threads", py_threads, METH_O, NULL},
    {"advise_huge_pages", py_advise_huge_pages, METH_VARARGS, NULL},
    {"isa", py_isa, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "fastfields._core",
                                 .m_methods = methods};

PyMODINIT_FUNC PyInit__core(void);
PyMODINIT_FUNC PyInit__core(void) {
    PyObject *module = PyModule_Create(&definition);
    for (method *m = exported; module && m; m = m->next)
        if (PyModule_AddFunctions(module, m->definition) < 0) Py_CLEAR(module);
    if (module && (PyModule_AddStringConstant(module, "version", ff_version()) < 0 ||
                   PyModule_AddStringConstant(module, "build_options", ff_build_options()) < 0))
        Py_CLEAR(module);
    return module;
}
