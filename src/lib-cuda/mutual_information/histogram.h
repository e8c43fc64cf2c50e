/* The joint histogram in fixed point, as plan.h describes it. */
#ifndef FF_CUDA_MUTUAL_INFORMATION_HISTOGRAM_H
#define FF_CUDA_MUTUAL_INFORMATION_HISTOGRAM_H

#include "cursor.h"
#include "kernels/mutual_information/voxel.h"

enum { DIGITS = FF_REAL_BITS / 32 };

/* Each digit has a plane of bins x bins words. */
FF_DEVICE ff_mi_word *words_of(const ff_mi_wave *wave, int64_t slot) {
    return (ff_mi_word *)(wave->histograms + slot * wave->histogram_bytes);
}

FF_DEVICE double count_in(const ff_mi_word *words, int plane, int bin) {
    const double fraction = DIGITS > 1 ? (double)words[plane + bin] / 4294967296.0 : 0;
    return ((double)words[bin] + fraction) / (1 << FF_MI_FRACTION_BITS);
}

/* `count` is in units of the first digit. */
FF_DEVICE void digits_of(ff_real count, uint32_t digits[2]) {
    digits[0] = (uint32_t)(DIGITS > 1 ? count : rintf((float)count));
    digits[1] = DIGITS > 1 ? (uint32_t)((count - (ff_real)digits[0]) * (ff_real)4294967296.0) : 0;
}

/* The few carries out of first digits come last, so that no other atomic waits for one. */
FF_DEVICE void add_in_shared(int first, int bins, const ff_mi_patch *patch) {
    uint32_t *top = (uint32_t *)ff_shared_memory() + first, carries = 0;
    FF_UNROLL
    for (int tap = 0; tap < FF_MI_TAPS * FF_MI_TAPS; tap++) {
        const int row = tap / FF_MI_TAPS, column = tap % FF_MI_TAPS;
        uint32_t digits[2], carry = 0;
        digits_of(patch->entry[row][column], digits);
        FF_UNROLL
        for (int d = DIGITS - 1; d >= 0; d--) {
            const uint32_t term = digits[d] + carry;
            carry = atomicAdd(top + ((1 + d) * bins + row) * bins + column, term) > ~term;
        }
        if (carry) carries |= 1U << tap;
    }
    for (; carries != 0; carries &= carries - 1) {
        const unsigned tap = __ffs((int)carries) - 1;
        atomicAdd(top + tap / FF_MI_TAPS * bins + tap % FF_MI_TAPS, 1U);
    }
}

FF_DEVICE void add_in_global(ff_mi_word *first, int bins, const ff_mi_patch *patch) {
    FF_UNROLL
    for (int tap = 0; tap < FF_MI_TAPS * FF_MI_TAPS; tap++) {
        const int row = tap / FF_MI_TAPS, column = tap % FF_MI_TAPS;
        uint32_t digits[2];
        digits_of(patch->entry[row][column], digits);
        FF_UNROLL
        for (int d = 0; d < DIGITS; d++)
            atomicAdd(first + (d * bins + row) * bins + column, (ff_mi_word)digits[d]);
    }
}

FF_DEVICE void flush_patch(const ff_mi_args *args, int64_t slot, int first, ff_mi_patch *patch) {
    if (args->uses_shared) {
        add_in_shared(first, args->wave.job.bins, patch);
    } else {
        add_in_global(words_of(&args->wave, slot) + first, args->wave.job.bins, patch);
    }
    const ff_mi_patch empty = {{{0}}};
    *patch = empty;
}

/* A thread sums voxels in registers for as long as they share a cell. So a background, whose
 * atomics would all be on the same few words, takes few of them. */
FF_DEVICE void count_voxels(const ff_mi_args *args, const ff_mi_task *task, bool is_row) {
    const ff_mi_job *job = &args->wave.job;
    const ff_mi_bins bins = ff_mi_bins_of(&args->wave, task->slot);
    ff_mi_patch patch = {{{0}}};
    int held = 0, run = 0;
    FF_NO_UNROLL
    FOR_EACH_VOXEL(c, &job->joined, task, is_row) {
        const ff_mi_voxel voxel = ff_mi_voxel_at(&job->joined, task, c.at);
        if (voxel.weight == 0) continue;
        ff_mi_window windows[2];
        const int first = ff_mi_locate_voxel(job, &bins, voxel, windows);
        if (run == FF_MI_RUN || (run > 0 && first != held)) {
            flush_patch(args, task->slot, held, &patch);
            run = 0;
        }
        ff_mi_spread(&patch, windows,
                     voxel.weight * bins.weight_unit * (ff_real)(1 << FF_MI_FRACTION_BITS));
        held = first;
        run++;
    }
    if (run > 0) flush_patch(args, task->slot, held, &patch);
}

FF_DEVICE void count(const ff_mi_args *args, bool is_row) {
    const ff_mi_task task = block_task(&args->wave);
    if (args->wave.slot[task.slot].weight_unit == 0) return;
    const int plane = args->uses_shared ? args->wave.job.bins * args->wave.job.bins : 0;
    uint32_t *own = (uint32_t *)ff_shared_memory();
    for (int i = (int)threadIdx.x; i < (1 + DIGITS) * plane; i += FF_BLOCK_THREADS) own[i] = 0;
    __syncthreads();
    count_voxels(args, &task, is_row);
    __syncthreads();
    ff_mi_word *words = words_of(&args->wave, task.slot);
    for (int i = (int)threadIdx.x; i < DIGITS * plane; i += FF_BLOCK_THREADS) {
        const ff_mi_word sum = (i < plane ? (ff_mi_word)own[i] << 32 : 0) + own[plane + i];
        if (sum != 0) atomicAdd(words + i, sum);
    }
}

#endif
