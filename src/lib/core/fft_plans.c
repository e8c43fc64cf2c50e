#include "fft_plans.h"

#include <string.h>

enum { MAX_PLANS = 32 };

ff_status ff_fft_plan_find(ff_context *ctx, ff_fft_plan **plan, ff_fft_key key) {
    ff_fft_plan **link = &ctx->fft_plans;
    for (int kept = 1; *link && memcmp(&(*link)->key, &key, sizeof key) != 0; kept++) {
        if (kept == MAX_PLANS) ff_fft_plans_release(ctx, link);
        if (*link) link = &(*link)->next;
    }
    void *memory = *link;
    if (memory) {
        *link = (*link)->next;
    } else {
        FF_TRY(ff_host_allocate(ctx, &memory, sizeof(ff_fft_plan)));
        *(ff_fft_plan *)memory = (ff_fft_plan){.key = key};
    }
    *plan = memory;
    (*plan)->next = ctx->fft_plans;
    ctx->fft_plans = *plan;
    return FF_OK;
}

void ff_fft_plans_release(ff_context *ctx, ff_fft_plan **list) {
    while (*list) {
        ff_fft_plan *first = *list;
        *list = first->next;
        if (first->destroy) first->destroy(first);
        ff_host_release(ctx, first);
    }
}
