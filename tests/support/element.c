#include "element.h"

#include <math.h>
#include <string.h>

#include "random.h"

DLDataType dtype_of(int bits) {
    static const uint8_t codes[] = {kDLFloat, kDLBfloat, kDLInt, kDLUInt};
    return (DLDataType){codes[bits / 256], (uint8_t)bits, 1};
}

static int fraction_bits(int bits) {
    return bits == FLOAT16 ? 10 : 7;
}

static int bias_of(int bits) {
    return bits == FLOAT16 ? 15 : 127;
}

/* Subnormal numbers all have the minimum exponent. */
static int exponent_of(int bits, double x) {
    return x == 0 || ilogb(x) < 1 - bias_of(bits) ? 1 - bias_of(bits) : ilogb(x);
}

/* The first integer past the type's range. */
static double end_of(int bits) {
    return ldexp(1, bits % 256 - (bits < UINT8));
}

double rounded_to(int bits, double x) {
    if (bits == 32 || bits == 64) return bits == 32 ? (float)x : x;
    if (is_integer(bits)) {
        const double end = end_of(bits), last = floor(nextafter(end, 0));
        return isnan(x) ? 0 : fmax(bits < UINT8 ? -end : 0, fmin(nearbyint(x), last)) + 0.0;
    }
    if (!isfinite(x)) return x;
    const double step = ldexp(1, exponent_of(bits, x) - fraction_bits(bits));
    const double highest = ldexp(2 - ldexp(1, -fraction_bits(bits)), bias_of(bits));
    return fmax(-highest, fmin(nearbyint(x / step) * step, highest));
}

double random_element(int bits) {
    if (!is_integer(bits)) return random_real(-1, 1);
    return random_real(bits < UINT8 ? -1 : 0, 1) * end_of(bits);
}

double read_element(int bits, const void *from) {
    if (bits == 32 || bits == 64) return bits == 32 ? *(const float *)from : *(const double *)from;
    uint64_t code = 0;
    memcpy(&code, from, bytes_of(bits));
    const int spare = 64 - bits % 256;
    if (is_integer(bits))
        return bits >= UINT8 ? (double)code : (double)((int64_t)(code << spare) >> spare);
    const int places = fraction_bits(bits), one = 1 << places, bias = bias_of(bits);
    const int exponent = (int)(code & 0x7fff) >> places, fraction = (int)code % one;
    const double size = exponent > 2 * bias ? (fraction ? NAN : INFINITY)
                        : exponent == 0     ? ldexp(fraction, 1 - bias - places)
                                            : ldexp(one + fraction, exponent - bias - places);
    return code & 0x8000 ? -size : size;
}

static uint64_t short_float_code(int bits, double x) {
    const int places = fraction_bits(bits), bias = bias_of(bits);
    const uint64_t sign = signbit(x) ? 0x8000 : 0;
    if (!isfinite(x)) return sign | (uint64_t)(2 * bias + 1) << places | (isnan(x) ? 1 : 0);
    const int exponent = exponent_of(bits, x);
    return sign | (((uint64_t)(exponent + bias - 1) << places) +
                   (uint64_t)ldexp(fabs(x), places - exponent));
}

void write_element(int bits, void *to, double x) {
    x = rounded_to(bits, x);
    if (bits == 32) *(float *)to = (float)x;
    if (bits == 64) *(double *)to = x;
    if (bits == 32 || bits == 64) return;
    const uint64_t code = !is_integer(bits) ? short_float_code(bits, x)
                          : x < 0           ? (uint64_t)(int64_t)x
                                            : (uint64_t)x;
    memcpy(to, &code, bytes_of(bits));
}
