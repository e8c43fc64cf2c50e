/* filter: one axis in a pass, with any number of taps. A block loads parts of some lines, for as
 * many taps at a time as fit, and each thread sums one segment. */
#ifndef FF_CUDA_FILTER_LINES_H
#define FF_CUDA_FILTER_LINES_H

#include "line_loader.h"
#include "window.h"

typedef struct {
    int64_t in, out;
} line_offsets;

FF_DEVICE line_offsets locate_line(const ff_filter_lines *lines, int64_t line) {
    line_offsets offsets = {0, 0};
    FF_NO_UNROLL
    for (int d = 0; d < lines->rank; d++) {
        const ff_filter_loop *loop = &lines->loop[d];
        const int64_t rest = d + 1 < lines->rank ? line / loop->size : 0;
        offsets.in += (line - rest * loop->size) * loop->in_stride;
        offsets.out += (line - rest * loop->size) * loop->out_stride;
        line = rest;
    }
    return offsets;
}

/* A thread's line, and the tile's part of it: `length` results from `begin`, or none if the thread
 * has no line. */
typedef struct {
    int64_t line, begin;
    line_offsets offsets;
    ff_real *shared;
    int segment, length;
} line_part;

FF_DEVICE line_part own_part(const ff_filter_line_args *args, unsigned tile,
                             ff_small_divisor lanes) {
    const int thread = (int)threadIdx.x, most = args->segments.value * LINE_RESULTS;
    const int rank = ff_small_quotient(thread, lanes);
    const int group = ff_small_quotient(rank, args->segments);
    const int line = thread + (group - rank) * lanes.value;
    const unsigned lines = args->parts == 1 ? tile : tile / args->parts;
    line_part part;
    part.line = (int64_t)lines * args->width + line;
    part.begin = (int64_t)(tile - lines * args->parts) * most;
    part.offsets = locate_line(&args->lines, part.line);
    part.shared = (ff_real *)ff_shared_memory() + line * args->pitch;
    part.segment = rank - group * args->segments.value;
    part.length = line < args->width && part.line < args->lines.total
                      ? (int)ff_min(most, args->dim.size - part.begin)
                      : 0;
    return part;
}

FF_DEVICE bool has_results(const line_part *part) {
    return part->segment * LINE_RESULTS < part->length;
}

/* The samples of the thread's own segment. */
FF_DEVICE ff_real *own_samples(const line_part *part) {
    return part->shared + part->segment * LINE_RESULTS;
}

/* Starts to replace the tile's samples with those of `count` taps from `tap`. */
FF_DEVICE void load_taps(const ff_filter_line_args *args, const line_part *part, int64_t tap,
                         int count) {
    __syncthreads();
    if (part->length == 0) return;
    load_line(args, args->arrays.in + part->offsets.in,
              part->begin + args->dim.first + tap + part->segment,
              part->length + count - 1 - part->segment, part->shared + part->segment);
}

FF_DEVICE void wait_for_samples(void) {
    ff_wait_for_copies();
    __syncthreads();
}

/* The results go through shared memory, so that consecutive threads store neighbours. */
FF_DEVICE void share_results(const line_part *part, const ff_real sum[LINE_RESULTS]) {
    __syncthreads();
    if (has_results(part)) {
        FF_UNROLL
        for (int i = 0; i < LINE_RESULTS; i++) own_samples(part)[i] = sum[i];
    }
    __syncthreads();
}

FF_DEVICE void store_part(const ff_filter_line_args *args, const line_part *part) {
    if (part->segment >= part->length) return;
    const int step = args->segments.value;
    ff_real sum[LINE_RESULTS];
    FF_UNROLL
    for (int i = 0; i < LINE_RESULTS; i++) sum[i] = part->shared[part->segment + i * step];
    const int64_t stride = args->dim.out_stride;
    char *to = args->arrays.out + part->offsets.out + (part->begin + part->segment) * stride;
    const int count = ff_small_quotient(part->length - part->segment + step - 1, args->segments);
    WITH_TYPE(args->arrays.out_type, store_results, LINE_RESULTS, sum, to, step * stride, count);
}

/* A chunk's weights follow the lines in shared memory, with zeros to complete a group. */
FF_DEVICE const ff_real *load_weights(const ff_filter_line_args *args, int64_t tap, int count) {
    ff_real *weights = (ff_real *)ff_shared_memory() + args->width * args->pitch;
    const ff_real *stored = (const ff_real *)args->stored_weights;
    const int t = (int)threadIdx.x;
    if (t < count + FF_TAP_GROUP)
        weights[t] = t >= count ? 0 : stored ? stored[tap + t] : WEIGHTS(args->weights)[tap + t];
    return weights;
}

/* Each window of taps is summed apart, so that small weights are not lost in a long sum. */
FF_DEVICE void add_taps(const ff_filter_line_args *args, const line_part *part,
                        ff_real sum[LINE_RESULTS]) {
    FF_NO_UNROLL
    for (int64_t tap = 0; tap < args->dim.count; tap += args->chunk) {
        const int count = (int)ff_min(args->chunk, args->dim.count - tap);
        load_taps(args, part, tap, count);
        const ff_real *weights = load_weights(args, tap, count);
        wait_for_samples();
        FF_NO_UNROLL
        for (int t = 0; t < count && has_results(part); t += FF_WINDOW_TAPS) {
            ff_real window[LINE_RESULTS];
            correlate_window(LINE_RESULTS, true, window, own_samples(part) + t, weights + t,
                             count - t);
            FF_UNROLL
            for (int i = 0; i < LINE_RESULTS; i++) sum[i] += window[i];
        }
    }
}

#endif
