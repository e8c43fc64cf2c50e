/* pushpull: the kernels that move sums from the workspace to an output. */
#include "kernels/pushpull/coords.h"
#include "matrix_sum.h"
#include "reproducible_sum.h"

typedef struct {
    ff_pushpull_job job;
    const ff_matrix *parts;
    int count;
} parts_args;

FF_DEVICE void add_item_parts(const parts_args *args) {
    ff_matrix *total = (ff_matrix *)ff_shared_memory();
    ff_sum_matrices(args->job.ndim, args->parts + blockIdx.y * args->count, args->count,
                    sizeof(ff_matrix), total);
    __syncthreads();
    if (threadIdx.x == 0) ff_add_to_d_affine(&args->job, args->job.ndim, blockIdx.y, total);
}

FF_KERNEL(add_parts, 2, parts_args, add_item_parts(args))

ff_status ff_cuda_add_parts(const ff_context *ctx, const ff_pushpull_args *args, int count) {
    const parts_args parts = {args->job, args->parts, count};
    const ff_grid grid = {1, args->job.batch, sizeof(ff_matrix)};
    return ff_cuda_launch(ctx, (ff_kernel)add_parts, grid, &parts);
}

/* The tiling is over the voxels of one channel, and the grid's rows over items. */
typedef struct {
    ff_operand words, out;
    ff_tiling tiling;
    ff_scatter_pass pass;
    int64_t batch;
    int out_bits;
    bool sets;
} pass_args;

FF_DEVICE void round_accumulators(bool sets, const char *__restrict__ word, int64_t word_step,
                                  char *__restrict__ out, int64_t out_step, int count) {
    FF_UNROLL_BY(8)
    for (int k = 0; k < count; k++, word += word_step, out += out_step) {
        const float sum = (float)*(const double *)word;
        *(float *)out = sets ? sum : *(float *)out + sum;
    }
}

FF_DEVICE void add_digit(const pass_args *args, ff_sum_word *word, int64_t out) {
    if (*word == 0) return;
    ff_store_float(args->out.data, args->out_bits, out, ff_word_value(&args->pass, *word), true);
    *word = ff_word_with_exponent(*word);
}

FF_DEVICE void finish_tile(bool has_digits, const pass_args *args, int64_t item, int64_t tile) {
    ff_point voxel = {item, {0}};
    const int64_t end = ff_tile_start(&args->tiling, tile, (int)threadIdx.x, voxel.at);
    if (voxel.at[0] >= end) return;
    const int step = ff_tile_step(&args->tiling);
    const int count = ((int)(end - voxel.at[0]) + step - 1) >> args->tiling.shift[0];
    const int64_t word_step = step * args->words.stride[0], out_step = step * args->out.stride[0];
    ff_sum_word *word = (ff_sum_word *)args->words.data + ff_point_offset(&args->words, voxel);
    int64_t out = ff_point_offset(&args->out, voxel);
    FF_NO_UNROLL
    for (int64_t channel = 0; channel < args->out.channels; channel++) {
        char *floats = (char *)((float *)args->out.data + out);
        if (has_digits) {
            FF_NO_UNROLL
            for (int k = 0; k < count; k++)
                add_digit(args, word + k * word_step, out + k * out_step);
        } else if (args->sets) {
            round_accumulators(true, (const char *)word, 8 * word_step, floats, 4 * out_step,
                               count);
        } else {
            round_accumulators(false, (const char *)word, 8 * word_step, floats, 4 * out_step,
                               count);
        }
        word += args->words.channel_stride;
        out += args->out.channel_stride;
    }
}

FF_DEVICE void finish_field(bool has_digits, const pass_args *args) {
    FF_NO_UNROLL
    for (int64_t item = blockIdx.y; item < args->batch; item += gridDim.y)
        FF_FOR_EACH_TILE(tile, args) finish_tile(has_digits, args, item, tile);
}

FF_KERNEL(finish_accumulators, 4, pass_args, finish_field(false, args))
FF_KERNEL(finish_digits, 4, pass_args, finish_field(true, args))

ff_status ff_cuda_finish_pass(const ff_context *ctx, const ff_pushpull_args *args,
                              const ff_operand *out, int bits) {
    const ff_pushpull_job *job = &args->job;
    ff_operand words = args->target, voxels = *out;
    int64_t size[3];
    for (int a = 0; a < 3; a++) { /* a tiling wants the unused axes first */
        const int d = a - (3 - job->ndim);
        size[a] = d < 0 ? 1 : job->axis[d].size;
        words.stride[a] = d < 0 ? 0 : args->target.stride[d];
        voxels.stride[a] = d < 0 ? 0 : out->stride[d];
    }
    /* A thread takes the channels in turn. If they share cache lines, the tiles of all resident
     * blocks must stay in cache until the last one. */
    const bool is_interleaved = ff_abs(out->channel_stride) == 1;
    const ff_tiling tiling = ff_tiling_make(size, 5, is_interleaved ? 4 : 64);
    ff_tiling_arrange(&tiling, words.stride);
    ff_tiling_arrange(&tiling, voxels.stride);
    const pass_args finish = {words, voxels, tiling, args->pass, job->batch, bits, job->sets_field};
    const ff_grid grid = {tiling.total, job->batch, 0};
    const bool has_digits = args->pass.kind == FF_PASS_DIGIT;
    return ff_cuda_launch(
        ctx, has_digits ? (ff_kernel)finish_digits : (ff_kernel)finish_accumulators, grid, &finish);
}
