#include "backend.h"

#include "ff_config.h"
#include "isa.h"
#include "threads.h"

static ff_status enter(int device, int *previous) {
    *previous = device;
    return ff_isa_ready();
}

const ff_backend *ff_cpu_backend(void) {
    static const ff_backend backend = {
        .sums_batch = true,
        .enter = enter,
        .parallel_for = ff_parallel_for,
        .reserve_scratch = ff_host_reserve_scratch,
        .cached_bytes = 4 << 20,
        .carry_bytes = ff_cpu_carry_bytes,
        .reserve_posdef = ff_cpu_reserve_posdef,
        .reserve_pushpull = ff_cpu_reserve_pushpull,
        .reserve_reg = ff_cpu_reserve_reg,
        .reserve_resize = ff_cpu_reserve_resize,
        .reserve_resize_labels = ff_cpu_reserve_resize_labels,
        .add_sparse = ff_cpu_add_sparse,
        .clear = ff_cpu_clear,
        .posdef = ff_cpu_posdef,
        .pushpull = ff_cpu_pushpull,
        .reg = ff_cpu_reg,
        .resize = ff_cpu_resize,
        .resize_labels = ff_cpu_resize_labels,
        .splinc = ff_cpu_splinc,
#if FF_FFTW
        .transform = ff_cpu_transform,
        .divide = ff_cpu_divide,
#endif
        .reserve_distance = ff_cpu_reserve_distance,
        .distance = ff_cpu_distance,
        .mesh = ff_cpu_mesh,
        .curve = ff_cpu_curve,
        .deform = ff_cpu_deform,
        .vectors = ff_cpu_vectors
    };
    return &backend;
}
