/* Mutual information: the kernels. */
#include "lib-cuda/runtime/kernel.h"

#include "histogram.h"
#include "kernels/mutual_information/slot.h"
#include "lib-cuda/runtime/block_sum.h"

/* Thread 0 gets the extent over the block. */
FF_DEVICE ff_mi_extent block_extent(const ff_mi_scan *own) {
    ff_mi_extent extent;
    FF_UNROLL
    for (int image = 0; image < 2; image++) {
        extent.ends[image][FF_MI_LOW] = -ff_block_max(-own->ends[image][FF_MI_LOW]);
        extent.ends[image][FF_MI_HIGH] = ff_block_max(own->ends[image][FF_MI_HIGH]);
    }
    extent.heaviest = ff_block_max(own->heaviest);
    return extent;
}

FF_DEVICE void scan(const ff_mi_args *args, bool is_row) {
    const ff_image_pair *pair = &args->wave.job.joined;
    const ff_mi_task task = block_task(&args->wave);
    ff_mi_scan own = ff_mi_scan_start();
    FF_UNROLL_BY(4)
    FOR_EACH_VOXEL(c, pair, &task, is_row) {
        const ff_mi_voxel voxel = ff_mi_voxel_at(pair, &task, c.at);
        ff_mi_scan_add(&own, voxel.x, voxel.weight);
    }
    const ff_mi_extent extent = block_extent(&own);
    if (threadIdx.x == 0) task.part->extent = extent;
}

/* It also clears the histogram. */
FF_DEVICE void place_bins(const ff_mi_wave *wave) {
    const int64_t slot = blockIdx.y;
    ff_mi_extent merged = ff_mi_no_extent();
    FF_NO_UNROLL
    for (int64_t part = threadIdx.x; part < wave->parts; part += FF_BLOCK_THREADS)
        ff_mi_extent_merge(&merged, &wave->part[slot * wave->parts + part].extent);
    const ff_mi_scan own = {{{(ff_real)merged.ends[0][0], (ff_real)merged.ends[0][1]},
                             {(ff_real)merged.ends[1][0], (ff_real)merged.ends[1][1]}},
                            (ff_real)merged.heaviest};
    merged = block_extent(&own);
    if (threadIdx.x == 0) wave->slot[slot] = ff_mi_place_bins(&wave->job, &merged);
    for (int i = (int)threadIdx.x; i < DIGITS * wave->job.bins * wave->job.bins;
         i += FF_BLOCK_THREADS)
        words_of(wave, slot)[i] = 0;
}

/* The joint counts are replaced by the logarithms of their probabilities. */
FF_DEVICE void summarise(const ff_mi_wave *wave) {
    const ff_mi_job *job = &wave->job;
    const int bins = job->bins, plane = bins * bins, thread = (int)threadIdx.x;
    ff_mi_word *words = words_of(wave, blockIdx.y);
    ff_real *table = (ff_real *)ff_mi_table(wave, blockIdx.y);
    double *log_a = (double *)((char *)ff_shared_memory() + FF_BLOCK_SUM_BYTES),
           *log_b = log_a + bins;
    ff_mi_slot slot = wave->slot[blockIdx.y];

    double of_a = 0, of_b = 0, marginals = 0, joint = 0; /* a block has a thread for each bin */
    for (int other = 0; thread < bins && other < bins; other++) {
        of_a += count_in(words, plane, thread * bins + other);
        of_b += count_in(words, plane, other * bins + thread);
    }
    const double total = ff_block_sum(of_a), log_total = log(total);
    if (total == 0) {
        for (int bin = thread; bin < plane; bin += FF_BLOCK_THREADS) table[bin] = 0;
        return;
    }
    if (thread < bins) {
        log_a[thread] = ff_mi_log(job, of_a, total, log_total);
        log_b[thread] = ff_mi_log(job, of_b, total, log_total);
        marginals = -of_a * log_a[thread] - of_b * log_b[thread];
    }
    FF_NO_UNROLL
    for (int bin = thread; bin < plane; bin += FF_BLOCK_THREADS) {
        const double both = count_in(words, plane, bin),
                     log_p = ff_mi_log(job, both, total, log_total);
        joint -= both * log_p;
        words[bin] = (ff_mi_word)__double_as_longlong(log_p);
    }
    marginals = ff_block_sum(marginals) / total;
    const double factor =
        ff_mi_summarise(job, &slot, total, marginals, ff_block_sum(joint) / total);
    if (thread == 0) wave->slot[blockIdx.y] = slot;
    FF_NO_UNROLL
    for (int bin = thread; bin < plane; bin += FF_BLOCK_THREADS)
        table[bin] = (ff_real)(factor * __longlong_as_double((long long)words[bin]) -
                               log_a[bin / bins] - log_b[bin % bins]);
}

FF_DEVICE void average(const ff_mi_wave *wave) {
    FF_FOR_EACH(item, wave->items) ff_mi_average(wave, item);
}

/* A warp's reads are scattered, which costs less in shared memory than through the cache. */
FF_DEVICE const ff_real *stage_table(const ff_mi_args *args, int64_t slot) {
    const ff_real *table = (const ff_real *)ff_mi_table(&args->wave, slot);
    if (!args->uses_shared) return table;
    ff_real *copy = (ff_real *)((char *)ff_shared_memory() + FF_BLOCK_SUM_BYTES);
    const int entries = args->wave.job.bins * args->wave.job.bins;
    __syncthreads();
    for (int i = (int)threadIdx.x; i < entries; i += FF_BLOCK_THREADS) copy[i] = table[i];
    __syncthreads();
    return copy;
}

FF_DEVICE void write_gradients(const ff_mi_args *args, bool is_row) {
    const ff_mi_job *job = &args->wave.job;
    const ff_mi_task task = block_task(&args->wave);
    const ff_mi_bins bins = ff_mi_bins_of(&args->wave, task.slot);
    const ff_real *table = stage_table(args, task.slot);
    ff_mi_end_sums sums[2] = {{{0}, {0}}, {{0}, {0}}};
    FF_NO_UNROLL
    FOR_EACH_VOXEL(c, &job->joined, &task, is_row)
    ff_mi_gradient_voxel(job, &task, &bins, table, c.at, sums);
    FF_UNROLL
    for (int image = 0; image < 2; image++) {
        if (!ff_mi_moves_range(job, image)) continue;
        FF_UNROLL
        for (int end = 0; end < 2; end++) {
            const ff_mi_end sum = {ff_block_sum(sums[image].pull[end]),
                                   ff_block_sum(sums[image].ties[end])};
            if (threadIdx.x == 0) task.part->ends[image][end] = sum;
        }
    }
}

FF_DEVICE ff_real correction_of(const ff_mi_wave *wave, int64_t slot, int image, int end) {
    ff_mi_end sum = {0, 0};
    FF_NO_UNROLL
    for (int64_t part = threadIdx.x; part < wave->parts; part += FF_BLOCK_THREADS) {
        const ff_mi_end *term = &wave->part[slot * wave->parts + part].ends[image][end];
        sum.pull += term->pull;
        sum.ties += term->ties;
    }
    sum.pull = ff_block_sum(sum.pull);
    sum.ties = ff_block_sum(sum.ties);
    return (ff_real)ff_mi_correction(&wave->job, sum);
}

FF_DEVICE void correct_ends(const ff_mi_args *args, bool is_row) {
    const ff_mi_wave *wave = &args->wave;
    const ff_mi_task task = block_task(wave);
    FF_UNROLL
    for (int image = 0; image < 2; image++) {
        if (!ff_mi_has_ties(&wave->job, &task, image)) continue;
        const ff_mi_bins bins = ff_mi_bins_of(wave, task.slot);
        const ff_real correction[] = {correction_of(wave, task.slot, image, FF_MI_LOW),
                                      correction_of(wave, task.slot, image, FF_MI_HIGH)};
        FF_NO_UNROLL
        FOR_EACH_VOXEL(c, &wave->job.joined, &task, is_row)
        ff_mi_correct_voxel(&wave->job, &task, &bins, image, correction, c.at);
    }
}

/* A row of the grid is an item, since a system sums over the channels. */
FF_DEVICE void write_system(const ff_mi_args *args) {
    const ff_mi_wave *wave = &args->wave;
    FF_NO_UNROLL
    for (int64_t channel = 0; channel < wave->channels; channel++) {
        const ff_mi_task task = ff_mi_task_of(wave, blockIdx.y, channel, blockIdx.x);
        const ff_mi_bins bins = ff_mi_bins_of(wave, task.slot);
        const ff_real *table = stage_table(args, task.slot);
        FF_NO_UNROLL
        FOR_EACH_VOXEL(c, &wave->job.pair, &task, false)
        ff_mi_system_voxel(&wave->job, &task, &bins, table, c.at);
    }
}

/* Only the tuned variant has forms of its own for one row. */
#define BLOCKS FF_TUNED(4, 2)
#define OVER_VOXELS(name)                                                     \
    FF_KERNEL(FF_CUDA_NAME(mi_##name), BLOCKS, ff_mi_args, name(args, false)) \
    FF_TUNED(FF_KERNEL(FF_CUDA_NAME(mi_##name##_row), BLOCKS, ff_mi_args, name(args, true)), )
#define BOTH_FORMS(name)                 \
    (ff_kernel) FF_CUDA_NAME(mi_##name), \
        (ff_kernel)FF_TUNED(FF_CUDA_NAME(mi_##name##_row), FF_CUDA_NAME(mi_##name))

OVER_VOXELS(scan)
OVER_VOXELS(count)
OVER_VOXELS(write_gradients)
OVER_VOXELS(correct_ends)
FF_KERNEL(FF_CUDA_NAME(mi_write_system), BLOCKS, ff_mi_args, write_system(args))
FF_KERNEL(FF_CUDA_NAME(mi_place_bins), 2, ff_mi_args, place_bins(&args->wave))
FF_KERNEL(FF_CUDA_NAME(mi_summarise), 2, ff_mi_args, summarise(&args->wave))
FF_KERNEL(FF_CUDA_NAME(mi_average), 2, ff_mi_args, average(&args->wave))
FF_KERNEL(FF_CUDA_NAME(mi_transfer), 2, ff_mi_args,
          ff_mi_transfer(&args->wave, blockIdx.y, (int)threadIdx.x, FF_BLOCK_THREADS))

const ff_kernel FF_CUDA_NAME(ff_mutual_information_kernels)[] = {
    BOTH_FORMS(scan),
    BOTH_FORMS(count),
    BOTH_FORMS(write_gradients),
    BOTH_FORMS(correct_ends),
    (ff_kernel)FF_CUDA_NAME(mi_write_system),
    (ff_kernel)FF_CUDA_NAME(mi_place_bins),
    (ff_kernel)FF_CUDA_NAME(mi_summarise),
    (ff_kernel)FF_CUDA_NAME(mi_average),
    (ff_kernel)FF_CUDA_NAME(mi_transfer)};
