/* Regularisers: the CUDA leaves, and the kernels that they list.
 *
 * To keep the build short, a kernel is built only for the choices that make it faster, and is
 * shared by the leaves that differ in the others. Most read the bound from the table in their
 * arguments. */
#include "brick_kernels.h"
#include "ring_kernels.h"

/* Each kind of kernel has a macro for its name, and one that defines it. `blocks` is how many can
 * share a multiprocessor, given the registers that it needs. */

#define KIND_any args->plan.job.kind
#define NDIM_any args->plan.job.ndim
enum { KIND_field = FF_REG_FIELD, KIND_flow = FF_REG_FLOW, NDIM_1 = 1, NDIM_2 = 2, NDIM_3 = 3 };
#define VOXEL(OPERATION, kind, ndim) FF_CUDA_NAME(reg_##OPERATION##_##kind##_##ndim##d)
#define VOXEL_KERNEL(OPERATION, kind, ndim)           \
    FF_KERNEL(                                        \
        VOXEL(OPERATION, kind, ndim), 2, ff_reg_args, \
        ff_voxel_tiles(ff_voxel_spec_make(FF_REG_##OPERATION, KIND_##kind, NDIM_##ndim), args))

#define RING(OPERATION, kind, ndim, bound, radius) \
    FF_CUDA_NAME(reg_ring##radius##_##OPERATION##_##kind##_##ndim##d_##bound)
#define RING_KERNEL(OPERATION, kind, ndim, bound, radius, blocks)                     \
    FF_KERNEL(RING(OPERATION, kind, ndim, bound, radius), blocks, ff_reg_args,        \
              ff_ring_tiles(ff_ring_spec_make(FF_RING_##OPERATION, KIND_##kind, ndim, \
                                              FF_BOUND_##bound, radius),              \
                            args))

enum { UNWEIGHTED, WEIGHTED };
#define STAGED(WEIGHTING, kind, ndim, bound, radius) \
    FF_CUDA_NAME(reg_relax##radius##_##WEIGHTING##_##kind##_##ndim##d_##bound)
#define STAGED_KERNEL(WEIGHTING, kind, ndim, bound, radius, blocks)        \
    FF_KERNEL(                                                             \
        STAGED(WEIGHTING, kind, ndim, bound, radius), blocks, ff_reg_args, \
        ff_relax_staged_bricks(KIND_##kind, ndim, FF_BOUND_##bound, radius, WEIGHTING, args))

#define BOTH_RADII(KERNEL, blocks1, blocks2, ...) \
    KERNEL(__VA_ARGS__, 1, blocks1) KERNEL(__VA_ARGS__, 2, blocks2)

/* clang-format off */
#define BY_RADIUS(NAME, ...) {(ff_kernel)NAME(__VA_ARGS__, 1), (ff_kernel)NAME(__VA_ARGS__, 2)}
#define NONE {NULL, NULL}
#define ONLY_PRECOND(kernel) {(ff_kernel)(kernel), NULL, NONE, {NONE, NONE}, {NONE, NONE}}
/* clang-format on */

VOXEL_KERNEL(DIAG, any, any)
FF_KERNEL(FF_CUDA_NAME(reg_solve), 2, ff_reg_args, ff_solve_bricks(args))
BOTH_RADII(RING_KERNEL, 2, 2, SYSTEM, flow, 2, ANY)
BOTH_RADII(RING_KERNEL, 2, 2, SYSTEM, flow, 3, ANY)
#define SYSTEM_1D NONE
#define SYSTEM_2D BY_RADIUS(RING, SYSTEM, flow, 2, ANY)
#define SYSTEM_3D BY_RADIUS(RING, SYSTEM, flow, 3, ANY)

#if FF_TUNED(1, 0)
#define BY_NDIM(OPERATION, ndim) VOXEL(OPERATION, any, ndim)
FF_EACH_NDIM(VOXEL_KERNEL, MATVEC, any)
FF_EACH_NDIM(VOXEL_KERNEL, DENSITY, any)

/* A flow of one dimension is solved as a field of one channel. */
VOXEL_KERNEL(PRECOND, field, any)
VOXEL_KERNEL(PRECOND, flow, 2)
VOXEL_KERNEL(PRECOND, flow, 3)
#define PRECOND_field(ndim) VOXEL(PRECOND, field, any)
#define PRECOND_flow(ndim) VOXEL(PRECOND, flow, ndim)

RING_KERNEL(WEIGHTED, field, 2, ANY, 1, 2)
RING_KERNEL(WEIGHTED, field, 3, ANY, 1, 2)
BOTH_RADII(RING_KERNEL, 3, 2, ENERGY, flow, 2, ANY)
BOTH_RADII(RING_KERNEL, 3, 2, ENERGY, flow, 3, ANY)
BOTH_RADII(RING_KERNEL, 4, 4, PRODUCT, field, 2, ANY)
BOTH_RADII(STAGED_KERNEL, 4, 4, UNWEIGHTED, field, 2, ANY)
BOTH_RADII(STAGED_KERNEL, 4, 3, UNWEIGHTED, field, 3, ANY)
BOTH_RADII(STAGED_KERNEL, 4, 3, UNWEIGHTED, flow, 2, ANY)
BOTH_RADII(STAGED_KERNEL, 4, 3, WEIGHTED, field, 2, ANY)
BOTH_RADII(STAGED_KERNEL, 3, 2, WEIGHTED, field, 3, ANY)
BOTH_RADII(STAGED_KERNEL, 3, 2, WEIGHTED, flow, 2, ANY)
BOTH_RADII(STAGED_KERNEL, 2, 2, WEIGHTED, flow, 3, ANY)

/* The most common work is in 3-D, without weights. It is built for each bound, because one without
 * signs needs fewer registers. */
#define SIGNLESS(bound) (FF_BOUND_##bound == FF_BOUND_DCT2 || FF_BOUND_##bound == FF_BOUND_DFT)
#define BOUND_KERNELS(unused, bound)                                          \
    BOTH_RADII(RING_KERNEL, 4 + SIGNLESS(bound), 3, PRODUCT, field, 3, bound) \
    RING_KERNEL(PRODUCT, flow, 3, bound, 2, 2 + SIGNLESS(bound))              \
    BOTH_RADII(STAGED_KERNEL, 3, 2 + SIGNLESS(bound), UNWEIGHTED, flow, 3, bound)
FF_EACH_BOUND(BOUND_KERNELS, ~)

#define STAGED_BOUND_field(bound) ANY
#define STAGED_BOUND_flow(bound) bound

/* clang-format off */
#define TUNED(kind, ndim, bound, cross_product)                                          \
    {(ff_kernel)PRECOND_##kind(ndim),                                                    \
     (ff_kernel)RING(WEIGHTED, field, ndim, ANY, 1),                                     \
     BY_RADIUS(RING, ENERGY, flow, ndim, ANY),                                           \
     {BY_RADIUS(RING, PRODUCT, field, ndim, bound), {NULL, (ff_kernel)(cross_product)}}, \
     {BY_RADIUS(STAGED, UNWEIGHTED, kind, ndim, STAGED_BOUND_##kind(bound)),             \
      BY_RADIUS(STAGED, WEIGHTED, kind, ndim, ANY)}}
/* clang-format on */
#define TUNED_1D(kind, bound) ONLY_PRECOND(PRECOND_field(1))
#define TUNED_2D(kind, bound) TUNED(kind, 2, ANY, NULL)
#define TUNED_3D(kind, bound) TUNED(kind, 3, bound, RING(PRODUCT, flow, 3, bound, 2))
#define TUNED_KERNELS(kind, ndim, bound) TUNED_##ndim##D(kind, bound)
#else
#define BY_NDIM(OPERATION, ndim) VOXEL(OPERATION, any, any)
VOXEL_KERNEL(MATVEC, any, any)
VOXEL_KERNEL(DENSITY, any, any)
#define TUNED_KERNELS(kind, ndim, bound) ONLY_PRECOND(NULL)
#endif

#define LAUNCH(unused, kind, bound)                                                          \
    static ff_status launch_##kind##_##bound(const ff_context *ctx, ff_kernel kernel,        \
                                             ff_grid grid, const ff_reg_kernel_plan *plan) { \
        const ff_reg_args args = ff_reg_args_make(KIND_##kind, FF_BOUND_##bound, plan);      \
        return ff_cuda_launch(ctx, kernel, grid, &args);                                     \
    }
FF_EACH_REG_KIND(FF_EACH_BOUND, LAUNCH, ~)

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
        args.count = ff_list_terms(args.from, &plan->job, first);
        FF_TRY(ff_cuda_launch(ctx, (ff_kernel)FF_CUDA_NAME(reg_terms), grid, &args));
    }
    return FF_OK;
}

#define SLOT(kind, ndim, bound)          \
    {store_terms,                        \
     launch_##kind##_##bound,            \
     (ff_kernel)BY_NDIM(MATVEC, ndim),   \
     (ff_kernel)VOXEL(DIAG, any, any),   \
     (ff_kernel)BY_NDIM(DENSITY, ndim),  \
     (ff_kernel)FF_CUDA_NAME(reg_solve), \
     SYSTEM_##ndim##D,                   \
     TUNED_KERNELS(kind, ndim, bound)},
const ff_reg_leaf FF_CUDA_NAME(ff_reg_leaves)[] = {FF_REG_LEAVES(SLOT)};
