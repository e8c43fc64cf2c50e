/* Level-1 BLAS: the SIMD leaves. */
#include "lib-cpu/simd/planar.h"
#include "lib-cpu/simd/widen.h"
#include "plan.h"

static ff_dots axpby(const ff_axpby_job *job, int64_t item, int64_t begin, int64_t end) {
    const ff_real a = (ff_real)job->a[item], b = (ff_real)job->b[item];
    ff_wide sum[FF_MAX_DOTS][FF_HALVES] = {0};
    ff_vec min = ff_splat(INFINITY), max = -min;
    for (int64_t i = item * job->stride + begin, last = i + end - begin; i < last; i += FF_LANES) {
        const ff_vec v = ff_axpby_value(job, a, b, i);
        if (job->out) ff_store((ff_real *)job->out + i, v);
        min = ff_lesser(v, min);
        max = ff_greater(v, max);
        FF_UNROLL
        for (int k = 0; k < FF_MAX_DOTS; k++) {
            if (k >= job->dots) break;
            const ff_vec with =
                job->with[k] ? ff_load((const ff_real *)job->with[k] + i) : ff_splat(1);
            FF_UNROLL
            for (int half = 0; half < FF_HALVES; half++)
                sum[k][half] += ff_widen(v, half) * ff_widen(with, half);
        }
    }
    ff_dots dots = {{0, 0}, INFINITY, -INFINITY};
    for (int lane = 0; job->dots && lane < FF_LANES; lane++) {
        const int half = lane / FF_WIDE_LANES, at = lane % FF_WIDE_LANES;
        const ff_dots partial = {{sum[0][half][at], sum[1][half][at]}, min[lane], max[lane]};
        ff_dots_merge(&dots, &partial, job->dots);
    }
    return dots;
}

/* The planar rows are not aligned or padded, which only ff_load_run and the other modes need. */
static void copy(const ff_copy_job *job, int64_t item, const int64_t at[3], int64_t count) {
    enum { PREFETCH_BYTES = 2048 };
    const ff_run run = {ff_operand_at(&job->strided, item, at),
                        count,
                        job->strided.stride[2],
                        job->strided.channels,
                        job->strided.channel_stride,
                        PREFETCH_BYTES};
    const ff_planar rows = {ff_operand_at(&job->planar, item, at), job->planar.channel_stride};
    if (job->writes_strided) {
        ff_store_run(&run, rows, FF_MODE_SET, rows);
    } else {
        ff_copy_run(false, run, rows);
    }
}

const ff_blas1_table FF_VARIANT(ff_blas1, FF_TARGET) = {axpby, FF_LANES, copy};
