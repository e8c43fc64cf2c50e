/* The FFT plans that a context keeps, most recently used first. */
#ifndef FF_LIB_CORE_FFT_PLANS_H
#define FF_LIB_CORE_FFT_PLANS_H

#include "context.h"

typedef struct {
    int64_t device; /* -1 for the CPU */
    int64_t real_bits, length, count;
} ff_plan_key;

typedef struct ff_plan {
    ff_plan_key key;
    void (*destroy)(const struct ff_plan *plan); /* NULL until the back end has made it */
    union {
        void *pointer;
        int number;
    } handle;
    size_t work_bytes;
    struct ff_plan *next;
} ff_plan;

/* The context's entry for the key, which may be new. It lasts until the next call at least. */
ff_status ff_plan_find(ff_context *ctx, ff_plan **plan, ff_plan_key key);

void ff_plans_release(ff_context *ctx, ff_plan **list);

#endif
