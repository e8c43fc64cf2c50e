/* Level-1 BLAS on the CPU: how a job is cut up, and what a leaf is given. */
#ifndef FF_CPU_BLAS1_PLAN_H
#define FF_CPU_BLAS1_PLAN_H

#include "kernels/blas1/element.h"

/* An axpby runs in blocks of this many elements, so its sums do not depend on the thread count. */
enum { FF_AXPBY_BLOCK = 1 << 14 };

typedef struct {
    /* Elements [begin, end) of one item, which number a multiple of `lanes`. */
    ff_dots (*axpby)(const ff_axpby_job *job, int64_t item, int64_t begin, int64_t end);
    int lanes;

    /* `count` voxels along axis 2, starting from `at`. */
    void (*copy)(const ff_copy_job *job, int64_t item, const int64_t at[3], int64_t count);
} ff_blas1_table;

#endif
