/* Distance transforms, one line at a time: the scalar reference for simd_tmpl.c. */
#include "kernels/distance/envelope.h"
#include "plan.h"

static void transform_line(const ff_distance_job *job, int64_t number, void *scratch) {
    const ff_distance_job own = *job; /* a local copy, which the stores cannot alias */
    ff_transform_line(&own, number, scratch, 1);
}

const ff_distance_table FF_VARIANT(ff_distance, scalar) = {transform_line, false};
