/* The spectral inverse: the twiddle kernel, before and after cuFFT, and the divide kernel. */
#include "lib-cuda/runtime/kernel.h"

#include "kernels/spectral/divide.h"
#include "plan.h"

FF_DEVICE void twiddle_rows(const ff_twiddle_args *args) {
    for (int64_t i = (int64_t)blockIdx.x * FF_BLOCK_THREADS + threadIdx.x;
         i < args->count * args->rows; i += (int64_t)gridDim.x * FF_BLOCK_THREADS) {
        const int64_t fastest = args->row_step == 1 ? args->rows : args->count, slow = i / fastest,
                      fast = i - slow * fastest;
        const int64_t pair = args->row_step == 1 ? slow : fast,
                      row = args->row_step == 1 ? fast : slow;
        const ff_pair lines = ff_pair_of_lines(&args->job, args->first + pair);
        const ff_pair buffer = {(ff_real *)args->buffer + 2 * pair * args->pair_step,
                                2 * args->row_step, 1};
        const ff_twiddle twiddle = ff_twiddle_of(&args->job, args->is_after_fft, row);
        ff_twiddle_pair(&twiddle, args->is_after_fft ? lines : buffer, row,
                        args->is_after_fft ? buffer : lines);
    }
}

/* One warp divides one row. A long row is split among the rows of the grid. */
FF_DEVICE void divide_rows(const ff_divide_job *job) {
    const int64_t rows = ff_divide_rows(job);
    ff_reg_terms terms[3];
    ff_divide_terms(job, terms);
    for (int64_t row = (int64_t)blockIdx.x * FF_BLOCK_WARPS + threadIdx.x / FF_WARP_THREADS;
         row < rows; row += (int64_t)gridDim.x * FF_BLOCK_WARPS)
        ff_divide_elements(job, terms, row,
                           blockIdx.y * FF_WARP_THREADS + threadIdx.x % FF_WARP_THREADS,
                           (int64_t)gridDim.y * FF_WARP_THREADS);
}

FF_KERNEL(FF_CUDA_NAME(twiddle), 4, ff_twiddle_args, twiddle_rows(args))
FF_KERNEL(FF_CUDA_NAME(divide), 2, ff_divide_job, divide_rows(args))

const ff_kernel FF_CUDA_NAME(ff_spectral_kernels)[] = {(ff_kernel)FF_CUDA_NAME(twiddle),
                                                       (ff_kernel)FF_CUDA_NAME(divide)};
