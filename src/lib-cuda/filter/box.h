/* filter: a box along lines. The windows of a segment's results share their middle, so each is that
 * sum, a suffix of the samples before it, and a prefix of those after it. Nothing is subtracted.
 * The middle comes from the sums of groups of LINE_RESULTS samples: in the tile if the box fits,
 * and otherwise in a pyramid. */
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

/* The group of the extended line that the thread's segment starts with. */
FF_DEVICE int64_t own_group(const line_part *part) {
    return part->begin / LINE_RESULTS + part->segment;
}

/* Writes one level of the pyramid. The pass has a result for each sample in a whole group. */
FF_DEVICE void sum_group(const ff_filter_line_args *args, const line_part *part) {
    const ff_filter_pyramid *pyramid = &args->pyramid;
    load_taps(args, part, 0, 1);
    wait_for_samples();
    if (!has_results(part)) return;
    *(ff_real *)(pyramid->data + part->line * pyramid->line_stride +
                 own_group(part) * pyramid->stride) =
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
            sum += weight * load_raw(FF_REAL, level + ((i < before ? begin : high - before) + i) *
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

/* The middle of a run whose samples are all in the tile. The threads of a line first share the sums
 * of its groups, which follow those samples. */
FF_DEVICE ff_real middle_in_tile(const ff_filter_line_args *args, const line_part *part, int count,
                                 ff_real weight) {
    ff_real *groups = part->shared + args->segments.value * LINE_RESULTS + count;
    const int whole = count / LINE_RESULTS;
    const int needed = part->length == 0 ? 0 : (part->length - 1) / LINE_RESULTS + whole;
    FF_NO_UNROLL
    for (int g = part->segment + 1; g < needed && whole > 1; g += args->segments.value)
        groups[g] = weighted_sum(part->shared + g * LINE_RESULTS, 0, LINE_RESULTS, weight);
    __syncthreads();
    if (!has_results(part)) return 0;
    return weight * own_samples(part)[LINE_RESULTS - 1] +
           weighted_sum(groups + part->segment, 1, whole, 1) +
           weighted_sum(own_samples(part), whole * LINE_RESULTS, count, weight);
}

FF_DEVICE void add_run_in_tile(const ff_filter_line_args *args, const line_part *part, int count,
                               ff_real weight, ff_real sum[LINE_RESULTS]) {
    const ff_real *samples = own_samples(part);
    if (count < LINE_RESULTS) { /* no middle: this is part of a folded box */
        FF_NO_UNROLL
        for (int t = 0; t < count && has_results(part); t++)
            add_tap(LINE_RESULTS, sum, weight, samples + t);
        return;
    }
    const ff_real middle = middle_in_tile(args, part, count, weight);
    if (!has_results(part)) return;
    add_suffixes(sum, samples, weight, middle);
    add_prefixes(sum, samples + count, weight, 0);
}

/* A longer run loads its head, up to the pyramid's group `low`, and then its tail, from `high`. */
FF_DEVICE void add_long_run(const ff_filter_line_args *args, const line_part *part, int64_t tap,
                            int64_t count, ff_real weight, ff_real sum[LINE_RESULTS]) {
    const ff_real *samples = own_samples(part);
    const int64_t low = ff_ceil_div(tap + LINE_RESULTS - 1, LINE_RESULTS);
    const int64_t high = (tap + count) / LINE_RESULTS, own = own_group(part);
    const int head = (int)(low * LINE_RESULTS - tap), tail = (int)((tap + count) % LINE_RESULTS);
    load_taps(args, part, tap, head);
    ff_real middle = 0;
    if (has_results(part))
        middle = sum_of_groups(&args->pyramid, part->line, own + low, own + high, weight);
    wait_for_samples();
    if (has_results(part))
        add_suffixes(sum, samples, weight,
                     middle + weighted_sum(samples, LINE_RESULTS - 1, head, weight));
    load_taps(args, part, high * LINE_RESULTS, tail);
    wait_for_samples();
    if (has_results(part))
        add_prefixes(sum, samples + tail, weight, weighted_sum(samples, 0, tail, weight));
}

FF_DEVICE void add_runs(bool has_pyramid, const ff_filter_line_args *args, const line_part *part,
                        ff_real sum[LINE_RESULTS]) {
    int64_t tap = 0;
    FF_NO_UNROLL
    for (int r = 0; tap < args->dim.count; tap += args->run_count[r++]) {
        const ff_real weight = WEIGHTS(args->weights)[r];
        const int64_t count = args->run_count[r];
        if (weight == 0) continue;
        if (has_pyramid && count > args->chunk) {
            add_long_run(args, part, tap, count, weight, sum);
        } else {
            load_taps(args, part, tap, (int)count);
            wait_for_samples();
            add_run_in_tile(args, part, (int)count, weight, sum);
        }
    }
}

#endif
