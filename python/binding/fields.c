#include "fields.h"

#include <string.h>

/* A borrowed reference, or NULL. */
static PyObject *name_of(field *f) {
    if (!f->attribute) {
        const char *dot = strrchr(f->path, '.');
        f->attribute = PyUnicode_InternFromString(dot ? dot + 1 : f->path);
    }
    return f->attribute;
}

static PyObject *get_attribute(PyObject *object, field *f) {
    return name_of(f) ? PyObject_GetAttr(object, f->attribute) : NULL;
}

static bool read_number(PyObject *value, const field *f, void *target) {
    if (f->type == FIELD_DOUBLE) {
        *(double *)target = PyFloat_AsDouble(value);
        return *(double *)target != -1 || !PyErr_Occurred();
    }
    const long long number = PyLong_AsLongLong(value);
    if (number == -1 && PyErr_Occurred()) return false;
    if (f->type == FIELD_INT64) {
        *(int64_t *)target = number;
        return true;
    }
    *(int32_t *)target = (int32_t)number;
    if (number == (int32_t)number) return true;
    PyErr_Format(PyExc_OverflowError, "%s is %lld, which does not fit 32 bits", f->path, number);
    return false;
}

/* Reads at most `capacity` numbers, to addresses that are `stride` bytes apart. */
static bool read_numbers(PyObject *tuple, const field *f, char *target, size_t stride,
                         int64_t capacity) {
    const Py_ssize_t count = PyTuple_Size(tuple);
    if (count > capacity) {
        PyErr_Format(PyExc_ValueError, "%s has %zd values, expected at most %lld", f->path, count,
                     (long long)capacity);
        return false;
    }
    for (Py_ssize_t i = 0; i < count; i++)
        if (!read_number(PyTuple_GetItem(tuple, i), f, target + (size_t)i * stride)) return false;
    return count >= 0;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the structs are nested
static bool read_member(PyObject *value, const field *f, char *target) {
    if (f->type == FIELD_STRUCT) return read_fields(value, f->members, target);
    if (f->type == FIELD_OBJECT) {
        *(PyObject **)(void *)target = value;
        return true;
    }
    const size_t element = f->type == FIELD_INT32 ? sizeof(int32_t) : sizeof(int64_t);
    if (f->size == element) return read_number(value, f, target);
    return read_numbers(value, f, target, element, (int64_t)(f->size / element));
}

// NOLINTNEXTLINE(misc-no-recursion)
bool read_fields(PyObject *object, field *table, void *target) {
    bool ok = true;
    for (field *f = table; ok && f->path; f++) {
        PyObject *value = get_attribute(object, f);
        ok = value && read_member(value, f, (char *)target + f->offset);
        Py_XDECREF(value);
    }
    return ok;
}

bool read_columns(PyObject *object, field *table, void *targets, size_t size, int64_t count) {
    bool ok = true;
    for (field *f = table; ok && f->path; f++) {
        PyObject *column = get_attribute(object, f);
        ok = column && read_numbers(column, f, (char *)targets + f->offset, size, count);
        Py_XDECREF(column);
    }
    return ok;
}

static PyObject *number_at(const void *source, field_type type) {
    if (type == FIELD_DOUBLE) return PyFloat_FromDouble(*(const double *)source);
    return PyLong_FromLongLong(type == FIELD_INT32 ? *(const int32_t *)source
                                                   : *(const int64_t *)source);
}

PyObject *dict_of_fields(field *table, const void *source) {
    PyObject *dict = PyDict_New();
    for (field *f = table; dict && f->path; f++) {
        PyObject *value = number_at((const char *)source + f->offset, f->type);
        if (!value || !name_of(f) || PyDict_SetItem(dict, f->attribute, value) < 0) Py_CLEAR(dict);
        Py_XDECREF(value);
    }
    return dict;
}
