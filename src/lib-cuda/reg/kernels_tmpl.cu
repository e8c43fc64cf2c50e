/* Regularisers: the CUDA leaves, and the kernels that they list.
 *
 * Each kernel is built only for the choices that make it faster, and is shared by the leaves that
 * differ in the others. Outside the tuned variant there are fewer, to keep the build short. */
#include "brick_kernels.h"
#include "ring_kernels.h"

/* Kernels whose kind or ndim is `any` read it from the job. */
#define FF_REG_KIND_any args->plan.job.kind
#define NDIM_any args->plan.job.ndim
enum { NDIM_1 = 1, NDIM_2, NDIM_3 };

#define VOXEL(OPERATION, kind, ndim, bound) \
    FF_CUDA_NAME(reg_##OPERATION##_##kind##_##ndim##d_##bound)
#define VOXEL_KERNEL(OPERATION, kind, ndim, bound)                                      \
    FF_KERNEL(VOXEL(OPERATION, kind, ndim, bound), 2, ff_reg_args,                      \
              ff_voxel_tiles(ff_voxel_spec_make(FF_REG_##OPERATION, FF_REG_KIND_##kind, \
                                                NDIM_##ndim, FF_BOUND_##bound),         \
                             args))

#define RING(OPERATION, kind, ndim, bound, radius) \
    FF_CUDA_NAME(reg_ring##radius##_##OPERATION##_##kind##_##ndim##d_##bound)
#define RING_KERNEL(OPERATION, kind, ndim, bound, radius, blocks)                            \
    FF_KERNEL(RING(OPERATION, kind, ndim, bound, radius), blocks, ff_reg_args,               \
              ff_ring_tiles(ff_ring_spec_make(FF_RING_##OPERATION, FF_REG_KIND_##kind, ndim, \
                                              FF_BOUND_##bound, radius),                     \
                            args))

enum { UNWEIGHTED, WEIGHTED };
#define STAGED(WEIGHTING, kind, ndim, bound, radius) \
    FF_CUDA_NAME(reg_relax##radius##_##WEIGHTING##_##kind##_##ndim##d_##bound)
#define STAGED_KERNEL(WEIGHTING, kind, ndim, bound, radius, blocks)                      \
    FF_KERNEL(STAGED(WEIGHTING, kind, ndim, bound, radius), blocks, ff_reg_args,         \
              ff_relax_staged_bricks(FF_REG_KIND_##kind, ndim, FF_BOUND_##bound, radius, \
                                     WEIGHTING, args))

/* The kernels for radius 1 and 2, with the blocks that share a multiprocessor without spills. */
#define BOTH_RADII(KERNEL, blocks1, blocks2, ...) \
    KERNEL(__VA_ARGS__, 1, blocks1) KERNEL(__VA_ARGS__, 2, blocks2)
/* clang-format off */
#define BY_RADIUS(NAME, ...) {(ff_kernel)NAME(__VA_ARGS__, 1), (ff_kernel)NAME(__VA_ARGS__, 2)}
#define NONE {NULL, NULL}
/* clang-format on */

#define DIAG_KERNEL(unused, kind, bound) VOXEL_KERNEL(DIAG, kind, any, bound)
FF_EACH_REG_KIND(FF_EACH_BOUND, DIAG_KERNEL, ~)
FF_KERNEL(FF_CUDA_NAME(reg_solve), 2, ff_reg_args, ff_solve_bricks(NULL, args))
BOTH_RADII(RING_KERNEL, FF_TUNED(3, 2), 2, SYSTEM, flow, 2, ANY)
BOTH_RADII(RING_KERNEL, 2, 2, SYSTEM, flow, 3, ANY)

#if FF_TUNED(1, 0)
#define NDIM_KERNELS(unused, ndim)          \
    VOXEL_KERNEL(MATVEC, any, ndim, ANY)    \
    VOXEL_KERNEL(DENSITY, any, ndim, ANY)   \
    VOXEL_KERNEL(PRECOND, field, ndim, ANY) \
    VOXEL_KERNEL(PRECOND, flow, ndim, ANY)
FF_EACH_NDIM(NDIM_KERNELS, ~)
#define BY_NDIM(OPERATION, ndim) VOXEL(OPERATION, any, ndim, ANY)
#define PRECOND(kind, ndim) VOXEL(PRECOND, kind, ndim, ANY)

BOTH_RADII(RING_KERNEL, 3, 2, ENERGY, flow, 2, ANY)
BOTH_RADII(RING_KERNEL, 3, 2, ENERGY, flow, 3, ANY)
BOTH_RADII(RING_KERNEL, 4, 4, PRODUCT, field, 2, ANY)
BOTH_RADII(RING_KERNEL, 4, 3, PRODUCT, flow, 2, ANY)
BOTH_RADII(STAGED_KERNEL, 4, 4, UNWEIGHTED, field, 2, ANY)
BOTH_RADII(STAGED_KERNEL, 4, 3, UNWEIGHTED, field, 3, ANY)
BOTH_RADII(STAGED_KERNEL, 4, 3, UNWEIGHTED, flow, 2, ANY)
BOTH_RADII(STAGED_KERNEL, 4, 3, WEIGHTED, field, 2, ANY)
BOTH_RADII(STAGED_KERNEL, 3, 2, WEIGHTED, field, 3, ANY)
BOTH_RADII(STAGED_KERNEL, 3, 2, WEIGHTED, flow, 2, ANY)
BOTH_RADII(STAGED_KERNEL, 2, 2, WEIGHTED, flow, 3, ANY)

/* Only the most common work, in 3-D without weights, is built for each bound. */
#define SIGNLESS(bound) (FF_BOUND_##bound == FF_BOUND_DCT2 || FF_BOUND_##bound == FF_BOUND_DFT)
#define BOUND_KERNELS(unused, bound)                                          \
    BOTH_RADII(RING_KERNEL, 4 + SIGNLESS(bound), 3, PRODUCT, field, 3, bound) \
    BOTH_RADII(RING_KERNEL, 3, 2 + SIGNLESS(bound), PRODUCT, flow, 3, bound)  \
    BOTH_RADII(STAGED_KERNEL, 3, 2 + SIGNLESS(bound), UNWEIGHTED, flow, 3, bound)
FF_EACH_BOUND(BOUND_KERNELS, ~)
#define BOUND_field(bound) ANY
#define BOUND_flow(bound) bound

/* clang-format off */
#define TUNED_KERNELS(kind, ndim, bound)                                                        \
    BY_RADIUS(RING, ENERGY, flow, ndim, ANY),                                                   \
    {BY_RADIUS(RING, PRODUCT, field, ndim, bound), BY_RADIUS(RING, PRODUCT, flow, ndim, bound)}, \
    {BY_RADIUS(STAGED, UNWEIGHTED, kind, ndim, BOUND_##kind(bound)),                            \
     BY_RADIUS(STAGED, WEIGHTED, kind, ndim, ANY)}
/* clang-format on */
#else
VOXEL_KERNEL(MATVEC, any, any, ANY)
VOXEL_KERNEL(DENSITY, any, any, ANY)
#define BY_NDIM(OPERATION, ndim) VOXEL(OPERATION, any, any, ANY)
#define PRECOND(kind, ndim) NULL
#define TUNED_KERNELS(kind, ndim, bound) NONE
#endif

static ff_status launch(const ff_context *ctx, ff_kernel kernel, ff_grid grid,
                        const ff_reg_kernel_plan *plan) {
    const ff_reg_args args = ff_reg_args_make(plan);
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
        args.count = ff_list_terms(args.from, &plan->job, first);
        FF_TRY(ff_cuda_launch(ctx, (ff_kernel)FF_CUDA_NAME(reg_terms), grid, &args));
    }
    return FF_OK;
}

#define KERNELS_1D(kind, ndim, bound) NONE
#define KERNELS_2D(kind, ndim, bound) KERNELS_3D(kind, ndim, ANY)
#define KERNELS_3D(kind, ndim, bound) \
    BY_RADIUS(RING, SYSTEM, flow, ndim, ANY), TUNED_KERNELS(kind, ndim, bound)
#define SLOT(kind, ndim, bound)                \
    {store_terms,                              \
     launch,                                   \
     (ff_kernel)BY_NDIM(MATVEC, ndim),         \
     (ff_kernel)VOXEL(DIAG, kind, any, bound), \
     (ff_kernel)BY_NDIM(DENSITY, ndim),        \
     (ff_kernel)FF_CUDA_NAME(reg_solve),       \
     (ff_kernel)PRECOND(kind, ndim),           \
     KERNELS_##ndim##D(kind, ndim, bound)},
const ff_reg_leaf FF_CUDA_NAME(ff_reg_leaves)[] = {FF_REG_LEAVES(SLOT)};
