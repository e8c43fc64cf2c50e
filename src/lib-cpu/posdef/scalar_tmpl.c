/* posdef: the scalar leaf, which takes one voxel at a time. It is the reference for the SIMD one.
 */
#include "kernels/posdef/voxel.h"
#include "plan.h"

static void compute_run(const ff_posdef_job *job, const ff_posdef_run *run, void *scratch) {
    for (ff_index i = 0; i < run->length; i++) {
        const ff_index at[3] = {(ff_index)run->at[0], (ff_index)run->at[1],
                                (ff_index)run->at[2] + i};
        ff_sym_voxel((ff_index)job->channels, job, at, scratch, 1);
    }
}

const ff_posdef_table FF_VARIANT(ff_posdef, scalar) = {compute_run};
