/* Setting a strided array to zero. */
#include <string.h>

#include "backend.h"
#include "threads.h"

static void clear_elements(void *state, int64_t begin, int64_t end) {
    const ff_clear_job *job = state;
    while (begin < end) {
        const int64_t row = begin / job->size[2], column = begin % job->size[2];
        const int64_t count = ff_min(end - begin, job->size[2] - column);
        const int64_t offset = row / job->size[1] * job->stride[0] +
                               row % job->size[1] * job->stride[1] + column * job->stride[2];
        char *first = (char *)job->data + offset * job->element_bytes;
        if (job->stride[2] == 1) {
            memset(first, 0, count * job->element_bytes);
        } else if (job->element_bytes == sizeof(float)) {
            for (int64_t i = 0; i < count; i++) ((float *)first)[i * job->stride[2]] = 0;
        } else {
            for (int64_t i = 0; i < count; i++) ((double *)first)[i * job->stride[2]] = 0;
        }
        begin += count;
    }
}

ff_status ff_cpu_clear(ff_context *ctx, const ff_clear_job *job) {
    const int64_t count = job->size[0] * job->size[1] * job->size[2];
    ff_parallel_for(ff_threads_for(ctx, (double)count), count, clear_elements, (void *)job);
    return FF_OK;
}
