/* Scatters one point, in the scalar reference and as the fallback of scatter.h. */
#ifndef FF_CPU_DEFORM_POINT_H
#define FF_CPU_DEFORM_POINT_H

#include "kernels/deform/corners.h"
#include "plan.h"

/* Adds g, by component, to the sums around at + v. */
FF_INLINE void ff_scatter_point(int ndim, const ff_deform_job *job, int64_t item,
                                const ff_index at[3], const ff_real v[3], const ff_real g[3]) {
    const ff_operand sums = ff_deform_sums(job);
    ff_real whole[3], fraction[3];
    ff_split_shift(v, whole, fraction);
    if (isnan(fraction[0] + fraction[1] + fraction[2])) return;
    const ff_corners corners =
        ff_find_corners(ndim, job, (ff_index)(item * sums.item_stride), sums.stride, at, whole);
    for (int k = 0; k < 1 << ndim; k++) {
        const ff_real weight = ff_corner_weight(ndim, fraction, k);
        for (int c = 3 - ndim; c < 3; c++)
            ff_store_float(job->sums, job->sum_bits,
                           ff_offset_of_corner(&corners, k) + job->axis[c].component,
                           ff_corner_contribution(&corners, c, k, weight, g[c]), true);
    }
}

#endif
