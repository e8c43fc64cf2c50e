/* Regularisers without vectors or rings: the plain twin of reg_tmpl.c. */
#include "kernels/reg/voxel.h"
#include "plan.h"

static double run_voxel(const ff_reg_voxel *v, ff_real *solver) {
    const int operation = v->job->operation;
    if (operation == FF_REG_DENSITY || operation == FF_REG_ENERGY) return ff_voxel_density(v);
    if (operation == FF_REG_MATVEC) ff_voxel_matvec(v);
    if (operation == FF_REG_DIAG) ff_voxel_diag(v);
    if (ff_reg_solves(v->job)) ff_voxel_solve(v, solver, 1);
    return 0;
}

static double run_tile(const ff_reg_job *job, const ff_reg_tile_plan *plan, const ff_reg_tile *tile,
                       void *scratch) {
    ff_reg_terms *terms = scratch;
    const int64_t distinct = ff_reg_distinct_channels(job);
    for (int64_t c = 0; c < distinct; c++) terms[c] = ff_reg_channel_terms(job, c);

    ff_reg_voxel v = {job, job->ndim, FF_BOUND_ANY, terms, distinct > 1, (ff_index)tile->item, {0}};
    const ff_index length = (ff_index)(tile->end[2] - tile->begin[2]);
    const int period = job->operation == FF_REG_RELAX ? job->reach + 1 : 1;
    const bool wraps = ff_reg_tile_wraps(job, plan);
    double energy = 0;
    for (v.at[0] = (ff_index)tile->begin[0]; v.at[0] < tile->end[0]; v.at[0]++) {
        for (v.at[1] = (ff_index)tile->begin[1]; v.at[1] < tile->end[1]; v.at[1]++) {
            for (int c = 0; c < ff_colour_count(length, period, wraps); c++) {
                const ff_colour colour = ff_colour_of(length, period, wraps, c);
                for (ff_index i = 0; i < colour.count; i++) {
                    v.at[2] = (ff_index)tile->begin[2] + colour.first + i * period;
                    energy += run_voxel(&v, (ff_real *)(terms + distinct));
                }
            }
        }
    }
    return energy;
}

#define SLOT(kind, ndim, bound) run_tile,
static ff_reg_leaf *const leaves[] = {FF_REG_LEAVES(SLOT)};
const ff_reg_table FF_VARIANT(ff_reg, scalar) = {leaves};
