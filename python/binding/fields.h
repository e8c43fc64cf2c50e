/* Tables of struct members, by which Python's named tuples become C structs and back. */
#ifndef BINDING_FIELDS_H
#define BINDING_FIELDS_H

/* The headers of 3.12 and later return None and the bools without a reference, whatever this says,
 * which is fatal on 3.11. So take each one with Py_NewRef, and use no macro that returns. */
#define Py_LIMITED_API 0x030B0000
#include <Python.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <fastfields/fastfields.h>

typedef enum { FIELD_INT32, FIELD_INT64, FIELD_DOUBLE, FIELD_OBJECT, FIELD_STRUCT } field_type;

/* One member. A table is an array of them that ends with {0}. */
typedef struct field {
    const char *path; /* its last part names the attribute in Python */
    size_t offset, size;
    field_type type;       /* of the member, or of its elements if it is an array */
    struct field *members; /* the table of a FIELD_STRUCT */
    PyObject *attribute;   /* that name, interned at its first use */
} field;

/* clang-format off */
#define FIELD_TYPE(member) _Generic(member,         \
    int32_t: FIELD_INT32,  int32_t *: FIELD_INT32,  \
    int64_t: FIELD_INT64,  int64_t *: FIELD_INT64,  \
    double: FIELD_DOUBLE,  double *: FIELD_DOUBLE,  \
    PyObject *: FIELD_OBJECT)
/* clang-format on */
#define MEMBER(owner, member) (((owner *)0)->member)

/* The compiler supplies the offset, type and length, so no layout is written by hand. */
#define FIELD(owner, member)                                \
    {                                                       \
        .path = #member, .offset = offsetof(owner, member), \
        .size = sizeof(__typeof__(MEMBER(owner, member))),  \
        .type = FIELD_TYPE(MEMBER(owner, member))           \
    }
#define STRUCT(owner, member, table) \
    { .path = #member, .offset = offsetof(owner, member), .type = FIELD_STRUCT, .members = (table) }

/* Sets each member in the table from the object's attribute of that name. An array takes a tuple,
 * and keeps its values past the tuple's end. An object is borrowed. False means an exception. */
bool read_fields(PyObject *object, field *table, void *target);

/* Likewise for an array of structs of scalars: each attribute has a value for each struct. */
bool read_columns(PyObject *object, field *table, void *targets, size_t size, int64_t count);

/* A new dict of a struct of numbers, or NULL. */
PyObject *dict_of_fields(field *table, const void *source);

#endif
