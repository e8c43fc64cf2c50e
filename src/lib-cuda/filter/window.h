/* filter: a thread's consecutive results, from a window of samples that slides through registers.
 */
#ifndef FF_CUDA_FILTER_WINDOW_H
#define FF_CUDA_FILTER_WINDOW_H

#include "samples.h"

enum { LINE_RESULTS = FF_LINE_RESULTS(sizeof(ff_real)) };

typedef struct __attribute__((aligned(16))) {
    ff_real at[FF_TAP_GROUP];
} sample_group;

FF_DEVICE void read_samples(ff_real *to, const ff_real *from, int count, bool is_aligned) {
    FF_UNROLL
    for (int i = 0; i < count; i += is_aligned ? FF_TAP_GROUP : 1) {
        if (is_aligned) {
            const sample_group group = *(const sample_group *)(from + i);
            FF_UNROLL
            for (int k = 0; k < FF_TAP_GROUP; k++) to[i + k] = group.at[k];
        } else {
            to[i] = from[i];
        }
    }
}

FF_DEVICE void add_tap(int results, ff_real *sum, ff_real weight, const ff_real *samples) {
    if (weight == 0) return;
    FF_UNROLL
    for (int i = 0; i < results; i++) sum[i] += weight * samples[i];
}

/* sum[i] is the sum over t < count of weights[t] * samples[i + t]. Both are read to the end of the
 * last group of taps, where the weights must be 0. A whole number of groups of results takes
 * aligned samples. */
FF_DEVICE void correlate_window(int results, ff_real *sum, const ff_real *samples,
                                const ff_real *weights, int count) {
    const bool is_aligned = results % FF_TAP_GROUP == 0;
    ff_real window[LINE_RESULTS + FF_WINDOW_TAPS];
    read_samples(window, samples, results, is_aligned);
    FF_UNROLL
    for (int i = 0; i < results; i++) sum[i] = -(ff_real)0; /* so that a copy keeps a -0 */
    add_tap(results, sum, weights[0], window);
    FF_UNROLL
    for (int t = 1; t < FF_WINDOW_TAPS; t += FF_TAP_GROUP) {
        if (t >= count) break;
        read_samples(window + results + t - 1, samples + results + t - 1, FF_TAP_GROUP, is_aligned);
        FF_UNROLL
        for (int k = t; k < t + FF_TAP_GROUP; k++) add_tap(results, sum, weights[k], window + k);
    }
}

#endif
