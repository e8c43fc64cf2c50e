#include "clear.h"

#include "loops.h"

ff_status ff_clear(const ff_call *call, const ff_array *array) {
    if (array->count == 0) return FF_OK;
    /* On the stack, since other outputs may be written already and this must not fail. */
    ff_loop storage[FF_MAX_RANK];
    ff_loops loops = {.at = storage};
    for (int back = 1; back <= array->rank; back++) {
        const int64_t stride = ff_abs(ff_stride(array, back));
        ff_loops_add(&loops, &(ff_loop){ff_size(array, back), {stride}, stride});
    }
    ff_loops_join_all(&loops);

    ff_clear_job job = {.element_bytes = array->bits / 8};
    for (int a = 2; a >= 0; a--) {
        const ff_loop loop = ff_loops_take(&loops, loops.count - 1);
        job.size[a] = loop.size;
        job.stride[a] = loop.stride[0];
    }
    char *first = array->data - ((uintptr_t)array->data - array->begin);
    for (int64_t i = 0, total = ff_loops_total(&loops); i < total; i++) {
        int64_t offset[FF_LOOP_ARRAYS];
        ff_loops_offsets(&loops, i, offset);
        job.data = first + offset[0] * job.element_bytes;
        FF_TRY(call->backend->clear(call->ctx, &job));
    }
    return FF_OK;
}
