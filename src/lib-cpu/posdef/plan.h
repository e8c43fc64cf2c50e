/* posdef: a job is cut into runs of voxels, and a leaf is given one run at a time. */
#ifndef FF_CPU_POSDEF_PLAN_H
#define FF_CPU_POSDEF_PLAN_H

#include "kernels/dispatch/posdef_dispatch.h"

/* `length` voxels along axis 2, from `at`. The scratch is an ff_sym_scratch for `width` voxels. */
typedef struct {
    int64_t at[3], length, width;
} ff_posdef_run;

typedef struct {
    void (*leaf)(const ff_posdef_job *job, const ff_posdef_run *run, void *scratch);
} ff_posdef_table;

#endif
