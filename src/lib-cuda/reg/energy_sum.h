/* Regularisers: a thread's sum of densities. Consumer GPUs run float64 at 1/64 of the float32 rate,
 * so the float32 terms of one tile are added by Kahan's compensated summation. */
#ifndef FF_CUDA_REG_ENERGY_SUM_H
#define FF_CUDA_REG_ENERGY_SUM_H

#include "args.h"
#include "lib-cuda/runtime/block_sum.h"

typedef struct {
    ff_real sum, excess; /* of the current tile */
    double total;
} ff_energy_sum;

/* A term that could overflow the tile's sum, or is not finite, goes straight to float64. */
FF_DEVICE void ff_energy_add(ff_energy_sum *e, ff_real term) {
    if (FF_REAL_BITS == 32 && fabsf((float)term) < 0x1p80F) {
        const ff_real corrected = term - e->excess, sum = e->sum + corrected;
        e->excess = (sum - e->sum) - corrected;
        e->sum = sum;
    } else {
        e->total += term;
    }
}

FF_DEVICE void ff_energy_end_tile(ff_energy_sum *e) {
    e->total += (double)e->sum - (double)e->excess;
    e->sum = e->excess = 0;
}

/* Stores the block's partial sum for this item. It overwrites the start of shared memory. */
FF_DEVICE void ff_energy_store(const ff_energy_sum *e, const ff_reg_args *args, int64_t item) {
    const double total = ff_block_sum(e->total);
    if (threadIdx.x == 0) args->plan.energies[item * gridDim.x + blockIdx.x] = total;
}

#endif
