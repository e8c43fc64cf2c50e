/* Test arrays: tensors on the target device, in any layout, each with a float64 copy in C order on
 * the host.
 *
 * The memory around and between the elements holds signalling NaNs, so a stray read corrupts a
 * result, and a stray write is detected even if it only adds 0. Two arrays in three have a guard
 * page at one end. */
#ifndef TESTS_ARRAY_H
#define TESTS_ARRAY_H

#include "element.h"
#include "harness.h"
#include "shape.h"

typedef enum {
    C_ORDER, /* with NULL strides half the time */
    CHANNEL_FIRST,
    FORTRAN_ORDER,
    SHUFFLED, /* axes permuted, reversed and spaced out */
    ARRANGEMENTS
} arrangement;

typedef struct {
    arrangement arrangement;
    bool may_repeat; /* SHUFFLED may use strides of 0 */
    int64_t span;    /* if not 0, the span of one axis in elements; one array at most */
} layout;

/* Values of `span` just within 32-bit offsets, and just past them. */
#define NARROW_SPAN ((INT64_C(1) << 31) - (1 << 20))
#define WIDE_SPAN ((INT64_C(1) << 31) + 3)

typedef struct {
    DLTensor tensor; /* a test may edit this, with its shape and strides, to make it invalid */
    shape shape;
    int64_t count;
    int bits; /* the type, as in element.h */
    double *value;
    struct storage *storage;
} array;

/* The caller sets the values, which start as 0, and then calls array_store. */
array *array_new(shape s, int bits, layout how);

/* These are stored already. The random values are those of random_element. */
array *array_of(shape s, int bits, const double *values);
array *random_array(shape s, int bits, layout how);
layout random_layout(void);

/* Writes the values to the target, and changes them to what it then holds. */
void array_store(array *a);

/* These replace the values, and store them. */
void array_set(array *a, const double *values);
void array_fill(array *a, double value);

/* Reads the values back, and checks that nothing else was written. */
void array_load(array *a);

/* Checks that the target still holds what was last stored. */
void expect_untouched(const array *a);

/* Loads the array and compares it. A NaN matches a NaN. */
void expect_values(array *a, const double *expected, double tolerance);

/* Loads the array and compares it bit for bit. */
void expect_bits(array *a, const double *expected);

static inline const DLTensor *tensor_of(const array *a) {
    return a ? &a->tensor : NULL;
}

/* The dot product of the values of two arrays of one shape. */
double dot(const array *a, const array *b);

#define LIST(...) ((const double[]){__VA_ARGS__})

/* Zeroed host memory. It and all arrays last until release_arrays() or the end of the test. */
void *scratch(int64_t count, size_t size);
double *copy_values(const array *a);
double *broadcast_values(const array *a, shape to);
void release_arrays(void);

/* The machine epsilon of the arithmetic that is used for a type. */
static inline double epsilon(int bits) {
    return bits == 64 ? 0x1p-52 : 0x1p-23;
}

#endif
