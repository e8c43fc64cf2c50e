/* splinc: a block copies a tile of lines to shared memory, and one thread sweeps each line there.
 * A line that is cut into chunks is stored in `out` between its two sweeps. */
#ifndef FF_CUDA_SPLINC_FILTER_H
#define FF_CUDA_SPLINC_FILTER_H

#include "kernels/splinc/sweep.h"
#include "lib-cuda/runtime/kernel.h"
#include "plan.h"

/* How many samples a thread works on at once. */
enum { BATCH = 8 };

/* The samples [begin, begin + count) of the lines [first_line, first_line + lines). */
typedef struct {
    ff_index first_line, begin;
    int lines, count;
} tile_chunk;

typedef enum { READ_IN, READ_OUT, WRITE_OUT } copy_kind;

FF_DEVICE ff_real *line_start(ff_leaf leaf, const ff_splinc_job *job, bool of_in, ff_index line) {
    return of_in ? (ff_real *)job->in + ff_line_offset(leaf.ndim, job, job->in_stride, line)
                 : (ff_real *)job->out + ff_line_offset(leaf.ndim, job, job->out_stride, line);
}

/* Copies samples i, i + span and so on, with all their loads in flight at once. Returns whether
 * it has read a hole. */
FF_DEVICE bool copy_batch(ff_real *shared, ff_real *global, ff_index step, int i, int span,
                          int count, bool writes_out) {
    ff_real value[BATCH] = {0};
    FF_UNROLL
    for (int k = 0; k < BATCH; k++) {
        const int at = i + k * span;
        if (at < count) value[k] = writes_out ? shared[at] : global[at * step];
    }
    ff_real nan_if_hole = 0;
    FF_UNROLL
    for (int k = 0; k < BATCH; k++) {
        const int at = i + k * span;
        if (at < count) *(writes_out ? &global[at * step] : &shared[at]) = value[k];
        if (!writes_out) nan_if_hole += value[k] * 0;
    }
    return nan_if_hole != 0;
}

/* All the block's threads must call this. It ends in a barrier, and returns whether any of them
 * has read a hole. */
FF_DEVICE bool copy_chunk(ff_leaf leaf, const ff_splinc_args *args, tile_chunk chunk,
                          copy_kind kind) {
    const int thread = (int)threadIdx.x, team = args->group * args->span;
    const int lines_at_once = FF_BLOCK_THREADS / team * args->group;
    const int own_line = thread / team * args->group + thread % args->group;
    const ff_index step = (ff_index)(kind == READ_IN ? args->job.in_step : args->job.out_step);
    bool has_holes = false;
    FF_NO_UNROLL
    for (int line = own_line; own_line < lines_at_once && line < chunk.lines;
         line += lines_at_once) {
        ff_real *shared = (ff_real *)ff_shared_memory() + line * args->pitch;
        ff_real *global = line_start(leaf, &args->job, kind == READ_IN, chunk.first_line + line) +
                          chunk.begin * step;
        FF_NO_UNROLL
        for (int i = thread % team / args->group; i < chunk.count; i += BATCH * args->span)
            has_holes |=
                copy_batch(shared, global, step, i, args->span, chunk.count, kind == WRITE_OUT);
    }
    return __syncthreads_or(has_holes);
}

/* With dft, a sweep starts from the samples at the other end of the line. */
FF_DEVICE void warm_up(int radius, bool backward, const ff_splinc_job *job, const ff_real *line,
                       ff_index step, ff_sweep *sweep) {
    const ff_index n = (ff_index)job->length;
    const ff_recursion row = ff_recursion_of(&job->factors[backward][FF_FACTOR_STEADY]);
    ff_index done = n - 1 - (job->horizon - 1) % n;
    FF_NO_UNROLL
    for (int left = job->horizon; left > 0; left--) {
        ff_sweep_any_sample(radius, &row, (ff_real)job->lead, left == job->horizon,
                            line[(backward ? n - 1 - done : done) * step], sweep);
        done = done + 1 < n ? done + 1 : 0;
    }
}

FF_DEVICE int factor_index(bool steady, ff_index i, ff_index n) {
    return steady ? (int)FF_FACTOR_STEADY : ff_factor_index(FF_BOUND_ZERO, i, n);
}

/* Sweeps the samples [low, high) of a line's chunk. If `steady`, the factors are constant. */
FF_DEVICE void sweep_range(int radius, bool backward, bool steady, const ff_splinc_job *job,
                           ff_real *samples, ff_index begin, int low, int high, bool has_holes,
                           ff_sweep *sweep) {
    const ff_index n = (ff_index)job->length;
    const ff_factor_row *factors = job->factors[backward];
    const int finite = has_holes ? 0 : high - low;
    FF_UNROLL_BY(BATCH)
    for (int done = 0; done < finite; done++) {
        const int i = backward ? high - 1 - done : low + done;
        const ff_recursion row = ff_recursion_of(&factors[factor_index(steady, begin + i, n)]);
        samples[i] = ff_sweep_sample(radius, &row, samples[i], sweep->past);
    }
    FF_UNROLL_BY(2)
    for (int done = finite; done < high - low; done++) {
        const int i = backward ? high - 1 - done : low + done;
        const ff_recursion row = ff_recursion_of(&factors[factor_index(steady, begin + i, n)]);
        const bool is_first = !steady && begin + i == (backward ? n - 1 : 0);
        samples[i] =
            ff_sweep_any_sample(radius, &row, (ff_real)job->lead, is_first, samples[i], sweep);
    }
}

/* The index in the chunk of sample i of the line, clamped to the chunk. */
FF_DEVICE int place_in_chunk(tile_chunk chunk, int64_t i) {
    return (int)ff_max(0, ff_min(i - chunk.begin, chunk.count));
}

FF_DEVICE void sweep_chunk(ff_leaf leaf, int radius, bool backward, const ff_splinc_args *args,
                           tile_chunk chunk, bool has_holes, ff_sweep *sweep) {
    const ff_splinc_job *job = &args->job;
    const ff_index n = (ff_index)job->length;
    const bool circulant = ff_leaf_bound(leaf, job->bound) == FF_BOUND_DFT;
    ff_real *samples = (ff_real *)ff_shared_memory() + (int)threadIdx.x * args->pitch;
    if (backward ? chunk.begin + chunk.count == n : chunk.begin == 0) {
        const ff_sweep start = {{0}, 0};
        *sweep = start;
        if (circulant && chunk.count == n) {
            warm_up(radius, backward, job, samples, 1, sweep);
        } else if (circulant) {
            warm_up(radius, backward, job,
                    line_start(leaf, job, !backward, chunk.first_line + (int)threadIdx.x),
                    (ff_index)(backward ? job->out_step : job->in_step), sweep);
        }
    }
    has_holes |= sweep->gap > 0;
    const int tail = FF_FACTOR_ROWS - FF_FACTOR_STEADY;
    const int low = circulant ? 0 : place_in_chunk(chunk, FF_FACTOR_STEADY);
    const int high = circulant ? chunk.count : max(low, place_in_chunk(chunk, n - tail));
    FF_NO_UNROLL
    for (int end = 0; end < 2; end++) { /* the head and the tail, with the steady part between */
        const bool head = end == backward;
        sweep_range(radius, backward, false, job, samples, chunk.begin, head ? 0 : high,
                    head ? low : chunk.count, has_holes, sweep);
        if (end == 0)
            sweep_range(radius, backward, true, job, samples, 0, low, high, has_holes, sweep);
    }
}

FF_DEVICE void filter_tile(ff_leaf leaf, int radius, const ff_splinc_args *args, ff_index tile) {
    const ff_index n = (ff_index)args->job.length, first_line = tile * args->width;
    tile_chunk chunk = {first_line, 0, (int)ff_min(args->lines - first_line, args->width), 0};
    const bool sweeps = radius > 0 && (int)threadIdx.x < chunk.lines;
    ff_sweep sweep = {{0}, 0};
    bool has_holes = false;
    for (;; chunk.begin += args->chunk) {
        chunk.count = (int)ff_min(n - chunk.begin, args->chunk);
        has_holes = copy_chunk(leaf, args, chunk, READ_IN);
        if (sweeps) sweep_chunk(leaf, radius, false, args, chunk, has_holes, &sweep);
        if (chunk.begin + chunk.count == n) break;
        __syncthreads();
        copy_chunk(leaf, args, chunk, WRITE_OUT);
    }
    for (;;) {
        if (sweeps) sweep_chunk(leaf, radius, true, args, chunk, has_holes, &sweep);
        __syncthreads();
        copy_chunk(leaf, args, chunk, WRITE_OUT);
        if (chunk.begin == 0) break;
        chunk.begin -= args->chunk;
        chunk.count = args->chunk;
        has_holes = copy_chunk(leaf, args, chunk, READ_OUT);
    }
}

FF_DEVICE void filter(ff_leaf leaf, int radius, const ff_splinc_args *args) {
    for (ff_index tile = (ff_index)blockIdx.x; tile < (ff_index)args->tiles;
         tile += (ff_index)gridDim.x)
        filter_tile(leaf, radius, args, tile);
}

#endif
