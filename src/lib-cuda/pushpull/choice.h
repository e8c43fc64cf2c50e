/* pushpull: the launch that runs a job. */
#ifndef FF_CUDA_PUSHPULL_CHOICE_H
#define FF_CUDA_PUSHPULL_CHOICE_H

#include "plan.h"

typedef struct {
    ff_kernel kernel;
    ff_grid grid; /* with as many rows as one launch may take */
    ff_pushpull_args args;
} ff_pushpull_launch;

ff_pushpull_launch ff_pushpull_choose(const ff_pushpull_job *job);

/* Finds one launch for the two jobs of a backward pass, if they visit the points in the same order
 * and there is a kernel for them. */
bool ff_pushpull_choose_fused(const ff_pushpull_job *scatter, const ff_pushpull_job *gather,
                              ff_pushpull_launch *launch);

#endif
