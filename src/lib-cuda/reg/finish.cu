/* Regularisers: the two small kernels that need no variants. One sums the partial energies, and the
 * other writes the taps of ff_reg_kernel. */
#include "lib-cuda/runtime/kernel.h"

#include "lib-cuda/runtime/block_sum.h"
#include "plan.h"

typedef struct {
    ff_operand out;
    const double *partial_sums;
    int64_t items, count;
    int bits;
} energy_args;

FF_DEVICE void add_item_energies(const energy_args *args) {
    for (int64_t item = blockIdx.x; item < args->items; item += gridDim.x) {
        double sum = 0;
        for (int64_t i = threadIdx.x; i < args->count; i += FF_BLOCK_THREADS)
            sum += args->partial_sums[item * args->count + i];
        sum = ff_block_sum(sum);
        if (threadIdx.x == 0)
            ff_store_float(args->out.data, args->bits, item * args->out.item_stride, sum, false);
    }
}

FF_KERNEL(add_energies, 4, energy_args, add_item_energies(args))

ff_status ff_cuda_add_energies(const ff_context *ctx, const ff_reg_kernel_plan *plan,
                               int64_t count) {
    const energy_args args = {plan->job.out, plan->energies, plan->job.items, count,
                              plan->job.energy_bits};
    const ff_grid grid = {args.items, 1, FF_BLOCK_SUM_BYTES};
    return ff_cuda_launch(ctx, (ff_kernel)add_energies, grid, &args);
}

FF_DEVICE void add_element(const ff_sparse_job *job, int i) {
    if (i < job->count)
        ff_store_float(job->data, job->real_bits, job->offset[i], job->value[i], true);
}

FF_KERNEL(add_sparse, 1, ff_sparse_job, add_element(args, (int)threadIdx.x))

ff_status ff_cuda_add_sparse(ff_context *ctx, const ff_sparse_job *job) {
    const ff_grid grid = {1, 1, 0};
    return ff_cuda_launch(ctx, (ff_kernel)add_sparse, grid, job);
}
