/* filter: loads a thread's share of an extended line into shared memory. */
#ifndef FF_CUDA_FILTER_LINE_LOADER_H
#define FF_CUDA_FILTER_LINE_LOADER_H

#include "samples.h"

enum { LOAD_BATCH = 8 }; /* the loads that a thread has in flight, if they go through registers */

/* `count` samples, which are `stride` apart in the array and `step` apart in shared memory. */
typedef struct {
    const char *from;
    int64_t stride;
    ff_real *to;
    int step, count;
} sample_run;

FF_DEVICE void copy_batch(sample_run *run, int size) {
    FF_UNROLL
    for (int k = 0; k < size; k++, run->to += run->step, run->from += run->stride) {
        FF_HIDE_GLOBAL(run->from);
        ff_copy_async(run->to, (const ff_real *)run->from);
    }
}

FF_DEVICE void copy_samples(sample_run run) {
    FF_NO_UNROLL
    for (; run.count >= LOAD_BATCH; run.count -= LOAD_BATCH) copy_batch(&run, LOAD_BATCH);
    FF_UNROLL
    for (int size = LOAD_BATCH / 2; size > 0; size /= 2)
        if (run.count & size) copy_batch(&run, size);
}

FF_DEVICE void convert_samples(ff_type type, sample_run run, int sign) {
    FF_NO_UNROLL
    for (; run.count > 0; run.count -= LOAD_BATCH) {
        ff_real batch[LOAD_BATCH];
        FF_UNROLL
        for (int k = 0; k < LOAD_BATCH; k++, run.from += run.stride) {
            FF_HIDE_GLOBAL(run.from);
            batch[k] = k < run.count ? load_raw(type, run.from) : 0;
        }
        FF_UNROLL
        for (int k = 0; k < LOAD_BATCH; k++, run.to += run.step)
            if (k < run.count) *run.to = (ff_real)sign * decode_raw(type, batch[k]);
    }
}

FF_DEVICE void load_samples(ff_type type, sample_run run, int sign) {
    if (sign == 1 && is_real(type)) {
        copy_samples(run);
    } else if (sign == 0) {
        FF_NO_UNROLL
        for (int k = 0; k < run.count; k++) run.to[k * run.step] = 0;
    } else {
        WITH_TYPE(type, convert_samples, run, sign);
    }
}

/* Of the `span` samples from `position`, loads the first and then one in every `segments`. They are
 * there after ff_wait_for_copies. */
FF_DEVICE void load_line(const ff_filter_line_args *args, const char *line, int64_t position,
                         int span, ff_real *to) {
    const int step = args->segments.value;
    FF_NO_UNROLL
    for (const ff_filter_piece *piece = args->pieces; span > 0; piece++) {
        if (piece->end <= position) continue;
        const int count =
            ff_small_quotient((int)ff_min(piece->end - position, span) + step - 1, args->segments);
        const sample_run run = {line + (piece->offset + position * piece->stride),
                                step * piece->stride, to, step, count};
        load_samples(args->arrays.in_type, run, piece->sign);
        const int done = count * step;
        position += done, to += done, span -= done;
    }
}

#endif
