/* Vector arithmetic an element at a time: the plain twin of vectors_tmpl.c, and its ends. */
#include "leaf.h"

static ff_dots run(const ff_vectors_job *job, int64_t item, int64_t begin, int64_t end) {
    return ff_vectors_run(job, item, begin, end, 1);
}

const ff_vectors_table FF_VARIANT(ff_vectors, scalar) = {run, 1};
