/* Arrays are borrowed DLPack tensors, logically (*batch, *spatial, channel).
 *
 * - Strides count elements. They may be NULL (C order), negative, or zero on inputs. Channel-first
 *   and Fortran-ordered data are described by their strides alone.
 * - data + byte_offset must be aligned to the element, and no more.
 * - Batch axes broadcast as in NumPy. An output that is a sum (a scatter or a gradient) may lack a
 *   batch axis, or have it with size 1, and is then summed over that axis.
 * - All tensors of a call are on one device: kDLCPU (or kDLCUDAHost), or kDLCUDA (or
 *   kDLCUDAManaged).
 * - The address range of an output may not meet another argument's, unless the function says so.
 * - Elements are float32 or float64, unless a function also takes the compact types: float16,
 *   bfloat16, uint8, int16 and uint16. Arithmetic on those is in float32. A compact result is
 *   rounded to nearest, ties to even, and saturated. NaN gives 0 in integers, and floats keep it
 *   and the infinities.
 * - A tensor has at most FF_MAX_RANK axes, and holds and spans at most FF_MAX_ELEMENTS elements.
 */
#ifndef FF_CORE_TENSOR_H
#define FF_CORE_TENSOR_H

#include <dlpack/dlpack.h>

#define FF_MAX_RANK 64       /* axes of a tensor */
#define FF_MAX_DIM 3         /* spatial axes */
#define FF_MAX_CHOSEN_AXES 8 /* that one prefilter or distance transform runs along */
#define FF_MAX_ORDER 7       /* spline order */
#define FF_MAX_ELEMENTS (INT64_C(1) << 48)

/* How a result meets what its output already holds. */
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

/* A C-ordered tensor on the CPU that borrows data and shape. Edit its members for others. */
static inline DLTensor ff_tensor_make(void *data, DLDataType dtype, int ndim, int64_t *shape) {
    DLTensor tensor = {data, {kDLCPU, 0}, ndim, dtype, shape, NULL, 0};
    return tensor;
}

#endif
