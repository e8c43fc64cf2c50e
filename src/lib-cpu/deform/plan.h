/* Displacement field operations on the CPU. Each row along axis 2 is cut into runs of at most
 * FF_DEFORM_RUN voxels, whose channels fit in buffers on the stack. A leaf computes one run. */
#ifndef FF_CPU_DEFORM_PLAN_H
#define FF_CPU_DEFORM_PLAN_H

#include "kernels/dispatch/deform_dispatch.h"

enum { FF_DEFORM_RUN = 256 };

/* `length` voxels along axis 2, starting at `at`. */
typedef struct {
    int64_t item, at[3], length;
} ff_deform_run;

typedef void ff_deform_leaf(const ff_deform_job *job, const ff_deform_run *run,
                            ff_invert_report *report);

typedef struct {
    ff_deform_leaf *const *leaves;
} ff_deform_table;

#endif
