/* The CUDA kernels for distance transforms: a brute-force search in shared memory, with one sample
 * in each thread, and a lower envelope, with one line in each thread. */
#include "kernels/distance/envelope.h"
#include "lib-cuda/runtime/kernel.h"
#include "plan.h"

/* Searches outwards until no further sample can be lower. An index past an end is clamped, which is
 * harmless: it repeats the end's cost at a greater distance. */
FF_DEVICE ff_real search_neighbours(const ff_distance_job *job, const ff_real *line, int i) {
    const int n = (int)job->length, farthest = max(i, n - 1 - i);
    const ff_real side = job->is_signed && line[i] < 0 ? -1 : 1,
                  lowest = job->is_signed ? 0 : line[n];
    const ff_real linear = job->is_euclidean ? 0 : (ff_real)job->spacing,
                  square = job->is_euclidean ? (ff_real)(job->spacing * job->spacing) : 0;
    ff_real best = ff_side_cost(job, side, line[i]), steps = 0;
    for (int k = 1; k <= farthest; k++) {
        steps += 1;
        const ff_real extra = square * (steps * steps) + linear * steps;
        if (!(lowest + extra < best)) break;
        const ff_real before = ff_side_cost(job, side, line[max(i - k, 0)]),
                      after = ff_side_cost(job, side, line[min(i + k, n - 1)]);
        const ff_real candidate = (before < after ? before : after) + extra;
        if (candidate < best) best = candidate;
    }
    return ff_side_result(job, side, best);
}

FF_DEVICE void transform_tiles(const ff_distance_args *args) {
    const ff_distance_job *job = &args->job;
    const int n = (int)job->length, thread = (int)threadIdx.x, width = 1 << args->width_shift,
              line_threads = FF_BLOCK_THREADS >> args->width_shift;
    const int own = args->is_transposed ? thread % width : thread / line_threads,
              first = args->is_transposed ? thread / width : thread % line_threads;
    ff_real *tile = (ff_real *)ff_shared_memory(), *line = tile + own * args->pitch,
            *minima = tile + width * args->pitch;
    for (int64_t start = (int64_t)blockIdx.x * width; start < ff_distance_lines(job);
         start += (int64_t)gridDim.x * width) {
        const int end = start + own < ff_distance_lines(job) ? n : 0;
        const int64_t in = ff_line_offset(job, &job->in, start + own),
                      out = ff_line_offset(job, &job->out, start + own);
        ff_real lowest = (ff_real)INFINITY;
        FF_UNROLL_BY(4)
        for (int i = first; i < end; i += line_threads) {
            const ff_real cost = line[i] = ff_distance_read(job, in + i * job->in.step);
            if (cost < lowest) lowest = cost;
        }
        minima[first * width + own] = lowest;
        __syncthreads();
        if (first == 0) {
            for (int other = 1; other < line_threads; other++)
                if (minima[other * width + own] < lowest) lowest = minima[other * width + own];
            line[n] = lowest;
        }
        __syncthreads();
        for (int i = first; i < end; i += line_threads)
            ((ff_real *)job->out.data)[out + i * job->out.step] = search_neighbours(job, line, i);
        __syncthreads();
    }
}

FF_DEVICE void transform_lines(const ff_distance_args *args) {
    const int64_t block_doubles = FF_ENVELOPE_DOUBLES * args->job.length * args->pitch;
    double *scratch = (double *)args->scratch + blockIdx.x * block_doubles + threadIdx.x;
    for (int64_t line = (int64_t)blockIdx.x * args->pitch + threadIdx.x;
         (int)threadIdx.x < args->pitch && line < ff_distance_lines(&args->job);
         line += (int64_t)gridDim.x * args->pitch)
        ff_transform_line(&args->job, line, scratch, args->pitch);
}

FF_KERNEL(FF_CUDA_NAME(distance_tiles), 4, ff_distance_args, transform_tiles(args))
FF_KERNEL(FF_CUDA_NAME(distance_lines), 2, ff_distance_args, transform_lines(args))

const ff_kernel FF_CUDA_NAME(ff_distance_kernels)[] = {(ff_kernel)FF_CUDA_NAME(distance_tiles),
                                                       (ff_kernel)FF_CUDA_NAME(distance_lines)};
