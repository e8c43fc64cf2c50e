/* Mutual information: launches each stage of each wave. Nothing waits for the device. */
#include "lib-cuda/runtime/block_sum.h"
#include "lib-cuda/runtime/tiles.h"
#include "lib-cuda/runtime/workspace.h"
#include "lib/core/fail.h"
#include "plan.h"

enum { MAX_PARTS = 2 * FF_MIN_TILES, WAVE_BYTES = 16 << 20 };

static const ff_kernel *const tables[] = {
    FF_MI_CUDA_VARIANTS(FF_LIST_TABLE, ff_mutual_information_kernels)};

static ff_status run_wave(const ff_context *ctx, ff_mi_args *args) {
    const ff_mi_wave *wave = &args->wave;
    const ff_mi_job *job = &wave->job;
    const bool is_narrow = job->pair.fits_32_bits && wave->voxels < INT32_MAX - FF_BLOCK_THREADS;
    const ff_kernel *kernels = tables[ff_variant_slot(job->pair.real_bits, is_narrow)];
    const ff_kernel *over_voxels = kernels + (job->joined.size[2] == wave->voxels);
    const int64_t slots = wave->items * wave->channels;
    const size_t histogram =
        (size_t)job->bins * job->bins * (1 + ff_mi_digits(job->pair.real_bits)) * sizeof(uint32_t);
    args->uses_shared = histogram <= FF_MAX_SHARED_BYTES;
    const size_t table = args->uses_shared ? (size_t)wave->table_bytes : 0;
    const ff_grid of_parts = {wave->parts, slots, FF_BLOCK_SUM_BYTES},
                  of_counts = {wave->parts, slots, args->uses_shared ? histogram : 0},
                  of_gradients = {wave->parts, slots, FF_BLOCK_SUM_BYTES + table},
                  of_systems = {wave->parts, wave->items, FF_BLOCK_SUM_BYTES + table},
                  of_slots = {1, slots, FF_BLOCK_SUM_BYTES + 2 * sizeof(double) * job->bins};

    if (!job->is_backward) {
        FF_TRY(ff_cuda_launch(ctx, over_voxels[FF_MI_SCAN_KERNEL], of_parts, args));
        FF_TRY(ff_cuda_launch(ctx, kernels[FF_MI_PLACE_KERNEL], of_slots, args));
        FF_TRY(ff_cuda_launch(ctx, over_voxels[FF_MI_COUNT_KERNEL], of_counts, args));
        FF_TRY(ff_cuda_launch(ctx, kernels[FF_MI_SUMMARISE_KERNEL], of_slots, args));
        FF_TRY(ff_cuda_launch(ctx, kernels[FF_MI_AVERAGE_KERNEL], ff_grid_for(wave->items), args));
    }
    if (job->saved) FF_TRY(ff_cuda_launch(ctx, kernels[FF_MI_TRANSFER_KERNEL], of_slots, args));
    if (job->pair.gradient.data)
        return ff_cuda_launch(ctx, kernels[FF_MI_SYSTEM_KERNEL], of_systems, args);
    if (ff_mi_has_derivatives(job))
        FF_TRY(ff_cuda_launch(ctx, over_voxels[FF_MI_GRADIENT_KERNEL], of_gradients, args));
    if (ff_mi_moves_range(job, 0) || ff_mi_moves_range(job, 1))
        FF_TRY(ff_cuda_launch(ctx, over_voxels[FF_MI_CORRECT_KERNEL], of_parts, args));
    return FF_OK;
}

static ff_status run(ff_context *ctx, const ff_mi_job *job) {
    ff_mi_args args = {.wave = ff_mi_wave_make(job, FF_MI_RUN * FF_BLOCK_THREADS,
                                               ff_min(MAX_PARTS, FF_MAX_GRID_COLUMNS))};
    const int64_t bytes =
        (int64_t)sizeof(ff_mi_word) * job->bins * job->bins * ff_mi_digits(job->pair.real_bits);
    const int64_t at_once =
        ff_min(WAVE_BYTES / ff_mi_wave_limit(&args.wave, 1, bytes), FF_MAX_GRID_ROWS);
    FF_TRY(ff_cuda_reserve(ctx, ff_mi_wave_limit(&args.wave, at_once, bytes)));
    ff_mi_wave_place(&args.wave, ff_cuda_workspace_memory(ctx));
    while (ff_mi_wave_next(&args.wave)) FF_TRY(run_wave(ctx, &args));
    return FF_OK;
}

const ff_mutual_information_driver ff_cuda_mutual_information = {run};
