/* The CUDA kernels for distance transforms: for masks, for costs, and for the longest lines. */
#include "cones.h"
#include "mask.h"
#include "nearest.h"
#include "parabolas.h"

FF_DEVICE void transform_costs(const ff_distance_args *args, bool is_shared) {
    const ff_distance_job *job = &args->job;
    const cost_tile tile = cost_tile_of(args, is_shared);
    FOR_EACH_TILE(first_line, args) {
        const thread_samples own = samples_of_thread(args, first_line);
        FF_NO_UNROLL
        for (int side = 1; side >= (job->is_signed ? -1 : 1); side -= 2) {
            load_costs(&tile, own, first_line + own.line, (ff_real)side);
            if (job->is_euclidean) {
                search_parabolas(&tile);
            } else {
                search_cones(&tile);
            }
            store_results(&tile, own, first_line + own.line, (ff_real)side);
        }
        if (job->nearest.data && job->nearest_bytes == 4)
            store_nearest(&tile, own, first_line + own.line, 4);
        if (job->nearest.data && job->nearest_bytes == 8)
            store_nearest(&tile, own, first_line + own.line, 8);
    }
}

/* One lower envelope in each thread. The threads of a block interleave their scratch. */
FF_DEVICE void transform_envelopes(const ff_distance_args *args) {
    const int thread = (int)threadIdx.x, width = 1 << args->width_shift;
    FOR_EACH_TILE(first_line, args) {
        if (thread < width && first_line + thread < ff_distance_lines(&args->job))
            ff_transform_line(&args->job, first_line + thread,
                              (double *)workspace_tile(args) + thread, width);
    }
}

#define KERNEL(name) FF_CUDA_NAME(distance_##name)
FF_KERNEL(KERNEL(masks), 4, ff_distance_args, transform_masks(args))
FF_KERNEL(KERNEL(shared_costs), FF_REAL_BITS == 32 ? 4 : 3, ff_distance_args,
          transform_costs(args, true))
FF_KERNEL(KERNEL(workspace_costs), 3, ff_distance_args, transform_costs(args, false))
FF_KERNEL(KERNEL(envelopes), 2, ff_distance_args, transform_envelopes(args))

const ff_kernel FF_CUDA_NAME(ff_distance_kernels)[] = {
    (ff_kernel)KERNEL(masks), (ff_kernel)KERNEL(shared_costs), (ff_kernel)KERNEL(workspace_costs),
    (ff_kernel)KERNEL(envelopes)};
