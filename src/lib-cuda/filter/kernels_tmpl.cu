/* filter: the kernels, and their table. */
#include "box.h"
#include "fused.h"

typedef enum { TAPS, BOX, LONG_BOX, GROUPS } line_work;

FF_DEVICE void filter_lines(line_work work, const ff_filter_line_args *args) {
    FF_NO_UNROLL
    for (unsigned tile = blockIdx.x; tile < args->total; tile += gridDim.x) {
        line_part part = own_part(args, tile, args->group);
        if (work == GROUPS) {
            sum_group(args, &part);
            continue;
        }
        ff_real sum[LINE_RESULTS];
        FF_UNROLL
        for (int i = 0; i < LINE_RESULTS; i++) sum[i] = -(ff_real)0; /* so that a copy keeps a -0 */
        if (work == TAPS) add_taps(args, &part, sum);
        if (work != TAPS) add_runs(work == LONG_BOX, args, &part, sum);
        share_results(&part, sum);
        if (args->reorders) part = own_part(args, tile, ff_small_divisor_make(1));
        store_part(args, &part);
    }
}

FF_DEVICE void store_weights(const ff_filter_store_args *args) {
    FF_FOR_EACH(t, args->count)((ff_real *)args->to)[t] = WEIGHTS(args->weights)[t];
}

/* In blocks, since `replicate` gives an end as many images as there are taps. */
FF_DEVICE ff_real sum_of_images(const char *line, int64_t stride, ff_filter_images images) {
    enum { BLOCK = 256 };
    ff_real sum = 0;
    FF_NO_UNROLL
    for (int64_t k = images.begin; k < images.end; k += BLOCK) {
        const int count = (int)ff_min(BLOCK, images.end - k);
        ff_real block = 0;
        FF_UNROLL_BY(4)
        for (int i = 0; i < count; i++) block += load_raw(FF_REAL, line + (k + i) * stride);
        sum += block;
    }
    return (ff_real)images.sign * sum;
}

/* Completes a transpose: adds the results beyond each end of a line to the samples that the
 * boundary put there. */
FF_DEVICE void fold_edges(const ff_filter_fold_args *args) {
    const ff_filter_axis *axis = &args->axis;
    const int64_t interleaved = args->lines.interleaved;
    FF_FOR_EACH(i, args->lines.total * args->edges) {
        const int64_t slow = i / interleaved, outer = slow / args->edges;
        const int64_t edge = slow - outer * args->edges;
        const int64_t j = edge < args->head ? edge : edge + axis->n - args->edges;
        char *line = args->data + locate_line(&args->lines, i + (outer - slow) * interleaved).out;
        *(ff_real *)(line + j * axis->out_stride) +=
            sum_of_images(line, axis->out_stride, ff_filter_images_of(axis, j, 0)) +
            sum_of_images(line, axis->out_stride, ff_filter_images_of(axis, j, 2));
    }
}

#define KERNEL(name, blocks, type, call) FF_KERNEL(FF_CUDA_NAME(name), blocks, type, call)
KERNEL(fused_plane, FF_REAL_BITS == 32 ? 4 : 2, ff_filter_fused_args, filter_fused(false, args))
KERNEL(fused_volume, 2, ff_filter_fused_args, filter_fused(true, args))
KERNEL(line_taps, FF_REAL_BITS == 32 ? 3 : 2, ff_filter_line_args, filter_lines(TAPS, args))
KERNEL(line_box, 4, ff_filter_line_args, filter_lines(BOX, args))
KERNEL(line_long_box, 3, ff_filter_line_args, filter_lines(LONG_BOX, args))
KERNEL(sum_groups, 4, ff_filter_line_args, filter_lines(GROUPS, args))
KERNEL(store_weights, 4, ff_filter_store_args, store_weights(args))
KERNEL(fold_edges, 4, ff_filter_fold_args, fold_edges(args))

#define ENTRY(name) (ff_kernel) FF_CUDA_NAME(name)
const ff_filter_kernels FF_CUDA_NAME(ff_filter)[] = {
    {ENTRY(fused_plane), ENTRY(fused_volume), ENTRY(line_taps), ENTRY(line_box),
     ENTRY(line_long_box), ENTRY(sum_groups), ENTRY(store_weights), ENTRY(fold_edges)}};
