/* fastfields._core: the C functions, one for one, on buffers and DLPack capsules.
 * python/fastfields/_core.pyi gives the signatures. */
#include "call.h"

#include <sys/mman.h>

static PyObject *py_threads(PyObject *Py_UNUSED(module), PyObject *object) {
    __attribute__((cleanup(end_call))) call c;
    return begin_call(&c, &object, 1, 0, 0, 0) ? PyLong_FromLong(ff_context_get_threads(c.ctx))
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
    return result_of(FF_OK);
}

static PyObject *py_isa(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
    const char *isa = ff_get_isa();
    return isa ? PyUnicode_FromString(isa) : result_of(FF_ERROR_NO_DEVICE);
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
    if (module && (PyModule_AddFunctions(module, sampling_methods) < 0 ||
                   PyModule_AddFunctions(module, regulariser_methods) < 0 ||
                   PyModule_AddFunctions(module, distance_methods) < 0 ||
                   PyModule_AddStringConstant(module, "version", ff_version()) < 0 ||
                   PyModule_AddStringConstant(module, "build_options", ff_build_options()) < 0))
        Py_CLEAR(module);
    return module;
}
