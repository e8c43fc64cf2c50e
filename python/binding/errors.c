#include "errors.h"

#include <string.h>

/* Python's arguments have the names of the members, so "sampling.margin is" becomes "margin is". */
static const char *without_struct_name(const char *message) {
    const char *end = message + strspn(message, "abcdefghijklmnopqrstuvwxyz_");
    return *end == '.' ? end + 1 : message;
}

bool succeeded(ff_status status) {
    if (status == FF_OK || PyErr_Occurred()) return !PyErr_Occurred();
    PyObject *kind = PyExc_ValueError;
    if (status == FF_ERROR_DTYPE) kind = PyExc_TypeError;
    if (status == FF_ERROR_MEMORY) kind = PyExc_MemoryError;
    if (status == FF_ERROR_NO_DEVICE || status == FF_ERROR_CUDA) kind = PyExc_RuntimeError;
    PyErr_SetString(kind, without_struct_name(ff_last_error()));
    return false;
}
