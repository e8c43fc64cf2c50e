/* filter: a thread's consecutive results, from a window of samples that slides through registers.
 */
#ifndef FF_CUDA_FILTER_WINDOW_H
#define FF_CUDA_FILTER_WINDOW_H

#include "samples.h"

enum { LINE_RESULTS = FF_LINE_RESULTS(sizeof(ff_real)) };

typedef struct __attribute__((aligned(16))) {
    ff_real at[FF_TAP_GROUP];
} sample_group;

FF_DEVICE void read_shared(ff_real *to, const ff_real *from, int count, bool is_aligned) {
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
    FF_UNROLL
    for (int i = 0; i < results; i++) sum[i] += weight * samples[i];
}

/* sum[i] is the sum over t < count of weights[t] * samples[i + t]. Both are read to the end of the
 * last group of taps, where the weights must be 0. If the results are whole groups, the samples and
 * the weights after the first must be aligned. */
FF_DEVICE void correlate_window(int results, bool has_zeros, ff_real *sum, const ff_real *samples,
                                const ff_real *weights, int count) {
    const bool is_aligned = results % FF_TAP_GROUP == 0;
    ff_real window[LINE_RESULTS + FF_WINDOW_TAPS], weight[FF_TAP_GROUP];
    read_shared(window, samples, results, is_aligned);
    FF_UNROLL
    for (int i = 0; i < results; i++)
        sum[i] = has_zeros && weights[0] == 0 ? 0 : weights[0] * window[i];
    FF_UNROLL
    for (int t = 1; t < FF_WINDOW_TAPS; t += FF_TAP_GROUP) {
        if (t >= count) break;
        read_shared(window + results + t - 1, samples + results + t - 1, FF_TAP_GROUP, is_aligned);
        read_shared(weight, weights + t, FF_TAP_GROUP, is_aligned);
        FF_UNROLL
        for (int k = 0; k < FF_TAP_GROUP; k++)
            if (!has_zeros || weight[k] != 0) add_tap(results, sum, weight[k], window + t + k);
    }
}

#endif
