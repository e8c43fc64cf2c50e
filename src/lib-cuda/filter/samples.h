/* filter: copies between an array of any type and a block's shared memory or registers. */
#ifndef FF_CUDA_FILTER_SAMPLES_H
#define FF_CUDA_FILTER_SAMPLES_H

#include "lib-cuda/runtime/async_copy.h"
#include "plan.h"

#if FF_REAL_BITS == 32
#define WEIGHTS(weights) (weights).f32
#define EACH_COMPACT(X) FF_EACH_COMPACT(X, ~)
#else
#define WEIGHTS(weights) (weights).f64
#define EACH_COMPACT(X)
#endif

enum { LOAD_BATCH = 8 }; /* the loads that a thread has in flight, if they go through registers */

FF_DEVICE bool is_real(ff_type type) {
    return FF_REAL_BITS == 64 || type == FF_REAL;
}

FF_DEVICE ff_real load_sample(ff_type type, const void *data, int64_t at) {
    return is_real(type) ? ((const ff_real *)data)[at] : (ff_real)ff_load_element(type, data, at);
}

/* Where a thread's samples go in shared memory. */
typedef struct {
    ff_real *at;
    int step;
} shared_run;

FF_DEVICE void copy_samples(shared_run to, const ff_real *from, int64_t stride, int count) {
    FF_NO_UNROLL
    for (; count > 0; count -= LOAD_BATCH) {
        FF_UNROLL
        for (int k = 0; k < LOAD_BATCH; k++, to.at += to.step, from += stride) {
            FF_HIDE_GLOBAL(from);
            if (k < count) ff_copy_async(to.at, from);
        }
    }
}

FF_DEVICE void convert_samples(ff_type type, shared_run to, const void *data, int64_t at,
                               int64_t stride, int count, int sign) {
    const char *from = (const char *)data + at * ff_type_bytes(type);
    FF_NO_UNROLL
    for (; count > 0; count -= LOAD_BATCH) {
        ff_real batch[LOAD_BATCH];
        FF_UNROLL
        for (int k = 0; k < LOAD_BATCH; k++) {
            FF_HIDE_GLOBAL(from);
            batch[k] = load_sample(type, from, 0);
            if (k + 1 < count) from += stride * ff_type_bytes(type);
        }
        FF_UNROLL
        for (int k = 0; k < LOAD_BATCH; k++, to.at += to.step)
            if (k < count) *to.at = (ff_real)sign * batch[k];
    }
}

FF_DEVICE void load_inside(const ff_filter_arrays *arrays, shared_run to, int64_t at,
                           int64_t stride, int count, int sign) {
    if (sign == 1 && is_real(arrays->in_type)) {
        copy_samples(to, (const ff_real *)arrays->in + at, stride, count);
    } else if (sign == 0) {
        for (int k = 0; k < count; k++) to.at[k * to.step] = 0;
    } else {
#define CONVERT(unused, type) \
    case type: convert_samples(type, to, arrays->in, at, stride, count, sign); break;
        switch (arrays->in_type) {
            EACH_COMPACT(CONVERT)
        default: convert_samples(FF_REAL, to, arrays->in, at, stride, count, sign);
        }
#undef CONVERT
    }
}

/* How many multiples of `step` are from 0 up to `end`, and below `span`. */
FF_DEVICE int steps_below(int64_t end, int span, ff_small_divisor step) {
    return ff_small_quotient((int)ff_min(ff_max(end, 0), span) + step.value - 1, step);
}

/* Loads every `step`th of the `span` samples from position `first`, times `sign`, on the extended
 * line that starts at offset `line`. They are there after ff_wait_for_copies. */
FF_DEVICE void load_line(const ff_filter_arrays *arrays, const ff_filter_dim *dim, int64_t line,
                         int sign, int64_t first, int span, ff_small_divisor step, shared_run to) {
    if (span <= 0) return;
    const int count = ff_small_quotient(span + step.value - 1, step);
    int begin = 0, end = count;
    if (first < 0 || first + span > dim->n) {
        begin = steps_below(-first, span, step);
        end = steps_below(dim->n - first, span, step);
        FF_NO_UNROLL
        for (int k = begin > 0 ? 0 : end; k < count; k = k + 1 == begin ? end : k + 1) {
            const ff_folded i = ff_fold(dim->bound, first + (int64_t)(k * step.value), dim->n);
            const int64_t at = line + i.index * dim->in_stride;
            ff_real *sample = to.at + k * to.step;
            if (sign * i.sign == 1 && is_real(arrays->in_type)) {
                ff_copy_async(sample, (const ff_real *)arrays->in + at);
            } else if (sign * i.sign == 0) {
                *sample = 0;
            } else {
                *sample = (ff_real)(sign * i.sign) * load_sample(arrays->in_type, arrays->in, at);
            }
        }
        first += (int64_t)(begin * step.value);
        to.at += begin * to.step;
    }
    load_inside(arrays, to, line + first * dim->in_stride, step.value * dim->in_stride, end - begin,
                sign);
}

FF_DEVICE void store_as(ff_type type, int most, const ff_real *results, void *data, int64_t at,
                        int64_t stride, int count) {
    char *to = (char *)data + at * ff_type_bytes(type);
    FF_UNROLL
    for (int k = 0; k < most; k++, to += stride * ff_type_bytes(type)) {
        FF_HIDE_GLOBAL(to);
        if (k < count && is_real(type)) *(ff_real *)to = results[k];
        if (k < count && !is_real(type)) ff_store_element(type, to, 0, (float)results[k]);
    }
}

/* Stores the first `count` results, or all `most` of them. */
FF_DEVICE void store_results(const ff_filter_arrays *arrays, int most, const ff_real *results,
                             int64_t at, int64_t stride, int count) {
    if (is_real(arrays->out_type)) store_as(FF_REAL, most, results, arrays->out, at, stride, count);
#define STORE(unused, type)              \
    else if (arrays->out_type == (type)) \
        store_as(type, most, results, arrays->out, at, stride, count);
    EACH_COMPACT(STORE)
#undef STORE
}

#endif
