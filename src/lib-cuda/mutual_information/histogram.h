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

FF_DEVICE void add_in_shared(uint32_t *first, int plane, const uint32_t digits[2]) {
    bool carry = false;
    FF_UNROLL
    for (int d = DIGITS - 1; d >= 0; d--) {
        const uint32_t term = digits[d] + carry;
        carry = atomicAdd(first + (1 + d) * plane, term) > ~term;
    }
    if (carry) atomicAdd(first, 1U);
}

/* Adds a patch to the histogram, and clears it. */
FF_DEVICE void flush_patch(const ff_mi_args *args, ff_mi_word *words, int first, ff_mi_patch *patch,
                           bool in_shared) {
    const int bins = args->wave.job.bins, plane = bins * bins;
    FF_UNROLL
    for (int i = 0; i < FF_MI_TAPS; i++) {
        FF_UNROLL
        for (int j = 0; j < FF_MI_TAPS; j++) {
            const int bin = first + i * bins + j;
            uint32_t digits[2];
            digits_of(patch->entry[i][j], digits);
            patch->entry[i][j] = 0;
            if (in_shared) add_in_shared((uint32_t *)ff_shared_memory() + bin, plane, digits);
            FF_UNROLL
            for (int d = 0; d < DIGITS; d++)
                if (!in_shared) atomicAdd(words + d * plane + bin, (ff_mi_word)digits[d]);
        }
    }
}

/* A thread sums voxels in registers for as long as they share a cell. So a background, whose
 * atomics would all be on the same few words, takes few of them. */
FF_DEVICE void count_voxels(const ff_mi_args *args, const ff_mi_task *task, bool is_row,
                            bool in_shared) {
    const ff_mi_job *job = &args->wave.job;
    const ff_mi_bins bins = ff_mi_bins_of(&args->wave, task->slot);
    ff_mi_word *words = words_of(&args->wave, task->slot);
    ff_mi_patch patch = {{{0}}};
    int held = 0, run = 0;
    FF_NO_UNROLL
    FOR_EACH_VOXEL(c, &job->joined, task, is_row) {
        const ff_mi_voxel voxel = ff_mi_voxel_at(&job->joined, task, c.at);
        if (voxel.weight == 0) continue;
        ff_mi_window windows[2];
        const int first = ff_mi_locate_voxel(job, &bins, voxel, windows);
        if (run == FF_MI_RUN || (run > 0 && first != held)) {
            flush_patch(args, words, held, &patch, in_shared);
            run = 0;
        }
        ff_mi_spread(&patch, windows, voxel.weight * bins.weight_unit * (1 << FF_MI_FRACTION_BITS));
        held = first;
        run++;
    }
    if (run > 0) flush_patch(args, words, held, &patch, in_shared);
}

FF_DEVICE void count(const ff_mi_args *args, bool is_row) {
    const ff_mi_task task = block_task(&args->wave);
    if (args->wave.slot[task.slot].weight_unit == 0) return;
    if (!args->counts_in_shared) {
        count_voxels(args, &task, is_row, false);
        return;
    }
    const int plane = args->wave.job.bins * args->wave.job.bins;
    uint32_t *own = (uint32_t *)ff_shared_memory();
    for (int i = (int)threadIdx.x; i < (1 + DIGITS) * plane; i += FF_BLOCK_THREADS) own[i] = 0;
    __syncthreads();
    count_voxels(args, &task, is_row, true);
    __syncthreads();
    ff_mi_word *words = words_of(&args->wave, task.slot);
    for (int i = (int)threadIdx.x; i < DIGITS * plane; i += FF_BLOCK_THREADS) {
        const ff_mi_word sum = (i < plane ? (ff_mi_word)own[i] << 32 : 0) + own[plane + i];
        if (sum != 0) atomicAdd(words + i, sum);
    }
}

#endif
