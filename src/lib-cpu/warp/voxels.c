/* warp's voxel jobs on the CPU. Each thread takes ranges of voxels, and cuts them into rows. */
#include <stdatomic.h>

#include "kernels/warp/voxel.h"
#include "lib-cpu/runtime/threads.h"
#include "plan.h"

enum { LAST = FF_VOXEL_LOOPS - 1 };

static int64_t row_length(const ff_voxel_job *job, int64_t first, int64_t end) {
    return ff_min(job->size[LAST] - first % job->size[LAST], end - first);
}

FF_INLINE void compute_row(ff_voxel_operation operation, const ff_voxel_job *job, ff_voxel at,
                           int64_t count) {
    for (int64_t i = 0; i < count; i++, at = ff_voxel_moved(job, at, LAST, 1))
        ff_compute_voxel(operation, job, at);
}

static void compute_range(void *state, int64_t begin, int64_t end) {
    const ff_voxel_job job = *(const ff_voxel_job *)state;
    for (int64_t count = 0; begin < end; begin += count) {
        const ff_voxel at = ff_voxel_numbered(&job, begin);
        count = row_length(&job, begin, end);
        switch (job.operation) {
#define CASE(OPERATION) \
    case FF_VOXELS_##OPERATION: compute_row(FF_VOXELS_##OPERATION, &job, at, count); break;
            FF_VOXEL_OPERATIONS(CASE)
#undef CASE
        }
    }
}

ff_status ff_cpu_run_voxels(ff_context *ctx, const ff_voxel_job *job) {
    const int64_t count = ff_voxel_count(job);
    const double each = 16 * (double)(job->operation == FF_VOXELS_BRIDGE ? job->length : 1);
    ff_parallel_for(ff_threads_for(ctx, each * (double)count), count, compute_range, (void *)job);
    return FF_OK;
}

typedef uint64_t words __attribute__((vector_size(16)));

enum { SCAN_VECTORS = 4 };

/* The exponent bits of each element of a word. */
static uint64_t exponent_mask(ff_type type) {
    if (type == FF_FLOAT64) return 0x7ff0000000000000;
    if (type == FF_FLOAT32) return 0x7f8000007f800000;
    return type == FF_FLOAT16 ? 0x7c007c007c007c00 : 0x7f807f807f807f80;
}

/* Adding 1 to an exponent of all ones carries into the sign bit. */
static bool row_has_nonfinite(const ff_voxel_array *array, int64_t offset, int64_t count) {
    const uint64_t exponent = exponent_mask(array->type), one = exponent & ~(exponent << 1);
    const int bytes = ff_type_bytes(array->type);
    const int64_t stride = array->stride[LAST], at_once = SCAN_VECTORS * (int)sizeof(words) / bytes;
    words sums = {0};
    int64_t i = 0;
    for (; stride == 1 && i + at_once <= count; i += at_once) {
        FF_UNROLL
        for (int k = 0; k < SCAN_VECTORS; k++) {
            words bits;
            memcpy(&bits, (const char *)array->data + (offset + i) * bytes + k * sizeof bits,
                   sizeof bits);
            sums |= (bits & exponent) + one;
        }
    }
    bool found = (sums[0] | sums[1]) & (exponent + one);
    for (; i < count; i++) found |= !isfinite(ff_voxel_load(array, offset + i * stride));
    return found;
}

typedef struct {
    const ff_voxel_job *job;
    atomic_bool found;
} search;

static void search_range(void *state, int64_t begin, int64_t end) {
    search *s = state;
    for (int64_t count = 0; begin < end && !s->found; begin += count) {
        count = row_length(s->job, begin, end);
        if (row_has_nonfinite(&s->job->in, ff_voxel_numbered(s->job, begin).in, count))
            s->found = true;
    }
}

ff_status ff_cpu_find_nonfinite(ff_context *ctx, const ff_voxel_job *job, bool *found) {
    search s = {job, false};
    const int64_t count = ff_voxel_count(job);
    ff_parallel_for(ff_threads_for(ctx, (double)count), count, search_range, &s);
    *found = s.found;
    return FF_OK;
}
