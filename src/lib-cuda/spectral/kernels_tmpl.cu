/* The spectral inverse: the twiddle kernel, before and after cuFFT, and the divide kernel. */
#include "lib-cuda/runtime/kernel.h"

#include "plan.h"

FF_DEVICE void move_element(const ff_twiddle_args *args, const ff_twiddle *twiddle, ff_pair lines,
                            int64_t pair, int64_t row) {
    const ff_pair buffer = {(ff_real *)args->buffer + 2 * pair * args->pair_step,
                            2 * args->row_step, 1};
    if (args->is_after_fft) {
        ff_twiddle_pair(twiddle, lines, row, buffer);
    } else {
        ff_twiddle_pair(twiddle, buffer, row, lines);
    }
}

/* A twiddle depends only on the row, and a pair's address only on the pair. A thread finds the one
 * for its fast position, and the block tabulates the other for its tile's slow positions. */
FF_DEVICE void twiddle_tiles(bool rows_are_fast, const ff_twiddle_args *args) {
    const ff_transform_job *job = &args->job;
    const int64_t fast = rows_are_fast ? args->rows : args->count,
                  slow = rows_are_fast ? args->count : args->rows;
    const int thread = (int)threadIdx.x, shift = args->width_shift;
    ff_pair *pairs = (ff_pair *)ff_shared_memory();
    ff_twiddle *twiddles = (ff_twiddle *)ff_shared_memory();
    for (int64_t top = (int64_t)blockIdx.y * args->height; top < slow;
         top += (int64_t)gridDim.y * args->height) {
        const int height = (int)ff_min(args->height, slow - top);
        __syncthreads();
        if (thread < height && rows_are_fast)
            pairs[thread] = ff_pair_of_lines(job, args->first + top + thread);
        if (thread < height && !rows_are_fast)
            twiddles[thread] = ff_twiddle_of(job, args->is_after_fft, top + thread);
        __syncthreads();
        for (int64_t x = ((int64_t)blockIdx.x << shift) + (thread & ((1 << shift) - 1)); x < fast;
             x += (int64_t)gridDim.x << shift) {
            if (rows_are_fast) {
                const ff_twiddle twiddle = ff_twiddle_of(job, args->is_after_fft, x);
                FF_NO_UNROLL
                for (int y = thread >> shift; y < height; y += FF_BLOCK_THREADS >> shift)
                    move_element(args, &twiddle, pairs[y], top + y, x);
            } else {
                const ff_pair lines = ff_pair_of_lines(job, args->first + x);
                FF_NO_UNROLL
                for (int y = thread >> shift; y < height; y += FF_BLOCK_THREADS >> shift)
                    move_element(args, &twiddles[y], lines, x, top + y);
            }
        }
    }
}

/* One warp divides one row. A long row is split among the rows of the grid. */
FF_DEVICE void divide_rows(const ff_divide_job *job) {
    const int64_t rows = ff_divide_rows(job);
    ff_divide_shared *shared = (ff_divide_shared *)ff_shared_memory();
    const int thread = (int)threadIdx.x;
    if (thread < 3)
        shared->terms[thread] =
            ff_reg_terms_of(&job->reg, job->reg.penalties, ff_divide_channel(job, thread));
    if (thread < job->reg.items) shared->items[thread] = ff_item_terms_of(job, thread);
    __syncthreads();
    for (int64_t row = (int64_t)blockIdx.x * FF_BLOCK_WARPS + threadIdx.x / FF_WARP_THREADS;
         row < rows; row += (int64_t)gridDim.x * FF_BLOCK_WARPS)
        ff_divide_elements(job, shared->terms, shared->items[ff_item_of_row(job, row)], row,
                           blockIdx.y * FF_WARP_THREADS + threadIdx.x % FF_WARP_THREADS,
                           (int64_t)gridDim.y * FF_WARP_THREADS);
}

FF_KERNEL(FF_CUDA_NAME(twiddle), 4, ff_twiddle_args,
          args->row_step == 1 ? twiddle_tiles(true, args) : twiddle_tiles(false, args))
FF_KERNEL(FF_CUDA_NAME(divide), FF_REAL_BITS == 32 ? 3 : 2, ff_divide_job, divide_rows(args))

const ff_kernel FF_CUDA_NAME(ff_spectral_kernels)[] = {(ff_kernel)FF_CUDA_NAME(twiddle),
                                                       (ff_kernel)FF_CUDA_NAME(divide)};
