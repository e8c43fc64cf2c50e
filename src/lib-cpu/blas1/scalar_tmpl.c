/* Vector arithmetic an element at a time: the plain twin of vectors_tmpl.c, and its ends. */
#include "plan.h"

static ff_dots run(const ff_axpby_job *job, int64_t item, int64_t begin, int64_t end) {
    return ff_axpby_elements(job, item, begin, end, 1);
}

const ff_blas1_table FF_VARIANT(ff_blas1, scalar) = {run, 1};
