/* Regularisers: the kernels with one voxel a thread, and the table of leaves.
 *
 * Voxels away from the faces need no boundary, and the others share a function that takes any. */
#include "ring.h"

#include "kernels/reg/voxel.h"
#include "lib-cuda/runtime/block_sum.h"
#include "lib-cuda/runtime/thread_scratch.h"

/* Returns the voxel's part of an energy. */
FF_DEVICE double compute_voxel(int operation, const ff_reg_args *args, const ff_reg_voxel *v) {
    const ff_reg_job *job = v->job;
    if (operation == FF_REG_DENSITY) return ff_voxel_density(v);
    if (operation == FF_REG_MATVEC) ff_voxel_matvec(v);
    if (operation == FF_REG_DIAG) ff_voxel_diag(v);
    if (operation == FF_REG_RELAX) {
        const int64_t size =
            ff_sym_scratch_size(ff_reg_coupled_channels(job), ff_reg_is_packed(job));
        ff_voxel_solve(v, ff_thread_scratch(args->work.thread_scratch, size), FF_BLOCK_THREADS);
    }
    return 0;
}

FF_DEVICE double compute_at(int operation, int ndim, int bound, const ff_reg_args *args,
                            ff_index item, ff_index i, ff_index j, ff_index k) {
    const ff_reg_voxel v = {&args->work.job,          ndim, bound,    ff_args_terms(args),
                            ff_args_terms_step(args), item, {i, j, k}};
    return compute_voxel(operation, args, &v);
}

typedef double near_a_face(const ff_reg_args *args, ff_index item, ff_index i, ff_index j,
                           ff_index k);

/* `ndim` is 0 in a kernel that treats every voxel as near a face. */
FF_DEVICE double compute_any(int operation, int ndim, near_a_face *shell, const ff_reg_args *args,
                             ff_index item, const ff_index at[3]) {
    const ff_reg_job *job = &args->work.job;
    bool is_interior = ndim > 0;
    FF_UNROLL
    for (int d = 0; d < 3; d++)
        if (ff_reg_has_axis(ndim, d))
            is_interior &= at[d] >= FF_REG_MAX_RADIUS &&
                           at[d] < (ff_index)job->axis[d].size - FF_REG_MAX_RADIUS;
    return is_interior ? compute_at(operation, ndim, FF_BOUND_NONE, args, item, at[0], at[1], at[2])
                       : shell(args, item, at[0], at[1], at[2]);
}

/* No thread leaves before the last colour: each must see what the others made of the one before. */
FF_DEVICE void solve_tile(int ndim, near_a_face *shell, const ff_reg_args *args, ff_index item,
                          ff_index tile) {
    const ff_reg_kernel_plan *work = &args->work;
    ff_index point[3], number[3];
    const ff_index end = ff_tile_start(&work->tiling, tile, (int)threadIdx.x, point);
    ff_tile_turn_back(&work->tiling, point, number);
    FF_NO_UNROLL
    for (int c = work->first_colour; c < work->end_colour; c++) {
        const ff_colour colour = ff_axis_colour(&work->job.axis[2], work->period, c);
        if (point[0] < end && number[2] < colour.count) {
            const ff_index at[3] = {(ff_index)work->first[0] + number[0] * work->period,
                                    (ff_index)work->first[1] + number[1] * work->period,
                                    colour.first + number[2] * work->period};
            compute_any(FF_REG_RELAX, ndim, shell, args, item, at);
        }
        __syncthreads();
    }
}

FF_DEVICE void compute_tiles(int operation, int ndim, near_a_face *shell, const ff_reg_args *args) {
    const ff_reg_kernel_plan *work = &args->work;
    for (int64_t item = blockIdx.y; item < work->job.items; item += gridDim.y) {
        double energy = 0;
        for (int64_t tile = blockIdx.x; tile < work->tiling.total; tile += gridDim.x) {
            if (operation == FF_REG_RELAX) {
                solve_tile(ndim, shell, args, (ff_index)item, (ff_index)tile);
                continue;
            }
            ff_index point[3], at[3];
            const ff_index end =
                ff_tile_start(&work->tiling, (ff_index)tile, (int)threadIdx.x, point);
            FF_NO_UNROLL
            for (; point[0] < end; point[0] += ff_tile_step(&work->tiling)) {
                ff_tile_turn_back(&work->tiling, point, at);
                energy += compute_any(operation, ndim, shell, args, (ff_index)item, at);
            }
        }
        if (operation != FF_REG_DENSITY || !work->energies) continue;
        energy = ff_block_sum(energy);
        if (threadIdx.x == 0) work->energies[item * gridDim.x + blockIdx.x] = energy;
    }
}

/* DENSITY also serves an energy, and RELAX a preconditioner. */
#define EACH_OPERATION(X) X(MATVEC) X(DIAG) X(DENSITY) X(RELAX)
#define SHELL(OPERATION)                                                                           \
    FF_DEVICE_CALLED double shell_##OPERATION(const ff_reg_args *args, ff_index item, ff_index i,  \
                                              ff_index j, ff_index k) {                            \
        return compute_at(FF_REG_##OPERATION, args->work.job.ndim, FF_BOUND_ANY, args, item, i, j, \
                          k);                                                                      \
    }
EACH_OPERATION(SHELL)

#define VOXELS(OPERATION, ndim) VOXELS_NAMED(OPERATION, ndim)
#define VOXELS_NAMED(OPERATION, ndim) FF_CUDA_NAME(reg_##OPERATION##_##ndim##d)
#define VOXEL_KERNEL(OPERATION, ndim)                  \
    FF_KERNEL(VOXELS(OPERATION, ndim), 2, ff_reg_args, \
              compute_tiles(FF_REG_##OPERATION, ndim, shell_##OPERATION, args))
#define GENERAL(OPERATION) VOXEL_KERNEL(OPERATION, 0)
#define WITH_INTERIOR(ndim) \
    VOXEL_KERNEL(MATVEC, ndim) VOXEL_KERNEL(DENSITY, ndim) VOXEL_KERNEL(RELAX, ndim)
EACH_OPERATION(GENERAL)
FF_TUNED(WITH_INTERIOR(2) WITH_INTERIOR(3), )

#define RING(ndim, radius) FF_CUDA_NAME(reg_ring_##ndim##d_##radius)
#define RING_KERNEL(ndim, radius) \
    FF_KERNEL(RING(ndim, radius), FF_TUNED(3, 2), ff_reg_args, ff_ring_multiply(ndim, radius, args))
RING_KERNEL(2, 1)
RING_KERNEL(2, 2)
RING_KERNEL(3, 1)
RING_KERNEL(3, 2)

static int64_t list_terms(ff_reg_terms *terms, const ff_reg_job *job, int64_t first) {
    const int64_t count = ff_min(ff_reg_distinct_channels(job) - first, FF_REG_INLINE_TERMS);
    for (int64_t c = 0; c < count; c++) terms[c] = ff_reg_channel_terms(job, first + c);
    return count;
}

static ff_status launch(const ff_context *ctx, ff_kernel kernel, ff_grid grid,
                        const ff_reg_kernel_plan *work) {
    ff_reg_args args = {*work, {{0}}};
    list_terms(args.terms, &work->job, 0);
    return ff_cuda_launch(ctx, kernel, grid, &args);
}

typedef struct {
    ff_reg_terms *to, from[FF_REG_INLINE_TERMS];
    int64_t count;
} terms_args;

FF_KERNEL(FF_CUDA_NAME(reg_terms), 1, terms_args,
          if (threadIdx.x < args->count) args->to[threadIdx.x] = args->from[threadIdx.x])

/* By kernels, since a graph cannot keep a copy from the caller's memory. */
static ff_status store_terms(const ff_context *ctx, const ff_reg_kernel_plan *work) {
    const ff_grid grid = {1, 1, 0};
    for (int64_t first = 0; first < work->job.channels; first += FF_REG_INLINE_TERMS) {
        terms_args args = {(ff_reg_terms *)work->terms + first, {{0}}, 0};
        args.count = list_terms(args.from, &work->job, first);
        FF_TRY(ff_cuda_launch(ctx, (ff_kernel)FF_CUDA_NAME(reg_terms), grid, &args));
    }
    return FF_OK;
}

/* The kind and the boundary do not radius the interior, so their leaves share kernels. */
#define BY_OPERATION(ndim)                                                      \
    {                                                                           \
        (ff_kernel) VOXELS(MATVEC, ndim), (ff_kernel)VOXELS(DIAG, 0),           \
            (ff_kernel)VOXELS(DENSITY, ndim), (ff_kernel)VOXELS(DENSITY, ndim), \
            (ff_kernel)VOXELS(RELAX, ndim), (ff_kernel)VOXELS(RELAX, ndim)      \
    }
#define KERNELS_1      \
    BY_OPERATION(0), { \
        NULL, NULL     \
    }
#define KERNELS_2                                     \
    BY_OPERATION(FF_TUNED(2, 0)), {                   \
        (ff_kernel) RING(2, 1), (ff_kernel)RING(2, 2) \
    }
#define KERNELS_3                                     \
    BY_OPERATION(FF_TUNED(3, 0)), {                   \
        (ff_kernel) RING(3, 1), (ff_kernel)RING(3, 2) \
    }
#define SLOT(kind, ndim, bound) {store_terms, launch, KERNELS_##ndim},
const ff_reg_leaf FF_CUDA_NAME(ff_reg_leaves)[] = {FF_REG_LEAVES(SLOT)};
