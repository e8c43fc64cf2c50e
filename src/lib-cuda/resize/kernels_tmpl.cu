/* resize: the kernels, and the table of leaves. */
#include "copy.h"
#include "lib-cuda/runtime/block_sum.h"
#include "resample.h"

FF_DEVICE void run_tiles(ff_leaf leaf, bool copies, const ff_resize_args *args) {
    for (ff_unsigned number = blockIdx.x; number < (ff_unsigned)args->tiles; number += gridDim.x) {
        const tile_origin tile = locate_tile(args, number);
        if (copies) {
            copy_tile(leaf, args, &tile);
        } else {
            resample_tile(leaf, args, &tile);
        }
    }
}

/* Sums the antialiasing weights. A row of the grid takes an axis, and a warp takes a sample. */
FF_DEVICE void find_totals(ff_leaf leaf, const ff_resize_matrix *axis) {
    const ff_resize_axis *map = &axis->map;
    if (!axis->totals) return;
    const int lane = (int)(threadIdx.x % FF_WARP_THREADS);
    for (ff_index j = (ff_index)(blockIdx.x * FF_BLOCK_WARPS + threadIdx.x / FF_WARP_THREADS);
         j < map->m; j += (ff_index)(gridDim.x * FF_BLOCK_WARPS)) {
        const ff_resize_window w = window_of_sample(leaf, map, j);
        const double total = ff_warp_sum(total_of_taps(leaf, map, &w, lane, FF_WARP_THREADS));
        if (lane == 0) ((ff_real *)axis->totals)[j] = (ff_real)total;
    }
}

enum { BLOCKS = FF_TUNED(3, 2) };

#define RESAMPLE(ndim, order, bound) FF_CUDA_NAME(resample_##ndim##d_##order##_##bound)
#define TOTALS(order, bound) FF_CUDA_NAME(totals_##order##_##bound)
#define COPY(bound) FF_CUDA_NAME(copy_##bound)

#define RESAMPLE_KERNEL(ndim, order, bound)                         \
    FF_KERNEL(RESAMPLE(ndim, order, bound), BLOCKS, ff_resize_args, \
              run_tiles(FF_LEAF(ndim, order, bound), false, args))
#define NDIM_KERNEL(unused, ndim) RESAMPLE_KERNEL(ndim, ANY, ANY)
#define TOTALS_KERNEL(unused, order, bound)            \
    FF_KERNEL(TOTALS(order, bound), 4, ff_resize_args, \
              find_totals(FF_LEAF(0, order, bound), &args->axis[blockIdx.y]))
#define COPY_KERNEL(unused, bound) \
    FF_KERNEL(COPY(bound), 4, ff_resize_args, run_tiles(FF_LEAF(0, 0, bound), true, args))

FF_EACH_NDIM(NDIM_KERNEL, ~)
FF_EACH_ORDER(FF_EACH_BOUND, TOTALS_KERNEL, ~)
FF_EACH_BOUND(COPY_KERNEL, ~)

/* The resampling kernels are slow to compile. Only the tuned variant has one for each static order
 * with each static boundary, in 2-D and 3-D. Other leaves take the kernel for their ndim. */
#if FF_TUNED(1, 0)
FF_STATIC_ORDERS(FF_STATIC_BOUNDS, RESAMPLE_KERNEL, 2)
FF_STATIC_ORDERS(FF_STATIC_BOUNDS, RESAMPLE_KERNEL, 3)
#endif

/* The slots are in the order of FF_RESIZE_LEAVES. */
#define LEAF(resample, order, bound) \
    {(ff_kernel)(resample), (ff_kernel)TOTALS(order, bound), (ff_kernel)COPY(bound)},
#define SLOT(ndim, order, bound) LEAF(RESAMPLE(ndim, ANY, ANY), order, bound)
#define STATIC_SLOT(ndim, order, bound) LEAF(RESAMPLE(ndim, order, bound), order, bound)
#define ORDER_SLOTS(ndim, order) \
    FF_STATIC_BOUNDS(FF_TUNED(STATIC_SLOT, SLOT), ndim, order) SLOT(ndim, order, ANY)
#define TUNED_SLOTS(ndim) FF_STATIC_ORDERS(ORDER_SLOTS, ndim) FF_EACH_BOUND(SLOT, ndim, ANY)
const ff_resize_leaf FF_CUDA_NAME(ff_resize_leaves)[] = {FF_EACH_ORDER(FF_EACH_BOUND, SLOT, 1)
                                                             TUNED_SLOTS(2) TUNED_SLOTS(3)};
