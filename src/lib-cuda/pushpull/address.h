/* pushpull: address arithmetic in the forms that nvcc compiles to the fewest instructions. */
#ifndef FF_CUDA_PUSHPULL_ADDRESS_H
#define FF_CUDA_PUSHPULL_ADDRESS_H

#include "lib-cuda/runtime/kernel.h"

FF_DEVICE char *ff_skip(const void *pointer, ff_index elements, int bytes) {
    return (char *)pointer + (int64_t)elements * bytes;
}

/* ff_skip for loops. A distance that is widened before the loop takes longer to add. */
FF_DEVICE char *ff_step(const void *pointer, ff_index elements, int bytes) {
    FF_HIDE_INDEX(elements);
    return ff_skip(pointer, elements, bytes);
}

/* nvcc loses track of the address space of a pointer that it steps. */
FF_DEVICE float *ff_global_float(const void *pointer) {
    float *global = (float *)pointer;
    FF_HIDE_GLOBAL(global);
    return global;
}

/* Keeps a parameter in a register, if `has_room`. The assembler would otherwise load it again at
 * each use, but it does not know that threadIdx.y is 0. */
FF_DEVICE ff_index ff_in_register(bool has_room, int64_t parameter) {
    if (!has_room) return (ff_index)parameter;
    ff_index value = (ff_index)parameter + (ff_index)threadIdx.y;
    FF_HIDE_INDEX(value);
    return value;
}

#endif
