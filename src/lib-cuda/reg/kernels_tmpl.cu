/* Regularisers: the CUDA leaves, and the kernels that they list.
 *
 * The most common operation, the product, is built for each kind, ndim and bound. The other kernels
 * are shared by several leaves, to keep the build short. */
#include "ring_product.h"
#include "voxel_kernels.h"

#define RING_KERNEL(name, kind, ndim, bound, radius) \
    FF_KERNEL(name, FF_TUNED(3, 2), ff_reg_args, ff_ring_multiply(kind, ndim, bound, radius, args))
#define RING(radius, kind, ndim, bound) FF_CUDA_NAME(reg_ring##radius##_##kind##_##ndim##d_##bound)
#define LEAF_RING_KERNEL(radius, ndim, kind, bound) \
    RING_KERNEL(RING(radius, kind, ndim, bound), FF_REG_KIND_##kind, ndim, FF_BOUND_##bound, radius)
FF_EACH_REG_KIND(FF_EACH_BOUND, LEAF_RING_KERNEL, 1, 2)
FF_EACH_REG_KIND(FF_EACH_BOUND, LEAF_RING_KERNEL, 1, 3)

/* Radius 2 takes longer to build, so outside the tuned variant it has one kernel for each ndim. */
#if FF_TUNED(1, 0)
#define WIDE_RING(kind, ndim, bound) RING(2, kind, ndim, bound)
FF_EACH_REG_KIND(FF_EACH_BOUND, LEAF_RING_KERNEL, 2, 2)
FF_EACH_REG_KIND(FF_EACH_BOUND, LEAF_RING_KERNEL, 2, 3)
#else
#define WIDE_RING(kind, ndim, bound) FF_CUDA_NAME(reg_ring2_##ndim##d)
RING_KERNEL(WIDE_RING(~, 2, ~), args->plan.job.kind, 2, FF_BOUND_ANY, 2)
RING_KERNEL(WIDE_RING(~, 3, ~), args->plan.job.kind, 3, FF_BOUND_ANY, 2)
#endif

#define VOXEL_KERNEL(name, OPERATION, kind, ndim, bound, near_face) \
    FF_KERNEL(                                                      \
        name, 2, ff_reg_args,                                       \
        compute_tiles(voxel_spec_make(FF_REG_##OPERATION, kind, ndim, bound, near_face), args))

/* One dimension has no ring kernels, so its product is a voxel kernel. */
#define MATVEC_1D(kind, bound) FF_CUDA_NAME(reg_MATVEC_##kind##_1d_##bound)
#define MATVEC_1D_KERNEL(unused, kind, bound) \
    VOXEL_KERNEL(MATVEC_1D(kind, bound), MATVEC, FF_REG_KIND_##kind, 1, FF_BOUND_##bound, NULL)
FF_EACH_REG_KIND(FF_EACH_BOUND, MATVEC_1D_KERNEL, ~)

/* The general kernels read the kind, ndim and bound from the job. GENERAL ignores its ndim. */
#define GENERAL(OPERATION, ndim) FF_CUDA_NAME(reg_##OPERATION)
#define GENERAL_KERNEL(OPERATION)                                                            \
    VOXEL_KERNEL(GENERAL(OPERATION, ~), OPERATION, args->plan.job.kind, args->plan.job.ndim, \
                 FF_BOUND_ANY, NULL)
GENERAL_KERNEL(DIAG)
GENERAL_KERNEL(DENSITY)
GENERAL_KERNEL(RELAX)

/* The tuned variant also has kernels for 2-D and 3-D whose interior voxels test no boundary. */
#if FF_TUNED(1, 0)
#define INTERIOR(OPERATION, ndim) FF_CUDA_NAME(reg_##OPERATION##_##ndim##d)
#define INTERIOR_KERNEL(OPERATION, ndim)                                                         \
    FF_DEVICE_CALLED double near_face_##OPERATION##_##ndim##d(                                   \
        const ff_reg_args *args, ff_index item, ff_index i, ff_index j, ff_index k) {            \
        return compute_at(                                                                       \
            voxel_spec_make(FF_REG_##OPERATION, args->plan.job.kind, ndim, FF_BOUND_ANY, NULL),  \
            args, item, i, j, k);                                                                \
    }                                                                                            \
    VOXEL_KERNEL(INTERIOR(OPERATION, ndim), OPERATION, args->plan.job.kind, ndim, FF_BOUND_NONE, \
                 near_face_##OPERATION##_##ndim##d)
#define INTERIOR_KERNELS(ndim) \
    INTERIOR_KERNEL(MATVEC, ndim) INTERIOR_KERNEL(DENSITY, ndim) INTERIOR_KERNEL(RELAX, ndim)
INTERIOR_KERNELS(2)
INTERIOR_KERNELS(3)
#else
#define INTERIOR GENERAL
GENERAL_KERNEL(MATVEC)
#endif

static int64_t list_terms(ff_reg_terms *terms, const ff_reg_job *job, int64_t first) {
    const int64_t count = ff_min(ff_reg_distinct_channels(job) - first, FF_REG_INLINE_TERMS);
    for (int64_t c = 0; c < count; c++) terms[c] = ff_reg_channel_terms(job, first + c);
    return count;
}

static ff_status launch(const ff_context *ctx, ff_kernel kernel, ff_grid grid,
                        const ff_reg_kernel_plan *plan) {
    ff_reg_args args = {*plan, {{0}}};
    list_terms(args.terms, &plan->job, 0);
    return ff_cuda_launch(ctx, kernel, grid, &args);
}

typedef struct {
    ff_reg_terms *to, from[FF_REG_INLINE_TERMS];
    int64_t count;
} terms_args;

FF_KERNEL(FF_CUDA_NAME(reg_terms), 1, terms_args,
          if (threadIdx.x < args->count) args->to[threadIdx.x] = args->from[threadIdx.x])

/* Uses kernel arguments, because a CUDA graph cannot keep a copy from the caller's memory. */
static ff_status store_terms(const ff_context *ctx, const ff_reg_kernel_plan *plan) {
    const ff_grid grid = {1, 1, 0};
    for (int64_t first = 0; first < plan->job.channels; first += FF_REG_INLINE_TERMS) {
        terms_args args = {(ff_reg_terms *)plan->terms + first, {{0}}, 0};
        args.count = list_terms(args.from, &plan->job, first);
        FF_TRY(ff_cuda_launch(ctx, (ff_kernel)FF_CUDA_NAME(reg_terms), grid, &args));
    }
    return FF_OK;
}

/* In the order of ff_reg_operation. */
/* clang-format off */
#define BY_OPERATION(matvec, density, relax)                                 \
    {(ff_kernel)(matvec), (ff_kernel)GENERAL(DIAG, ~), (ff_kernel)(density), \
     (ff_kernel)(density), (ff_kernel)(relax), (ff_kernel)(relax)}
#define KERNELS_1D(kind, ndim, bound) \
    BY_OPERATION(MATVEC_1D(kind, bound), GENERAL(DENSITY, ~), GENERAL(RELAX, ~)), {NULL, NULL}
#define KERNELS_2D(kind, ndim, bound)                                                     \
    BY_OPERATION(INTERIOR(MATVEC, ndim), INTERIOR(DENSITY, ndim), INTERIOR(RELAX, ndim)), \
    {(ff_kernel)RING(1, kind, ndim, bound), (ff_kernel)WIDE_RING(kind, ndim, bound)}
/* clang-format on */
#define KERNELS_3D KERNELS_2D
#define SLOT(kind, ndim, bound) {store_terms, launch, KERNELS_##ndim##D(kind, ndim, bound)},
const ff_reg_leaf FF_CUDA_NAME(ff_reg_leaves)[] = {FF_REG_LEAVES(SLOT)};
