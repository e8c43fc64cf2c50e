/* The types of one compilation of a template. The build sets FF_REAL_BITS and FF_INDEX_BITS;
 * any other file gets the widest types. */
#ifndef FF_KERNELS_COMMON_VARIANT_H
#define FF_KERNELS_COMMON_VARIANT_H

#include "element.h"

#ifndef FF_REAL_BITS
#define FF_REAL_BITS 64
#define FF_INDEX_BITS 64
#endif

#if FF_REAL_BITS == 32
typedef float ff_real;
#define FF_REAL FF_FLOAT32
#else
typedef double ff_real;
#define FF_REAL FF_FLOAT64
#endif

#if FF_INDEX_BITS == 32
typedef int32_t ff_index;
typedef uint32_t ff_unsigned;
#else
typedef int64_t ff_index;
typedef uint64_t ff_unsigned;
#endif

/* For an array that is float32 or float64, whatever ff_real is. */
FF_INLINE double ff_load_float(const void *data, int bits, ff_index offset) {
    return bits == 32 ? (double)((const float *)data)[offset] : ((const double *)data)[offset];
}

FF_INLINE void ff_store_float(void *data, int bits, ff_index offset, double value, bool add) {
    if (add) value += ff_load_float(data, bits, offset);
    if (bits == 32) {
        ((float *)data)[offset] = (float)value;
    } else {
        ((double *)data)[offset] = value;
    }
}

/* FF_VARIANT(ff_table, avx2) is ff_table_f32_i32_avx2. */
#define FF_VARIANT(name, target) FF_VARIANT_OF(name, FF_REAL_BITS, FF_INDEX_BITS, target)
#define FF_VARIANT_OF(name, real, index, target) FF_VARIANT_PASTE(name, real, index, target)
#define FF_VARIANT_PASTE(name, real, index, target) name##_f##real##_i##index##_##target

#endif
