/* LNCC: the kernels. */
#include "lib-cuda/runtime/kernel.h"

#include "backward.h"
#include "forward.h"

FF_KERNEL(FF_CUDA_NAME(lncc_find_range), 4, ff_lncc_args, find_range(args))
FF_KERNEL(FF_CUDA_NAME(lncc_find_spread), 4, ff_lncc_args, find_spread(args))
FF_KERNEL(FF_CUDA_NAME(lncc_reduce), 2, ff_lncc_args, reduce(args))
FF_KERNEL(FF_CUDA_NAME(lncc_write_values), 2, ff_lncc_args, write_values(args))
FF_KERNEL(FF_CUDA_NAME(lncc_forward), 2, ff_lncc_args, forward(false, args))
FF_KERNEL(FF_CUDA_NAME(lncc_backward), 2, ff_lncc_args, backward(false, args))
#if FF_TUNED(1, 0)
FF_KERNEL(FF_CUDA_NAME(lncc_forward_shared), 3, ff_lncc_args, forward(true, args))
FF_KERNEL(FF_CUDA_NAME(lncc_backward_shared), 3, ff_lncc_args, backward(true, args))
#endif

#define KERNEL(name) (ff_kernel) FF_CUDA_NAME(lncc_##name)
const ff_kernel FF_CUDA_NAME(ff_lncc_kernels)[] = {
    KERNEL(find_range),
    KERNEL(find_spread),
    KERNEL(reduce),
    KERNEL(write_values),
    FF_TUNED(KERNEL(forward_shared), KERNEL(forward)),
    KERNEL(forward),
    FF_TUNED(KERNEL(backward_shared), KERNEL(backward)),
    KERNEL(backward)};
