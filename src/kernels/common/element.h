/* The types that elements are stored in, and their conversions, for one element. */
#ifndef FF_KERNELS_COMMON_ELEMENT_H
#define FF_KERNELS_COMMON_ELEMENT_H

#include <string.h>

#include "base.h"

/* X(..., type): those that are read and written in place of float32, as "compact" types. */
#define FF_EACH_COMPACT(X, ...) \
    X(__VA_ARGS__, FF_FLOAT16)  \
    X(__VA_ARGS__, FF_BFLOAT16) \
    X(__VA_ARGS__, FF_UINT8) X(__VA_ARGS__, FF_INT16) X(__VA_ARGS__, FF_UINT16)

/* The integers after FF_UINT16 are only ever copied. */
typedef enum {
    FF_FLOAT32,
    FF_FLOAT64,
    FF_FLOAT16,
    FF_BFLOAT16,
    FF_UINT8,
    FF_INT16,
    FF_UINT16,
    FF_INT8,
    FF_INT32,
    FF_UINT32,
    FF_INT64,
    FF_UINT64,
    FF_TYPE_COUNT
} ff_type;

FF_INLINE bool ff_is_compact(ff_type type) {
    return type >= FF_FLOAT16 && type <= FF_UINT16;
}

FF_INLINE bool ff_is_integer(ff_type type) {
    return type >= FF_UINT8;
}

FF_INLINE bool ff_is_signed_integer(ff_type type) {
    return type == FF_INT8 || type == FF_INT16 || type == FF_INT32 || type == FF_INT64;
}

FF_INLINE int ff_type_bytes(ff_type type) {
    if (type == FF_UINT8 || type == FF_INT8) return 1;
    if (ff_is_compact(type)) return 2;
    return type == FF_FLOAT64 || type >= FF_INT64 ? 8 : 4;
}

/* Flipping this bit makes integers compare as unsigned numbers do. */
FF_INLINE uint64_t ff_sign_bit(ff_type type) {
    return ff_is_signed_integer(type) ? UINT64_C(1) << (8 * ff_type_bytes(type) - 1) : 0;
}

/* The ends of a compact type's finite range. */
FF_INLINE float ff_type_highest(ff_type type) {
    if (!ff_is_integer(type)) return type == FF_FLOAT16 ? 65504.0F : 0x1.fep127F;
    return type == FF_UINT8 ? 255.0F : type == FF_INT16 ? 32767.0F : 65535.0F;
}

FF_INLINE float ff_type_lowest(ff_type type) {
    return type == FF_INT16 ? -32768.0F : ff_is_integer(type) ? 0 : -ff_type_highest(type);
}

/* An element's bits, with zeros above them. */
FF_INLINE uint64_t ff_load_bits(const void *data, int bytes, int64_t offset) {
    if (bytes == 1) return ((const uint8_t *)data)[offset];
    if (bytes == 2) return ((const uint16_t *)data)[offset];
    return bytes == 4 ? ((const uint32_t *)data)[offset] : ((const uint64_t *)data)[offset];
}

FF_INLINE void ff_store_bits(void *data, int bytes, int64_t offset, uint64_t bits) {
    if (bytes == 1) ((uint8_t *)data)[offset] = (uint8_t)bits;
    if (bytes == 2) ((uint16_t *)data)[offset] = (uint16_t)bits;
    if (bytes == 4) ((uint32_t *)data)[offset] = (uint32_t)bits;
    if (bytes == 8) ((uint64_t *)data)[offset] = bits;
}

FF_INLINE float ff_float_of_bits(uint32_t bits) {
    float x = 0;
    memcpy(&x, &bits, sizeof x);
    return x;
}

FF_INLINE uint32_t ff_bits_of_float(float x) {
    uint32_t bits = 0;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

/* float16 as float32 has it, in bits: the gap between their exponents' biases, float16's least
 * normal number, and infinity. */
enum { FF_HALF_BIAS = 112 << 23, FF_HALF_NORMAL = 113 << 23, FF_FLOAT_INFINITY = 255 << 23 };

FF_INLINE float ff_float_of_half(uint32_t half) {
#ifdef __CUDA_ARCH__
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"((uint16_t)half));
    return x;
#else
    const uint32_t size = half & 0x7fff;
    const float x = size < 0x400
                        ? (float)size * 0x1p-24F
                        : ff_float_of_bits((size << 13) + (size < 0x7c00 ? 1 : 2) * FF_HALF_BIAS);
    return half & 0x8000 ? -x : x;
#endif
}

/* For an x within float16's range, or not finite. Adding a half rounds as a subnormal does. */
FF_INLINE uint32_t ff_half_of_float(float x) {
    const uint32_t bits = ff_bits_of_float(x), size = bits & 0x7fffffff, sign = bits >> 16 & 0x8000;
    if (size >= FF_FLOAT_INFINITY) return sign | (size > FF_FLOAT_INFINITY ? 0x7e00 : 0x7c00);
    if (size < FF_HALF_NORMAL) return sign | (ff_bits_of_float(fabsf(x) + 0.5F) & 0x7ff);
    return sign | (size - FF_HALF_BIAS + 0xfff + (size >> 13 & 1)) >> 13;
}

/* The value of a compact element's bits. */
FF_INLINE float ff_decode(ff_type type, uint32_t bits) {
    if (type == FF_FLOAT16) return ff_float_of_half(bits);
    if (type == FF_BFLOAT16) return ff_float_of_bits(bits << 16);
    return type == FF_INT16 ? (float)(int16_t)bits : (float)bits;
}

/* Rounds to nearest, ties to even, and saturates. Integers take NaN as 0; floats keep it and the
 * infinities. Bits above the type's own may be set. */
FF_INLINE uint32_t ff_encode(ff_type type, float x) {
    if (ff_is_integer(type) && x != x) return 0;
    if (ff_is_integer(type) || fabsf(x) < INFINITY)
        x = x < ff_type_lowest(type)    ? ff_type_lowest(type)
            : x > ff_type_highest(type) ? ff_type_highest(type)
                                        : x;
    if (ff_is_integer(type)) return (uint32_t)(int32_t)rintf(x);
    if (type == FF_FLOAT16) return ff_half_of_float(x);
    const uint32_t bits = ff_bits_of_float(x);
    return x != x ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

/* These two take float32 or a compact type. */
FF_INLINE float ff_load_element(ff_type type, const void *data, int64_t offset) {
    if (type == FF_FLOAT32) return ((const float *)data)[offset];
    return ff_decode(type, (uint32_t)ff_load_bits(data, type == FF_UINT8 ? 1 : 2, offset));
}

FF_INLINE void ff_store_element(ff_type type, void *data, int64_t offset, float x) {
    if (type == FF_FLOAT32) {
        ((float *)data)[offset] = x;
    } else {
        ff_store_bits(data, type == FF_UINT8 ? 1 : 2, offset, ff_encode(type, x));
    }
}

#endif
