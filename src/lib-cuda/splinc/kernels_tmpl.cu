/* splinc: the kernels, and the table of leaves. */
#include "filter.h"

/* Six usual tiles fit the shared memory of the largest multiprocessors. */
#define BLOCKS FF_TUNED(6, 4)

#define FILTER(radius, ndim, bound) FF_CUDA_NAME(filter_radius##radius##_##ndim##d_##bound)
#define FILTER_KERNEL(radius, ndim, bound)                         \
    FF_KERNEL(FILTER(radius, ndim, bound), BLOCKS, ff_splinc_args, \
              filter(FF_LEAF(ndim, ANY, bound), radius, args))

#define COPY(ndim) FF_CUDA_NAME(copy_##ndim##d)
#define COPY_KERNEL(unused, ndim) \
    FF_KERNEL(COPY(ndim), BLOCKS, ff_splinc_args, filter(FF_LEAF(ndim, ANY, ANY), 0, args))

/* Radius 1, which is cubic, and the radius of any static order have a kernel for each leaf, or
 * outside the tuned variant, for each boundary. Any other radius has one, which is the most general
 * leaf's. */
#define STATIC_KERNELS(radius)                                   \
    FF_TUNED(FF_EACH_NDIM(FF_EACH_BOUND, FILTER_KERNEL, radius), \
             FF_EACH_BOUND(FILTER_KERNEL, radius, 3))
#define STATIC_FILTER(radius, ndim, bound) \
    FF_TUNED(FILTER(radius, ndim, bound), FILTER(radius, 3, bound))
#define SHARED_FILTER(radius, ndim, bound) FILTER(radius, 3, ANY)
#define OR_HAS_RADIUS(radius, order) || (order) / 2 == (radius)
#define IS_STATIC(radius) (0 FF_STATIC_ORDERS(OR_HAS_RADIUS, radius))

FF_EACH_NDIM(COPY_KERNEL, ~)
STATIC_KERNELS(1)
#define FILTER_1 STATIC_FILTER
#if IS_STATIC(2)
STATIC_KERNELS(2)
#define FILTER_2 STATIC_FILTER
#else
FILTER_KERNEL(2, 3, ANY)
#define FILTER_2 SHARED_FILTER
#endif
#if IS_STATIC(3)
STATIC_KERNELS(3)
#define FILTER_3 STATIC_FILTER
#else
FILTER_KERNEL(3, 3, ANY)
#define FILTER_3 SHARED_FILTER
#endif

#define ENTRY(ndim, bound, radius) (ff_kernel) FILTER_##radius(radius, ndim, bound),
#define SLOT(ndim, bound) {{(ff_kernel)COPY(ndim), FF_EACH_SPLINC_RADIUS(ENTRY, ndim, bound)}},
const ff_splinc_leaf FF_CUDA_NAME(ff_splinc_leaves)[] = {FF_SPLINC_LEAVES(SLOT)};
