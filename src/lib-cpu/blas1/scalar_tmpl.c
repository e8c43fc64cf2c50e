/* Level-1 BLAS: the scalar reference. It also runs the elements after the last whole vector. */
#include "plan.h"

static ff_dots axpby(const ff_axpby_job *job, int64_t item, int64_t begin, int64_t end) {
    return ff_axpby_elements(job, item, begin, end, 1);
}

static void copy(const ff_copy_job *job, int64_t item, const int64_t at[3], int64_t count) {
    const ff_operand *out = job->writes_strided ? &job->strided : &job->planar,
                     *in = job->writes_strided ? &job->planar : &job->strided;
    for (int64_t i = 0; i < count; i++)
        ff_copy_voxel(out, in, item, (const ff_index[]){at[0], at[1], at[2] + i});
}

const ff_blas1_table FF_VARIANT(ff_blas1, scalar) = {axpby, 1, copy};
