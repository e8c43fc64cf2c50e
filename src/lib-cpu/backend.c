#include "backend.h"

#include "isa.h"
#include "threads.h"

static ff_status enter(int device, int *previous) {
    *previous = device;
    return ff_isa_ready();
}

const ff_backend *ff_cpu_backend(void) {
    static const ff_backend backend = {.sums_batch = true,
                                       .enter = enter,
                                       .parallel_for = ff_parallel_for,
                                       .reserve_scratch = ff_host_reserve_scratch,
                                       .cached_bytes = 4 << 20,
                                       .reserve_pushpull = ff_cpu_reserve_pushpull,
                                       .reserve_resize = ff_cpu_reserve_resize,
                                       .clear = ff_cpu_clear,
                                       .pushpull = ff_cpu_pushpull,
                                       .resize = ff_cpu_resize,
                                       .splinc = ff_cpu_splinc};
    return &backend;
}
