/* Arrays are borrowed DLPack tensors, logically (*batch, *spatial, channel).
 *
 * - Strides count elements. They may be NULL (C order), negative, or zero on inputs. Channel-first
 *   and Fortran-ordered data are described by their strides alone.
 * - data + byte_offset must be aligned to the element, and no more.
 * - Batch axes broadcast as in NumPy. An output that is a sum (a scatter or a gradient) may lack a
 *   batch axis, or have it with size 1, and is then summed over that axis.
 * - All tensors of a call are on one device: kDLCPU (or kDLCUDAHost), or kDLCUDA (or
 *   kDLCUDAManaged).
 * - The address range of an output may not meet that of another argument, unless the function says
 *   so.
 * - A tensor has at most 64 axes, and holds and spans at most FF_MAX_ELEMENTS elements.
 */
#ifndef FF_CORE_TENSOR_H
#define FF_CORE_TENSOR_H

#include <dlpack/dlpack.h>

#define FF_MAX_DIM 3   /* spatial axes */
#define FF_MAX_ORDER 7 /* spline order */
#define FF_MAX_ELEMENTS (INT64_C(1) << 48)

/* How a result meets what its output already holds. */
typedef enum ff_mode { FF_MODE_SET = 0, FF_MODE_ADD = 1, FF_MODE_SUBTRACT = 2 } ff_mode;

static inline DLDataType ff_float32(void) {
    DLDataType dtype = {kDLFloat, 32, 1};
    return dtype;
}

static inline DLDataType ff_float64(void) {
    DLDataType dtype = {kDLFloat, 64, 1};
    return dtype;
}

/* A C-ordered tensor on the CPU that borrows data and shape. Edit .strides or .device for others.
 */
static inline DLTensor ff_tensor_make(void *data, DLDataType dtype, int ndim, int64_t *shape) {
    DLTensor tensor = {data, {kDLCPU, 0}, ndim, dtype, shape, NULL, 0};
    return tensor;
}

#endif
