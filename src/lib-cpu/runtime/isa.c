#include "isa.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <fastfields/core/device.h>

#define NAME(unused, isa) #isa,
#define SPACED_NAME(unused, isa) " " #isa
static const char *const names[] = {FF_EACH_ISA(NAME, ~)};
enum { COUNT = sizeof names / sizeof *names };

static atomic_int chosen = -1;

static bool can_run(int slot) {
#ifdef __x86_64__
    __builtin_cpu_init();
    /* Every processor with these two has F16C as well. */
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (strcmp(names[slot], "avx2") == 0) return avx2;
    if (strcmp(names[slot], "avx512") == 0)
        return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
#endif
    return slot >= 0;
}

static ff_status choose_by_name(const char *name, const char *origin) {
    for (int slot = 0; slot < COUNT; slot++) {
        if (strcmp(name, names[slot]) != 0) continue;
        if (!can_run(slot))
            return FF_FAIL(FF_ERROR_NO_DEVICE, "%s is %s, which this processor cannot run", origin,
                           name);
        atomic_store(&chosen, slot);
        return FF_OK;
    }
    return FF_FAIL(FF_ERROR_NO_DEVICE, "%s is \"%.40s\", expected one of:%s", origin, name,
                   FF_EACH_ISA(SPACED_NAME, ~));
}

ff_status ff_set_isa(const char *name) {
    if (name) return choose_by_name(name, "the instruction set");
    const char *forced = getenv("FF_ISA");
    if (forced && *forced) return choose_by_name(forced, "FF_ISA");
    int slot = COUNT - 1;
    while (slot > 0 && !can_run(slot)) slot--;
    atomic_store(&chosen, slot);
    return FF_OK;
}

int ff_isa_slot(void) {
    return atomic_load_explicit(&chosen, memory_order_relaxed);
}

ff_status ff_isa_ready(void) {
    return ff_isa_slot() >= 0 ? FF_OK : ff_set_isa(NULL);
}

const char *ff_get_isa(void) {
    return ff_isa_ready() == FF_OK ? names[ff_isa_slot()] : NULL;
}
