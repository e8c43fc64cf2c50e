/* Displacement field operations, with one voxel in each SIMD lane. */
#include "cells.h"
#include "kernels/deform/invert.h"
#include "lib-cpu/simd/planar.h"

enum { PITCH = FF_DEFORM_RUN + FF_LANES, VECTORS = PITCH / FF_LANES };

/* A run in SoA layout, with one row for each channel. */
typedef struct {
    ff_vec of[3][VECTORS];
} rows;

static ff_run run_of(const ff_operand *operand, const ff_deform_run *run, int64_t skipped,
                     int64_t length) {
    const ff_index at[3] = {(ff_index)run->at[0], (ff_index)run->at[1], (ff_index)run->at[2]};
    return (ff_run){ff_operand_at(operand, (ff_index)run->item, at) + skipped,
                    length,
                    operand->stride[2],
                    operand->channels,
                    operand->channel_stride,
                    2 * run->length * operand->stride[2] * (ptrdiff_t)sizeof(ff_real)};
}

static void load(rows *to, const ff_operand *operand, const ff_deform_run *run, int64_t skipped) {
    const ff_run voxels = run_of(operand, run, skipped, run->length);
    ff_load_run(&voxels, (ff_planar){(ff_real *)to->of, PITCH});
}

static void store(const ff_operand *operand, const ff_deform_run *run, rows *from) {
    const ff_run voxels = run_of(operand, run, 0, run->length);
    const ff_planar planar = {(ff_real *)from->of, PITCH};
    ff_store_run(&voxels, planar, FF_MODE_SET, planar);
}

typedef void cell_loader(const ff_deform_job *job, const ff_deform_run *run, int i,
                         const ff_vec v[3], ff_cell *cell, ff_vec fraction[3]);

FF_INLINE void compose(int ndim, cell_loader *load_cells, const ff_deform_job *job,
                       const ff_deform_run *run) {
    const ff_real scale = (ff_real)job->scale;
    rows flow;
    load(&flow, &job->v, run, 0);
    for (int i = 0; i < run->length; i += FF_LANES) {
        ff_vec v[3], u[3] = {{0}, {0}, {0}}, fraction[3];
        ff_cell cell;
        FF_UNROLL
        for (int c = 3 - ndim; c < 3; c++)
            v[c] = scale * flow.of[job->axis[c].component][i / FF_LANES];
        if (job->u.data) {
            load_cells(job, run, i, v, &cell, fraction);
            ff_jacobian unused;
            ff_sample_cells(ndim, &cell, fraction, u, &unused);
        }
        FF_UNROLL
        for (int c = 3 - ndim; c < 3; c++)
            flow.of[job->axis[c].component][i / FF_LANES] = v[c] + scale * u[c];
    }
    store(&job->out, run, &flow);
}

/* Finite differences of u along axis d. Along axis 2 they are taken within the loaded run, and its
 * two end voxels are then recomputed. */
static void find_derivatives(rows *derivatives, int d, const ff_deform_job *job,
                             const ff_deform_run *run) {
    const ff_difference difference = ff_difference_at(&job->axis[d], (ff_index)run->at[d]);
    rows before;
    load(&before, &job->u, run, d < 2 ? difference.before * job->u.stride[d] : 0);
    if (d < 2) load(derivatives, &job->u, run, difference.after * job->u.stride[d]);
    for (int c = 0; c < job->ndim; c++) {
        ff_real *row = (ff_real *)before.of[c];
        if (d == 2) before.of[c][ff_vectors_in(run->length)] = ff_splat(0);
        for (int v = 0; d < 2 && v < ff_vectors_in(run->length); v++)
            derivatives->of[c][v] = difference.factor * (derivatives->of[c][v] - before.of[c][v]);
        for (int i = 0; d == 2 && i < run->length; i += FF_LANES)
            ff_store((ff_real *)derivatives->of[c] + i + 1,
                     0.5F * (ff_load(row + i + 2) - ff_load(row + i)));
        for (int end = 0; d == 2 && end < 2; end++) {
            const int64_t i = end * (run->length - 1);
            const ff_difference own = ff_difference_at(&job->axis[2], (ff_index)(run->at[2] + i));
            const ff_real *u =
                run_of(&job->u, run, i * job->u.stride[2] + c * job->u.channel_stride, 1).first;
            ((ff_real *)derivatives->of[c])[i] =
                own.factor * (u[own.after * job->u.stride[2]] - u[own.before * job->u.stride[2]]);
        }
    }
}

/* Writes the Jacobian determinants to the first row of `out`. */
static void find_determinants(rows *out, const ff_deform_job *job, const ff_deform_run *run) {
    rows derivatives[3];
    const int first = 3 - job->ndim;
    for (int d = first; d < 3; d++) find_derivatives(&derivatives[d], d, job, run);
    for (int v = 0; v < ff_vectors_in(run->length); v++) {
        ff_jacobian jacobian = ff_jacobian_identity();
        FF_UNROLL
        for (int c = 0; c < 3; c++) {
            FF_UNROLL
            for (int d = 0; d < 3; d++)
                if (c >= first && d >= first)
                    jacobian.at[c][d] += derivatives[d].of[job->axis[c].component][v];
        }
        out->of[0][v] = ff_jacobian_determinant(&jacobian);
    }
}

FF_INLINE void invert(int ndim, cell_loader *load_cells, const ff_deform_job *job,
                      const ff_deform_run *run, ff_invert_report *report) {
    rows flow;
    find_determinants(&flow, job, run);
    for (int i = 0; i < run->length; i += FF_LANES) {
        const ff_vec determinant = flow.of[0][i / FF_LANES];
        const int used = (int)ff_min(run->length - i, FF_LANES);
        ff_newton state = ff_newton_start();
        int iterations = 0;
        for (;; iterations++) {
            ff_vec u[3] = {{0}, {0}, {0}}, fraction[3];
            ff_cell cell;
            load_cells(job, run, i, state.v, &cell, fraction);
            ff_jacobian jacobian;
            if (!ff_sample_cells(ndim, &cell, fraction, u, &jacobian))
                ff_newton_count_miss(&state, ff_component_sum(ndim, u));
            const ff_vec is_active =
                ff_newton_advance(&state, u, &jacobian, ff_squared_tolerance(job));
            if (!(ff_bits(is_active > 0) & ((1U << used) - 1)) || iterations == job->max_iterations)
                break;
        }
        for (int lane = 0; lane < used; lane++)
            ff_report_voxel(report, job, state.best_error[lane], iterations, determinant[lane]);
        FF_UNROLL
        for (int c = 3 - ndim; c < 3; c++)
            flow.of[job->axis[c].component][i / FF_LANES] = state.best[c];
    }
    store(&job->out, run, &flow);
}

FF_INLINE void run_voxels(int operation, int ndim, cell_loader *load_cells,
                          const ff_deform_job *job, const ff_deform_run *run,
                          ff_invert_report *report) {
    if (operation == FF_DEFORM_COMPOSE) compose(ndim, load_cells, job, run);
    if (operation == FF_DEFORM_INVERT) invert(ndim, load_cells, job, run, report);
    if (operation != FF_DEFORM_JACOBIAN) return;
    rows determinants;
    find_determinants(&determinants, job, run);
    store(&job->out, run, &determinants);
}

#define CELL_LOADER(unused, ndim)                                                     \
    static __attribute__((noinline)) void load_cells_##ndim##d(                       \
        const ff_deform_job *job, const ff_deform_run *run, int i, const ff_vec v[3], \
        ff_cell *cell, ff_vec fraction[3]) {                                          \
        ff_load_cells(ndim, job, run, i, v, cell, fraction);                          \
    }
FF_EACH_NDIM(CELL_LOADER, ~)

#define LEAF(OPERATION, ndim)                                                                   \
    static void run_##OPERATION##_##ndim##d(const ff_deform_job *job, const ff_deform_run *run, \
                                            ff_invert_report *report) {                         \
        run_voxels(FF_DEFORM_##OPERATION, ndim, load_cells_##ndim##d, job, run, report);        \
    }
FF_DEFORM_LEAVES(LEAF)

#define SLOT(OPERATION, ndim) run_##OPERATION##_##ndim##d,
static ff_deform_leaf *const leaves[] = {FF_DEFORM_LEAVES(SLOT)};
const ff_deform_table FF_VARIANT(ff_deform, FF_TARGET) = {leaves};
