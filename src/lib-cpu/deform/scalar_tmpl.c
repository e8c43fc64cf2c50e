/* Displacement field operations, one voxel at a time: the scalar reference for simd_tmpl.c. */
#include "kernels/deform/voxel.h"
#include "point.h"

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
    const ff_corners corners =
        ff_find_corners(ndim, p->job, p->u.origin, p->job->u.stride, p->at, whole);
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

FF_INLINE void compose_backward(int ndim, const voxel *p) {
    const ff_deform_job *job = p->job;
    const ff_real scale = (ff_real)job->scale;
    ff_real v[3] = {0, 0, 0}, g[3] = {0, 0, 0}, d_v[3], fraction[3];
    for (int c = 3 - ndim; c < 3; c++) {
        v[c] = scale * *component_of(p, &job->v, c);
        g[c] = scale * *component_of(p, &job->d_out, c);
    }
    if (job->d_u.data) ff_scatter_point(ndim, job, p->item, p->at, v, g);
    if (!job->out.data) return;
    ff_cell cell;
    load_cell(ndim, p, v, &cell, fraction);
    ff_voxel_d_v(ndim, &cell, fraction, scale, g, d_v);
    for (int c = 3 - ndim; c < 3; c++) *component_of(p, &job->out, c) = d_v[c];
}

FF_INLINE void jacobian_backward(int ndim, const voxel *p) {
    ff_real d_u[3];
    ff_voxel_determinant_backward(ndim, p->job, &p->u, p->item, p->at, d_u);
    for (int c = 3 - ndim; c < 3; c++) *component_of(p, &p->job->out, c) = d_u[c];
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
    ff_report_voxel(report, job, state.best_error, iterations);
    report->folded += ff_voxel_determinant(ndim, job, &p->u, p->at) <= 0;
}

/* The tile's first voxel. */
static voxel first_voxel(const ff_deform_job *job, const ff_deform_tile *tile) {
    return (voxel){job,
                   ff_components_of(job, (ff_index)tile->item),
                   (ff_index)tile->item,
                   {(ff_index)tile->at[0], (ff_index)tile->at[1], (ff_index)tile->at[2]}};
}

/* Returns false after the last. */
FF_INLINE bool next_voxel(voxel *p, const ff_deform_tile *tile) {
    for (int d = 2; d >= 0; d--) {
        if (++p->at[d] < tile->at[d] + tile->size[d]) return true;
        p->at[d] = (ff_index)tile->at[d];
    }
    return false;
}

FF_INLINE void run_voxels(int operation, int ndim, const ff_deform_job *job,
                          const ff_deform_tile *tile, ff_invert_report *report) {
    voxel p = first_voxel(job, tile);
    do {
        if (operation == FF_DEFORM_COMPOSE) compose(ndim, &p);
        if (operation == FF_DEFORM_JACOBIAN)
            *ff_operand_at(&job->out, p.item, p.at) = ff_voxel_determinant(ndim, job, &p.u, p.at);
        if (operation == FF_DEFORM_INVERT) invert(ndim, &p, report);
        if (operation == FF_DEFORM_COMPOSE_BACKWARD) compose_backward(ndim, &p);
        if (operation == FF_DEFORM_JACOBIAN_BACKWARD) jacobian_backward(ndim, &p);
    } while (next_voxel(&p, tile));
}

static void measure(const ff_deform_job *job, const ff_deform_tile *tile,
                    ff_deform_summary *summary) {
    voxel p = first_voxel(job, tile);
    do {
        for (int c = 0; c < job->ndim; c++) {
            const double v = ff_operand_at(&job->v, p.item, p.at)[c * job->v.channel_stride];
            if (isfinite(v)) summary->largest[c] = fmax(summary->largest[c], fabs(v));
        }
    } while (next_voxel(&p, tile));
}

static void flush(const ff_deform_job *job, const ff_deform_tile *tile,
                  ff_deform_summary *summary) {
    (void)summary;
    const int mode = ff_deform_adds_gradients(job) ? FF_MODE_ADD : FF_MODE_SET;
    voxel p = first_voxel(job, tile);
    do {
        char *own = ff_deform_sums_at(job, p.item, p.at[0], p.at[1], p.at[2]);
        for (int c = 0; c < job->ndim; c++) {
            ff_put(mode, ff_operand_at(&job->d_u, p.item, p.at) + c * job->d_u.channel_stride,
                   (ff_real)ff_load_float(own, job->sum_bits, c));
            ff_store_float(own, job->sum_bits, c, 0, false);
        }
    } while (next_voxel(&p, tile));
}

#define LEAF(OPERATION, ndim)                                                                     \
    static void run_##OPERATION##_##ndim##d(const ff_deform_job *job, const ff_deform_tile *tile, \
                                            ff_deform_summary *summary) {                         \
        run_voxels(FF_DEFORM_##OPERATION, ndim, job, tile, &summary->report);                     \
    }
FF_DEFORM_LEAVES(LEAF)

#define SLOT(OPERATION, ndim) run_##OPERATION##_##ndim##d,
static ff_deform_leaf *const leaves[] = {FF_DEFORM_LEAVES(SLOT)};
const ff_deform_table FF_VARIANT(ff_deform, scalar) = {leaves, measure, flush};
