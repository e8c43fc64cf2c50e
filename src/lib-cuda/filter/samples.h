/* filter: reading and writing arrays of any type. */
#ifndef FF_CUDA_FILTER_SAMPLES_H
#define FF_CUDA_FILTER_SAMPLES_H

#include "lib-cuda/runtime/async_copy.h"
#include "plan.h"

#if FF_REAL_BITS == 32
#define WEIGHTS(weights) (weights).f32
#define EACH_COMPACT(X, ...) FF_EACH_COMPACT(X, __VA_ARGS__)
#else
#define WEIGHTS(weights) (weights).f64
#define EACH_COMPACT(X, ...)
#endif

/* Calls function(type, ...) with the type as a constant. */
#define IF_TYPE(type, function, arguments, constant) \
    else if ((type) == (constant)) function(constant, UNPACK arguments);
#define UNPACK(...) __VA_ARGS__
#define WITH_TYPE(type, function, ...)                       \
    do {                                                     \
        if (is_real(type)) function(FF_REAL, __VA_ARGS__);   \
        EACH_COMPACT(IF_TYPE, type, function, (__VA_ARGS__)) \
    } while (0)

FF_DEVICE bool is_real(ff_type type) {
    return FF_REAL_BITS == 64 || type == FF_REAL;
}

/* A sample that is yet to be decoded, so that a thread can start other loads before it arrives. A
 * compact one is held in the bits of a float. */
FF_DEVICE ff_real load_raw(ff_type type, const char *from) {
    if (is_real(type)) return *(const ff_real *)from;
    return ff_float_of_bits((uint32_t)ff_load_bits(from, ff_type_bytes(type), 0));
}

FF_DEVICE ff_real decode_raw(ff_type type, ff_real raw) {
    return is_real(type) ? raw : ff_decode(type, ff_bits_of_float((float)raw));
}

/* Stores the first `count` results, or all `most` of them. */
FF_DEVICE void store_results(ff_type type, int most, const ff_real *results, char *to,
                             int64_t stride, int count) {
    FF_UNROLL
    for (int k = 0; k < most; k++, to += stride) {
        FF_HIDE_GLOBAL(to);
        if (is_real(type)) {
            if (k < count) *(ff_real *)to = results[k];
        } else {
            const uint32_t bits = ff_encode(type, (float)results[k]);
            if (k < count) ff_store_bits(to, ff_type_bytes(type), 0, bits);
        }
    }
}

#endif
