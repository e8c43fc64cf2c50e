#include "fft_plans.h"

#include <string.h>

enum { MOST_PLANS = 32 };

ff_status ff_plan_find(ff_context *ctx, ff_plan **plan, ff_plan_key key) {
    ff_plan **link = &ctx->plans;
    for (int kept = 1; *link && memcmp(&(*link)->key, &key, sizeof key) != 0; kept++) {
        if (kept == MOST_PLANS) ff_plans_release(ctx, link);
        if (*link) link = &(*link)->next;
    }
    void *memory = *link;
    if (memory) {
        *link = (*link)->next;
    } else {
        FF_TRY(ff_host_allocate(ctx, &memory, sizeof(ff_plan)));
        *(ff_plan *)memory = (ff_plan){.key = key};
    }
    *plan = memory;
    (*plan)->next = ctx->plans;
    ctx->plans = *plan;
    return FF_OK;
}

void ff_plans_release(ff_context *ctx, ff_plan **list) {
    while (*list) {
        ff_plan *first = *list;
        *list = first->next;
        if (first->destroy) first->destroy(first);
        ff_host_release(ctx, first);
    }
}
