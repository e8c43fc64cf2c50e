/* pushpull: the kernels that add sums from the workspace to an output. */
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

/* The tiling is over the voxels of one channel, and the grid's rows over channels and items. */
typedef struct {
    ff_operand words, out;
    ff_tiling tiling;
    ff_scatter_pass pass;
    int64_t batch;
    int out_bits;
} pass_args;

FF_DEVICE void add_tile(const pass_args *args, int64_t row, int64_t tile) {
    const int64_t channel = row % args->out.channels;
    const bool is_accumulator = args->pass.kind == FF_PASS_ACCUMULATOR;
    ff_point voxel = {row / args->out.channels, {0}};
    const int64_t end = ff_tile_start(&args->tiling, tile, (int)threadIdx.x, voxel.at);
    for (; voxel.at[0] < end; voxel.at[0] += ff_tile_step(&args->tiling)) {
        ff_sum_word *word = (ff_sum_word *)args->words.data + ff_point_offset(&args->words, voxel) +
                            channel * args->words.channel_stride;
        if (*word == 0) continue;
        ff_store_float(args->out.data, args->out_bits,
                       ff_point_offset(&args->out, voxel) + channel * args->out.channel_stride,
                       is_accumulator ? *(const double *)word : ff_word_value(&args->pass, *word),
                       true);
        if (!is_accumulator) *word = ff_word_with_exponent(*word);
    }
}

FF_DEVICE void add_field(const pass_args *args) {
    for (int64_t row = blockIdx.y; row < args->batch * args->out.channels; row += gridDim.y)
        for (int64_t tile = blockIdx.x; tile < args->tiling.total; tile += gridDim.x)
            add_tile(args, row, tile);
}

FF_KERNEL(add_pass, 4, pass_args, add_field(args))

ff_status ff_cuda_add_pass(const ff_context *ctx, const ff_pushpull_args *args,
                           const ff_operand *out, int bits) {
    const ff_pushpull_job *job = &args->job;
    ff_operand words = job->field, voxels = *out;
    int64_t size[3];
    for (int a = 0; a < 3; a++) { /* a tiling wants the unused axes first */
        const int d = a - (3 - job->ndim);
        size[a] = d < 0 ? 1 : job->axis[d].size;
        words.stride[a] = d < 0 ? 0 : job->field.stride[d];
        voxels.stride[a] = d < 0 ? 0 : out->stride[d];
    }
    const ff_tiling tiling = ff_tiling_make(size, 5, 8);
    ff_tiling_arrange(&tiling, words.stride);
    ff_tiling_arrange(&tiling, voxels.stride);
    const pass_args finish = {words, voxels, tiling, args->pass, job->batch, bits};
    const ff_grid grid = {tiling.total, job->batch * job->field.channels, 0};
    return ff_cuda_launch(ctx, (ff_kernel)add_pass, grid, &finish);
}
