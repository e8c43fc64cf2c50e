/* Displacement field operations, one voxel at a time: the scalar reference for simd_tmpl.c. */
#include "kernels/deform/voxel.h"
#include "plan.h"

typedef struct {
    const ff_deform_job *job;
    ff_components u;
    ff_index item, at[3];
} voxel;

FF_INLINE ff_real *component_of(const voxel *p, const ff_operand *field, int c) {
    return ff_operand_at(field, p->item, p->at) + ff_component_offset(p->job, field, c);
}

/* The cell of u around p + v. */
FF_INLINE void load_cell(int ndim, const voxel *p, const ff_real v[3], ff_cell *cell,
                         ff_real fraction[3]) {
    ff_real whole[3];
    ff_split_shift(v, whole, fraction);
    const ff_corners corners = ff_find_corners(ndim, p->job, &p->u, p->at, whole);
    ff_load_corners(ndim, &p->u, &corners, cell->corner);
    ff_apply_signs(ndim, &corners, cell->corner);
}

FF_INLINE void compose(int ndim, const voxel *p) {
    const ff_deform_job *job = p->job;
    const ff_real scale = (ff_real)job->scale;
    ff_real v[3] = {0, 0, 0}, u[3] = {0, 0, 0}, fraction[3];
    for (int c = 3 - ndim; c < 3; c++) v[c] = scale * *component_of(p, &job->v, c);
    if (job->u.data) {
        ff_cell cell;
        load_cell(ndim, p, v, &cell, fraction);
        (void)ff_sample_cell(ndim, &cell, fraction, u);
    }
    for (int c = 3 - ndim; c < 3; c++) *component_of(p, &job->out, c) = v[c] + scale * u[c];
}

FF_INLINE void invert(int ndim, const voxel *p, ff_invert_report *report) {
    const ff_deform_job *job = p->job;
    ff_newton state = ff_newton_start();
    int iterations = 0;
    for (;; iterations++) {
        ff_cell cell;
        ff_real fraction[3];
        load_cell(ndim, p, state.v, &cell, fraction);
        if (!ff_invert_in_cell(ndim, job, &state, &cell, fraction) ||
            iterations == job->max_iterations)
            break;
    }
    for (int c = 3 - ndim; c < 3; c++) *component_of(p, &job->out, c) = state.best[c];
    ff_report_voxel(report, job, state.best_error, iterations,
                    ff_voxel_determinant(ndim, job, &p->u, p->at));
}

FF_INLINE void run_voxels(int operation, int ndim, const ff_deform_job *job,
                          const ff_deform_run *run, ff_invert_report *report) {
    voxel p = {job,
               ff_components_of(job, (ff_index)run->item),
               (ff_index)run->item,
               {(ff_index)run->at[0], (ff_index)run->at[1], (ff_index)run->at[2]}};
    for (int i = 0; i < run->length; i++, p.at[2]++) {
        if (operation == FF_DEFORM_COMPOSE) compose(ndim, &p);
        if (operation == FF_DEFORM_JACOBIAN)
            *ff_operand_at(&job->out, p.item, p.at) = ff_voxel_determinant(ndim, job, &p.u, p.at);
        if (operation == FF_DEFORM_INVERT) invert(ndim, &p, report);
    }
}

#define LEAF(OPERATION, ndim)                                                                   \
    static void run_##OPERATION##_##ndim##d(const ff_deform_job *job, const ff_deform_run *run, \
                                            ff_invert_report *report) {                         \
        run_voxels(FF_DEFORM_##OPERATION, ndim, job, run, report);                              \
    }
FF_DEFORM_LEAVES(LEAF)

#define SLOT(OPERATION, ndim) run_##OPERATION##_##ndim##d,
static ff_deform_leaf *const leaves[] = {FF_DEFORM_LEAVES(SLOT)};
const ff_deform_table FF_VARIANT(ff_deform, scalar) = {leaves};
