/* resize_labels: a thread for each small window, and a block for each large one. */
#include "block.h"
#include "lib-cuda/runtime/tiles.h"
#include "lib-cuda/runtime/workspace.h"

/* A thread reads its window once for each label in it, so it takes only small ones. A block's
 * table then has over twice as many slots as the block has threads, or two for every label. */
enum { MAX_THREAD_VOLUME = 2 * FF_BLOCK_THREADS, MAX_TABLES = 1024, TABLES_BYTES = 32 << 20 };

typedef struct {
    ff_resize_labels_job job; /* for pairs, with its axes in the caller's order */
    ff_tiling tiling;
    int tiling_axis[FF_MAX_DIM]; /* of each axis of the job */
    ff_tally *tables;
    int table_bits;
} labels_args;

/* Each pass tallies one key and finds the next, until the rest together could not win. */
FF_DEVICE uint64_t vote_in_passes(int bytes, ff_label_box *box) {
    const ff_label_window *w = box->window;
    ff_read_nearest(bytes, box);
    ff_tally best = ff_tally_nearest(bytes, box);
    uint64_t rest = ff_box_weight(box) - best.weight;
    if (rest <= best.weight) return box->nearest_label;
    for (uint64_t counted = 0; rest >= best.weight;) {
        ff_tally next = {UINT64_MAX, 0, 0};
        FF_NO_UNROLL
        for (int64_t i = w[0].first; i <= w[0].last; i++) {
            FF_NO_UNROLL
            for (int64_t j = w[1].first; j <= w[1].last; j++) {
                FF_NO_UNROLL
                for (int64_t k = w[2].first; k <= w[2].last; k++) {
                    const ff_tally vote = ff_voxel_tally(bytes, box, i, j, k);
                    if (vote.key == next.key) ff_add_tally(&next, vote);
                    if (vote.key > counted && vote.key < next.key) next = vote;
                }
            }
        }
        ff_keep_winner(&best, next);
        counted = next.key;
        rest -= next.weight;
    }
    return best.key ^ box->nearest_label;
}

FF_DEVICE void vote_in_tile(int bytes, bool has_pairs, const labels_args *args, const void *in,
                            void *out, int64_t tile) {
    const ff_label_axis *axis = args->job.axis;
    ff_index at[3];
    const ff_index end = ff_tile_start(&args->tiling, tile, (int)threadIdx.x, at);
    ff_label_box box = {.axis = axis, .in = in};
    ff_label_pair pair[FF_MAX_DIM] = {{{0}, {0}}};
    FF_NO_UNROLL
    for (bool is_first = true; at[0] < end; at[0] += ff_tile_step(&args->tiling)) {
        int64_t offset = 0;
        FF_UNROLL
        for (int d = 0; d < FF_MAX_DIM; d++) {
            const int a = args->tiling_axis[d];
            const int64_t sample = a == 0 ? at[0] : a == 1 ? at[1] : at[2];
            offset += sample * axis[d].grid.out_stride;
            if (a != 0 && !is_first) continue;
            box.window[d] = ff_label_window_of(&axis[d], sample);
            pair[d] = ff_label_pair_of(&axis[d], &box.window[d]);
        }
        is_first = false;
        ff_store_bits(out, bytes, offset,
                      has_pairs ? ff_vote_in_pairs(bytes, in, pair).label
                                : vote_in_passes(bytes, &box));
    }
}

FF_DEVICE void vote_by_threads(int bytes, bool has_pairs, const labels_args *args) {
    const ff_resize_labels_job *job = &args->job;
    for (int64_t i = blockIdx.y; i < job->loop[0].size * job->loop[1].size; i += gridDim.y) {
        const ff_resize_loop item = ff_item_offsets(job, i);
        FF_FOR_EACH_TILE(tile, args) {
            vote_in_tile(bytes, has_pairs, args, (const char *)job->in + item.in_stride * bytes,
                         (char *)job->out + item.out_stride * bytes, tile);
        }
    }
}

FF_INLINE int64_t count_samples(const ff_resize_labels_job *job) {
    return job->loop[0].size * job->loop[1].size * job->axis[0].grid.m * job->axis[1].grid.m *
           job->axis[2].grid.m;
}

FF_DEVICE void vote_by_blocks(const labels_args *args) {
    const ff_resize_labels_job *job = &args->job;
    ff_tally *table = args->tables + ((int64_t)blockIdx.x << args->table_bits);
    for (int64_t number = blockIdx.x; number < count_samples(job); number += gridDim.x) {
        ff_label_box box = {.axis = job->axis};
        int64_t rest = number, offset = 0;
        FF_UNROLL
        for (int d = 2; d >= 0; d--) {
            const ff_label_axis *axis = &job->axis[d];
            box.window[d] = ff_label_window_of(axis, rest % axis->grid.m);
            offset += rest % axis->grid.m * axis->grid.out_stride;
            rest /= axis->grid.m;
        }
        const ff_resize_loop item = ff_item_offsets(job, rest);
        box.in = (const char *)job->in + item.in_stride * job->bytes;
        ff_read_nearest(job->bytes, &box);
        const uint64_t label = ff_vote_in_block(job->bytes, &box, table, args->table_bits);
        if (threadIdx.x == 0) ff_store_bits(job->out, job->bytes, item.out_stride + offset, label);
    }
}

#define EACH_SIZE(X) X(1) X(2) X(4) X(8)
#define KERNELS(bytes)                                                                 \
    FF_KERNEL(label_pairs_##bytes, 3, labels_args, vote_by_threads(bytes, true, args)) \
    FF_KERNEL(label_windows_##bytes, 2, labels_args, vote_by_threads(bytes, false, args))
EACH_SIZE(KERNELS)
FF_KERNEL(label_blocks, 2, labels_args, vote_by_blocks(args))

/* The number of hash tables, and so of blocks. */
static int64_t count_tables(const ff_resize_labels_job *job) {
    const int64_t fitting = (TABLES_BYTES / (int64_t)sizeof(ff_tally)) >> ff_tally_table_bits(job);
    return ff_min(ff_min(count_samples(job), MAX_TABLES), ff_max(fitting, 1));
}

static ff_status reserve_job(ff_context *ctx, const ff_resize_labels_job *job) {
    if (ff_window_volume(job) <= MAX_THREAD_VOLUME) return FF_OK;
    return ff_cuda_reserve(ctx, count_tables(job) * sizeof(ff_tally) << ff_tally_table_bits(job));
}

static ff_status run_job(ff_context *ctx, const ff_resize_labels_job *job) {
    labels_args args = {.job = *job};
    if (ff_window_volume(job) > MAX_THREAD_VOLUME) {
        args.tables = (ff_tally *)ff_cuda_workspace_memory(ctx);
        args.table_bits = ff_tally_table_bits(job);
        const ff_grid grid = {count_tables(job), 1, sizeof(ff_vote_shared)};
        return ff_cuda_launch(ctx, (ff_kernel)label_blocks, grid, &args);
    }
    const bool has_pairs = ff_has_pairs(job);
    const int64_t size[] = {job->axis[0].grid.m, job->axis[1].grid.m, job->axis[2].grid.m};
    args.tiling = ff_tiling_make(size, 5, 16);
    for (int a = 0; a < FF_MAX_DIM; a++) {
        const int d = has_pairs ? job->axis[a].component : a;
        args.job.axis[d] = job->axis[a];
        args.tiling_axis[d] = ff_tiling_axis(&args.tiling, a);
    }
#define ENTRY(bytes) {(ff_kernel)label_windows_##bytes, (ff_kernel)label_pairs_##bytes},
    static const ff_kernel kernels[][2] = {EACH_SIZE(ENTRY)};
    const ff_grid grid = {args.tiling.total, job->loop[0].size * job->loop[1].size, 0};
    return ff_cuda_launch(ctx, kernels[__builtin_ctz(job->bytes)][has_pairs], grid, &args);
}

const ff_resize_labels_driver ff_cuda_resize_labels = {.reserve = reserve_job, .run = run_job};
