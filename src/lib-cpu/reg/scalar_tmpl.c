/* Regularisers: the scalar leaves, which take one voxel at a time. They are the reference for the
 * SIMD leaves, and run the jobs that couple too many channels for those. */
#include "colouring.h"
#include "kernels/reg/voxel_operations.h"
#include "plan.h"

struct ff_reg_leaf {
    /* Built for each bound. */
    void (*find_neighbours)(const ff_reg_voxel *v, ff_neighbours *near);
    /* Built for each kind and ndim. */
    ff_voxel_stencil *product, *diagonal;
    double (*density)(const ff_reg_voxel *v);
};

/* Returns the voxel's contribution to an energy. */
static double run_voxel(const ff_reg_leaf *leaf, const ff_reg_voxel *v, ff_real *scratch) {
    const int operation = v->job->operation;
    if (operation == FF_REG_DENSITY || operation == FF_REG_ENERGY) return leaf->density(v);
    if (operation == FF_REG_MATVEC) ff_voxel_matvec(v, leaf->product);
    if (operation == FF_REG_DIAG) ff_voxel_diag(v, leaf->diagonal);
    if (ff_reg_solves(v->job)) ff_voxel_solve(v, leaf->product, leaf->diagonal, scratch, 1);
    return 0;
}

static double run_tile(const ff_reg_leaf *leaf, const ff_reg_job *job, const ff_reg_tile_plan *plan,
                       const ff_reg_tile *tile, void *scratch) {
    ff_reg_terms *terms = scratch;
    const int64_t distinct = ff_reg_distinct_channels(job);
    for (int64_t c = 0; c < distinct; c++) terms[c] = ff_reg_channel_terms(job, c);

    ff_neighbours near;
    ff_reg_voxel v = {job->kind, job->ndim, job, terms, distinct > 1, (ff_index)tile->item,
                      {0},       &near};
    const ff_index length = (ff_index)(tile->end[2] - tile->begin[2]);
    const int period = job->operation == FF_REG_RELAX ? job->radius + 1 : 1;
    const bool wraps = ff_reg_tile_wraps(job, plan);
    double energy = 0;
    for (v.at[0] = (ff_index)tile->begin[0]; v.at[0] < tile->end[0]; v.at[0]++) {
        for (v.at[1] = (ff_index)tile->begin[1]; v.at[1] < tile->end[1]; v.at[1]++) {
            for (int c = 0; c < ff_colour_count(length, period, wraps); c++) {
                const ff_colour colour = ff_colour_of(length, period, wraps, c);
                for (ff_index i = 0; i < colour.count; i++) {
                    v.at[2] = (ff_index)tile->begin[2] + colour.first + i * period;
                    leaf->find_neighbours(&v, &near);
                    energy += run_voxel(leaf, &v, (ff_real *)(terms + distinct));
                }
            }
        }
    }
    return energy;
}

#define NEIGHBOURS_STAGE(unused, bound)                                               \
    static void find_neighbours_##bound(const ff_reg_voxel *v, ff_neighbours *near) { \
        ff_find_neighbours(FF_BOUND_##bound, v->ndim, v->job, v->at, near);           \
    }
FF_EACH_BOUND(NEIGHBOURS_STAGE, ~)

/* A copy of the voxel in which the compiler knows the kind and ndim. */
FF_INLINE ff_reg_voxel specialise(int kind, int ndim, ff_reg_voxel v) {
    v.kind = kind;
    v.ndim = ndim;
    return v;
}

/* Writes the voxel's density, or for FF_REG_ENERGY returns its contribution to the energy. */
FF_INLINE double voxel_density(const ff_reg_voxel *v) {
    double sum = 0;
    for (ff_index c = 0; c < ff_voxel_channels(v); c++) sum += ff_voxel_put_channel_density(v, c);
    ff_voxel_put_total_density(v, (ff_real)sum);
    return sum;
}

#define STENCIL_STAGES(unused, kind, ndim)                                                    \
    static ff_real product_##kind##_##ndim##d(const ff_reg_voxel *voxel, ff_index channel) {  \
        const ff_reg_voxel v = specialise(FF_REG_KIND_##kind, ndim, *voxel);                  \
        return ff_voxel_product(&v, channel);                                                 \
    }                                                                                         \
    static ff_real diagonal_##kind##_##ndim##d(const ff_reg_voxel *voxel, ff_index channel) { \
        const ff_reg_voxel v = specialise(FF_REG_KIND_##kind, ndim, *voxel);                  \
        return ff_voxel_diagonal(&v, channel);                                                \
    }                                                                                         \
    static double density_##kind##_##ndim##d(const ff_reg_voxel *voxel) {                     \
        const ff_reg_voxel v = specialise(FF_REG_KIND_##kind, ndim, *voxel);                  \
        return voxel_density(&v);                                                             \
    }
FF_EACH_REG_KIND(FF_EACH_NDIM, STENCIL_STAGES, ~)

#define LEAF(kind, ndim, bound)                                                           \
    static const ff_reg_leaf leaf_##kind##_##ndim##d_##bound = {                          \
        find_neighbours_##bound, product_##kind##_##ndim##d, diagonal_##kind##_##ndim##d, \
        density_##kind##_##ndim##d};
FF_REG_LEAVES(LEAF)

#define SLOT(kind, ndim, bound) &leaf_##kind##_##ndim##d_##bound,
static const ff_reg_leaf *const leaves[] = {FF_REG_LEAVES(SLOT)};
const ff_reg_table FF_VARIANT(ff_reg, scalar) = {run_tile, leaves};
