/* warp's point jobs, one point at a time: the scalar reference for simd_tmpl.c. */
#if FF_REAL_BITS == 64
#include "kernels/warp/points.h"
#include "plan.h"

#define LEAF(OPERATION)                                                                    \
    static void run_##OPERATION(const ff_point_job *job, const int64_t at[3], int64_t end, \
                                ff_chain_report *report) {                                 \
        for (ff_point_run run = {{at[0], at[1], at[2]}, 1}; run.at[2] < end; run.at[2]++)  \
            ff_compute_run(FF_POINTS_##OPERATION, job, run, report);                       \
    }
FF_POINT_OPERATIONS(LEAF)

#define SLOT(OPERATION) run_##OPERATION,
const ff_warp_table FF_VARIANT(ff_warp, scalar) = {{FF_POINT_OPERATIONS(SLOT)}};
#endif
