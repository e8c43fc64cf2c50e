#include "backend.h"

#include "isa.h"
#include "threads.h"

static ff_status enter(int device, int *previous) {
    *previous = device;
    return ff_isa_ready();
}

const ff_backend *ff_cpu_backend(void) {
    static const ff_backend backend = {
        .enter = enter,
        .parallel_for = ff_parallel_for,
        .reserve_scratch = ff_host_reserve_scratch,
        .cached_bytes = 4 << 20,
        .clear = ff_cpu_clear,
    };
    return &backend;
}
