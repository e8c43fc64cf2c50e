/* filter: a box along lines. The windows of a segment's results share their middle, so each is that
 * sum, a suffix of the samples before it, and a prefix of those after it. Nothing is subtracted. A
 * middle that does not fit in the tile comes from a pyramid of sums. */
#ifndef FF_CUDA_FILTER_BOX_H
#define FF_CUDA_FILTER_BOX_H

#include "lines.h"

/* Each level of the pyramid is divided by this, so that it does not overflow. */
enum { LEVEL_SCALE = 32 };

FF_DEVICE ff_real weighted_sum(const ff_real *samples, int begin, int end, ff_real weight) {
    ff_real sum = 0;
    FF_UNROLL_BY(8)
    for (int i = begin; i < end; i++) sum += weight * samples[i];
    return sum;
}

/* Writes one level of the pyramid. The pass has a result for each sample in a whole group. */
FF_DEVICE void sum_group(const ff_filter_line_args *args, const line_part *part) {
    const ff_filter_pyramid *pyramid = &args->pyramid;
    load_taps(args, part, 0, 1);
    wait_for_samples();
    if (!has_results(part)) return;
    const int64_t group = part->begin / LINE_RESULTS + part->segment;
    *(ff_real *)(pyramid->data + part->line * pyramid->line_stride + group * pyramid->stride) =
        weighted_sum(own_samples(part), 0, LINE_RESULTS, (ff_real)1 / LEVEL_SCALE);
}

/* The weighted sum of the samples in the groups from `begin` up to `end`. */
FF_DEVICE ff_real sum_of_groups(const ff_filter_pyramid *pyramid, int64_t line, int64_t begin,
                                int64_t end, ff_real weight) {
    const char *level = pyramid->data + line * pyramid->line_stride;
    ff_real sum = 0;
    FF_NO_UNROLL
    for (int64_t groups = pyramid->groups; begin < end; groups /= LINE_RESULTS) {
        /* The next level takes those from `low` up to `high`. */
        const bool is_top = end - begin < 2 * LINE_RESULTS;
        const int64_t low = is_top ? end : ff_ceil_div(begin, LINE_RESULTS) * LINE_RESULTS;
        const int64_t high = is_top ? end : end / LINE_RESULTS * LINE_RESULTS;
        const int before = (int)(low - begin), count = before + (int)(end - high);
        weight *= LEVEL_SCALE;
        FF_UNROLL_BY(4)
        for (int i = 0; i < count; i++)
            sum +=
                weight * load_sample(FF_REAL, level + ((i < before ? begin : high - before) + i) *
                                                          pyramid->stride);
        begin = low / LINE_RESULTS;
        end = high / LINE_RESULTS;
        level += groups * pyramid->stride;
    }
    return sum;
}

/* Adds `middle` and the samples from i on to result i, out of the LINE_RESULTS - 1 given. */
FF_DEVICE void add_suffixes(ff_real *sum, const ff_real *samples, ff_real weight, ff_real middle) {
    FF_UNROLL
    for (int i = LINE_RESULTS - 1; i >= 0; i--) {
        sum[i] += middle;
        if (i > 0) middle += weight * samples[i - 1];
    }
}

/* The same for the samples before i. */
FF_DEVICE void add_prefixes(ff_real *sum, const ff_real *samples, ff_real weight, ff_real middle) {
    FF_UNROLL
    for (int i = 0; i < LINE_RESULTS; i++) {
        sum[i] += middle;
        if (i + 1 < LINE_RESULTS) middle += weight * samples[i];
    }
}

/* A run that is too long for the tile loads its head, up to a group's start, and then its tail. */
FF_DEVICE void add_run(const ff_filter_line_args *args, const line_part *part, int64_t tap,
                       int64_t count, ff_real weight, ff_real sum[LINE_RESULTS]) {
    const ff_real *samples = own_samples(part);
    const bool fits = count <= args->chunk;
    int64_t low = 0, high = 0;
    int head = (int)count, tail = (int)count;
    if (!fits) {
        low = ff_ceil_div(tap + LINE_RESULTS - 1, LINE_RESULTS);
        high = (tap + count) / LINE_RESULTS;
        head = (int)(low * LINE_RESULTS - tap);
        tail = (int)(tap + count - high * LINE_RESULTS);
    }
    FF_NO_UNROLL
    for (int end = 0; end < (fits ? 1 : 2); end++) {
        load_taps(args, part, end == 0 ? tap : high * LINE_RESULTS, end == 0 ? head : tail);
        wait_for_samples();
        if (!has_results(part)) continue;
        if (count < LINE_RESULTS) { /* no middle: this is part of a folded box */
            FF_NO_UNROLL
            for (int t = 0; t < head; t++) add_tap(LINE_RESULTS, sum, weight, samples + t);
            continue;
        }
        ff_real middle =
            weighted_sum(samples, end == 0 ? LINE_RESULTS - 1 : 0, end == 0 ? head : tail, weight);
        if (end == 1) {
            const int64_t own = part->begin / LINE_RESULTS + part->segment;
            middle += sum_of_groups(&args->pyramid, part->line, own + low, own + high, weight);
        }
        if (end == 0) add_suffixes(sum, samples, weight, middle);
        if (end == 1 || fits) add_prefixes(sum, samples + tail, weight, fits ? 0 : middle);
    }
}

FF_DEVICE void add_runs(const ff_filter_line_args *args, const line_part *part,
                        ff_real sum[LINE_RESULTS]) {
    int64_t tap = 0;
    FF_NO_UNROLL
    for (int r = 0; tap < args->dim.count; tap += args->run_count[r++]) {
        const ff_real weight = WEIGHTS(args->weights)[r];
        if (weight != 0) add_run(args, part, tap, args->run_count[r], weight, sum);
    }
}

#endif
