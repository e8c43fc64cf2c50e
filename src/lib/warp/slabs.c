#include "slabs.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    CPU_BYTES_PER_POINT = 128,
    GPU_BYTES_PER_POINT = 32, /* only the points stay in cache, so that there are few launches */
    LONG_ROW = 1024,
    ALIGNMENT_BYTES = 4096 /* what a slab's arena may lose to alignment */
};

ff_slabs ff_slabs_make(ff_arena *arena, const ff_call *call, DLDevice device, int64_t max_elements,
                       int point_bytes) {
    const int cached = call->backend->parallel_for ? CPU_BYTES_PER_POINT : GPU_BYTES_PER_POINT;
    const int64_t capacity = ff_max(ff_min(call->backend->cached_bytes / cached, max_elements), 1);
    const int64_t threads = call->backend->parallel_for ? ff_context_get_threads(call->ctx) : 1;
    const ff_field buffers = {.device = device,
                              .ndim = 1,
                              .shape = {ff_min(threads, ff_ceil_div(max_elements, capacity)),
                                        (capacity * point_bytes + ALIGNMENT_BYTES) / 8, 1}};
    return (ff_slabs){capacity, ff_view_like(arena, buffers, 64)};
}

/* Rows are kept whole if possible. A slab has several rows along both other axes, so that it maps
 * to a compact part of the image. The sizes are then evened out. */
static void choose_shape(int64_t shape[FF_MAX_DIM], const ff_field *out, int64_t capacity) {
    int order[FF_MAX_DIM];
    ff_field_order(out, order);
    const int64_t *size = out->shape + 1;
    const int row = order[out->ndim - 1];
    int64_t rows = ff_max(capacity / ff_min(size[row], LONG_ROW), 1);
    if (out->ndim == 3) {
        const int64_t planes = (int64_t)fmax(sqrt((double)rows / 2), 1);
        shape[order[1]] = ff_min(size[order[1]], rows / ff_min(size[order[0]], planes));
        rows /= shape[order[1]];
        capacity /= shape[order[1]];
    }
    shape[order[0]] = ff_min(size[order[0]], rows);
    shape[row] = ff_min(size[row], capacity / shape[order[0]]);
    for (int d = 0; d < out->ndim; d++)
        shape[d] = ff_ceil_div(size[d], ff_ceil_div(size[d], shape[d]));
}

typedef struct {
    const ff_slabs *slabs;
    const ff_call *call;
    const ff_field *out;
    ff_slab_task *task;
    const void *state;
    int64_t shape[FF_MAX_DIM], count;
    atomic_llong next;
    ff_chain_report *report;
    pthread_mutex_t lock;
} team;

/* Runs slabs until none is left. */
static ff_status work(team *t, const ff_call *call, int64_t thread, ff_chain_report *report) {
    int order[FF_MAX_DIM];
    ff_field_order(t->out, order);
    for (int64_t number; (number = atomic_fetch_add(&t->next, 1)) < t->count;) {
        ff_slab slab = {call, *t->out, .arena = {ff_field_item(&t->slabs->buffers, thread).data, 0},
                        .report = report};
        for (int i = t->out->ndim - 1; i >= 0; i--) {
            const int d = order[i];
            const int64_t along = ff_ceil_div(t->out->shape[1 + d], t->shape[d]);
            slab.first[d] = number % along * t->shape[d];
            slab.out = ff_view_range(slab.out, 1 + d, slab.first[d], t->shape[d]);
            number /= along;
        }
        FF_TRY(t->task(t->state, &slab));
    }
    return FF_OK;
}

/* Only on the CPU, where a task cannot fail. */
static void work_on_one_thread(void *state, int64_t thread, int64_t end) {
    (void)end;
    team *t = state;
    ff_call call = {.backend = t->call->backend, .defaults = {.threads = 1}};
    call.ctx = &call.defaults;
    ff_chain_report part = {0};
    (void)work(t, &call, thread, &part);
    (void)pthread_mutex_lock(&t->lock);
    if (t->report) ff_merge_chain_reports(t->report, &part);
    (void)pthread_mutex_unlock(&t->lock);
}

/* With few slabs and many volumes, the threads share the jobs of each slab instead. */
ff_status ff_slabs_run(const ff_slabs *slabs, const ff_call *call, const ff_field *out,
                       ff_slab_task *task, const void *state, ff_chain_report *report) {
    ff_chain_report total = {0};
    team t = {slabs,
              call,
              out,
              task,
              state,
              .count = 1,
              .report = report ? &total : NULL,
              .lock = PTHREAD_MUTEX_INITIALIZER};
    if (ff_view_elements(out) > 0) {
        choose_shape(t.shape, out, slabs->capacity);
        for (int d = 0; d < out->ndim; d++) t.count *= ff_ceil_div(out->shape[1 + d], t.shape[d]);
        const int64_t available =
            ff_min(slabs->buffers.shape[0], ff_context_get_threads(call->ctx));
        const int threads = (int)ff_min(available, t.count);
        if (threads == 1 || (threads < available && out->shape[0] >= available)) {
            FF_TRY(work(&t, call, 0, t.report));
        } else {
            call->backend->parallel_for(threads, threads, work_on_one_thread, &t);
        }
    }
    if (report) *report = (ff_chain_report){sqrt(total.residual), total.unconverged};
    return FF_OK;
}
