/* The element types of test arrays, with conversions that are independent of the library's. */
#ifndef TESTS_ELEMENT_H
#define TESTS_ELEMENT_H

#include <fastfields/fastfields.h>

/* Where a test gives `bits`, 32 and 64 are the usual floats, and these are the other types. */
enum { FLOAT16 = 16, BFLOAT16 = 0x110, INT8 = 0x208, INT16 = 0x210, INT32 = 0x220, INT64 = 0x240 };
enum { UINT8 = 0x308, UINT16 = 0x310, UINT32 = 0x320, UINT64 = 0x340 };

#define COMPACT_TYPES FLOAT16, BFLOAT16, UINT8, INT16, UINT16
#define INTEGER_TYPES INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, UINT64

static inline int bytes_of(int bits) {
    return bits % 256 / 8;
}

static inline bool is_integer(int bits) {
    return bits >= INT8;
}

DLDataType dtype_of(int bits);

/* The nearest value of the type, by the rule in core/tensor.h. */
double rounded_to(int bits, double x);

/* Between -1 and 1 for floats, and anywhere in the range of an integer. */
double random_element(int bits);

double read_element(int bits, const void *from);
void write_element(int bits, void *to, double x);

#endif
