/* A context's cache of FFT plans, as a list with the most recently used first. */
#ifndef FF_LIB_CORE_FFT_PLANS_H
#define FF_LIB_CORE_FFT_PLANS_H

#include "context.h"

typedef struct {
    int64_t device; /* -1 for the CPU */
    int64_t real_bits, length, count;
} ff_fft_key;

typedef struct ff_fft_plan {
    ff_fft_key key;
    void (*destroy)(const struct ff_fft_plan *plan); /* NULL until the back end has made it */
    union {
        void *pointer;
        int number;
    } handle;
    size_t work_bytes;
    struct ff_fft_plan *next;
} ff_fft_plan;

/* Finds or adds the entry for a key. Adding one may evict the least recently used. */
ff_status ff_fft_plan_find(ff_context *ctx, ff_fft_plan **plan, ff_fft_key key);

void ff_fft_plans_release(ff_context *ctx, ff_fft_plan **list);

#endif
