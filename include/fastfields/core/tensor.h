/* Arrays are borrowed DLPack tensors, with the logical shape (*batch, *spatial, channel).
 *
 * - Strides are in elements. They may be NULL (C order), negative, or zero on inputs. Channel-first
 *   and Fortran-ordered data are described by their strides alone.
 * - data + byte_offset needs only the alignment of its element type.
 * - Batch axes broadcast as in NumPy. An output that is a sum (a scatter or a gradient) may lack a
 *   batch axis, or have it with size 1, and is then summed over that axis.
 * - All tensors of a call are on one device: kDLCPU (or kDLCUDAHost), or kDLCUDA (or
 *   kDLCUDAManaged).
 * - The address range of an output must not overlap another argument's, unless the function says
 *   that it works in place.
 * - Elements are float32 or float64, unless a function also takes the compact types: float16,
 *   bfloat16, uint8, int16 and uint16. Arithmetic on those is in float32. A compact result is
 *   rounded to nearest, with ties to even, and saturated. NaN becomes 0 in an integer type, and
 *   float types keep NaN and infinity.
 * - A tensor has at most FF_MAX_RANK axes, and holds and spans at most FF_MAX_ELEMENTS elements.
 */
#ifndef FF_CORE_TENSOR_H
#define FF_CORE_TENSOR_H

#include <dlpack/dlpack.h>

#define FF_MAX_RANK 64       /* axes of a tensor */
#define FF_MAX_DIM 3         /* spatial axes */
#define FF_MAX_CHOSEN_AXES 8 /* axes of one prefilter or distance transform */
#define FF_MAX_ORDER 7       /* spline order */
#define FF_MAX_ELEMENTS (INT64_C(1) << 48)

/* Whether a result overwrites the output, is added to it, or is subtracted from it. */
typedef enum ff_mode { FF_MODE_SET = 0, FF_MODE_ADD = 1, FF_MODE_SUBTRACT = 2 } ff_mode;

/* For example ff_dtype(kDLUInt, 16). */
static inline DLDataType ff_dtype(DLDataTypeCode code, int bits) {
    DLDataType dtype = {(uint8_t)code, (uint8_t)bits, 1};
    return dtype;
}

static inline DLDataType ff_float32(void) {
    return ff_dtype(kDLFloat, 32);
}

static inline DLDataType ff_float64(void) {
    return ff_dtype(kDLFloat, 64);
}

/* A C-contiguous CPU tensor that borrows `data` and `shape`. For another layout or device, change
 * its members. */
static inline DLTensor ff_tensor_make(void *data, DLDataType dtype, int ndim, int64_t *shape) {
    DLTensor tensor = {data, {kDLCPU, 0}, ndim, dtype, shape, NULL, 0};
    return tensor;
}

#endif
