/* Displacement field operations, one voxel at a time: the scalar reference for simd_tmpl.c. */
#include "kernels/deform/voxel.h"
#include "plan.h"

#define LEAF(OPERATION, ndim)                                                                   \
    static void run_##OPERATION##_##ndim##d(const ff_deform_job *job, const ff_deform_run *run, \
                                            ff_invert_report *report) {                         \
        run_voxels(FF_DEFORM_##OPERATION, ndim, job, run, report);                              \
    }

FF_INLINE void run_voxels(int operation, int ndim, const ff_deform_job *job,
                          const ff_deform_run *run, ff_invert_report *report) {
    for (ff_index i = 0; i < run->length; i++) {
        const ff_index at[3] = {(ff_index)run->at[0], (ff_index)run->at[1],
                                (ff_index)run->at[2] + i};
        ff_deform_voxel(operation, ndim, job, (ff_index)run->item, at, report);
    }
}
FF_DEFORM_LEAVES(LEAF)

#define SLOT(OPERATION, ndim) run_##OPERATION##_##ndim##d,
static ff_deform_leaf *const leaves[] = {FF_DEFORM_LEAVES(SLOT)};
const ff_deform_table FF_VARIANT(ff_deform, scalar) = {leaves};
