/* Displacement field operations, with one voxel in each SIMD lane. */
#include "determinants.h"
#include "kernels/deform/invert.h"
#include "scatter.h"

/* The stages that several leaves share, each compiled once for an ndim. */
typedef struct {
    int ndim;
    void (*locate)(const ff_lattice *lattice, int32_t plane, int i, const ff_vec v[3],
                   ff_cells *cells);
    void (*gather)(const ff_lattice *lattice, const ff_cells *cells, ff_cell *cell);
    void (*determinants)(const ff_padding *padding, ff_ring *u, int64_t i, ff_plane *out);
} stages;

#define FOR_EACH_PLANE(plane, tile)                                                         \
    for (int32_t plane = (int32_t)(tile)->at[0]; (plane) < (tile)->at[0] + (tile)->size[0]; \
         (plane)++)

/* The lanes of vector i that are voxels of the tile. */
FF_INLINE unsigned used_lanes(const ff_deform_tile *tile, int i) {
    return (1U << ff_min(ff_plane_voxels(tile) - i * FF_LANES, FF_LANES)) - 1;
}

/* Vector i of scale * v, by component. */
FF_INLINE void read_v(int ndim, const ff_deform_job *job, const ff_plane *flow, int i,
                      ff_vec v[3]) {
    FF_UNROLL
    for (int c = 3 - ndim; c < 3; c++)
        v[c] = (ff_real)job->scale * flow[job->axis[c].component].vec[i];
}

/* Each vector is located one ahead of its gather, whose loads would otherwise wait for that. */
FF_INLINE void locate_ahead(stages s, const ff_lattice *lattice, int32_t plane,
                            const ff_plane *flow, int i, ff_cells cells[2]) {
    ff_vec v[3];
    read_v(s.ndim, lattice->job, flow, i, v);
    s.locate(lattice, plane, i, v, &cells[i % 2]);
}

FF_INLINE void compose(stages s, const ff_deform_job *job, const ff_deform_tile *tile) {
    const int ndim = s.ndim, vectors = (int)ff_vectors_in(ff_plane_voxels(tile));
    const ff_real scale = (ff_real)job->scale;
    ff_lattice lattice;
    ff_make_lattice(&lattice, job, tile);
    FOR_EACH_PLANE(plane, tile) {
        ff_plane flow[3];
        ff_cells cells[2];
        ff_load_plane(flow, &job->v, tile, plane);
        if (lattice.u) locate_ahead(s, &lattice, plane, flow, 0, cells);
        for (int i = 0; i < vectors; i++) {
            ff_vec u[3] = {{0}, {0}, {0}};
            if (lattice.u) {
                ff_cell cell;
                ff_jacobian unused;
                if (i + 1 < vectors) locate_ahead(s, &lattice, plane, flow, i + 1, cells);
                s.gather(&lattice, &cells[i % 2], &cell);
                ff_sample_cells(ndim, &cell, cells[i % 2].fraction, u, &unused);
            }
            FF_UNROLL
            for (int c = 0; c < ndim; c++)
                flow[c].vec[i] = scale * flow[c].vec[i] + scale * u[3 - ndim + c];
        }
        ff_store_plane(&job->out, tile, plane, flow);
    }
}

/* Replaces vector i of `gradient`, which is g, by d_v. */
FF_INLINE void find_d_v(stages s, const ff_lattice *lattice, const ff_cells *cells,
                        const ff_vec g[3], ff_plane *gradient, int i) {
    const ff_deform_job *job = lattice->job;
    ff_cell cell;
    ff_vec of_u[3];
    s.gather(lattice, cells, &cell);
    const ff_vec sum = ff_cell_backward(s.ndim, &cell, cells->fraction, g, of_u);
    if (__builtin_expect(!ff_all(ff_is_finite(sum)), 0)) {
        const ff_cell *corners = &cell;
        FF_OPAQUE(corners);
        ff_cell_backward_masked(s.ndim, corners, cells->fraction, g, sum, of_u);
    }
    FF_UNROLL
    for (int c = 3 - s.ndim; c < 3; c++) {
        ff_vec *d_v = &gradient[job->axis[c].component].vec[i];
        *d_v = (ff_real)job->scale * (*d_v + of_u[c]);
    }
}

FF_INLINE void compose_backward(stages s, const ff_deform_job *job, const ff_deform_tile *tile) {
    const int ndim = s.ndim, vectors = (int)ff_vectors_in(ff_plane_voxels(tile));
    const ff_operand sums = ff_deform_sums(job);
    ff_lattice lattice;
    ff_make_lattice(&lattice, job, tile);
    FOR_EACH_PLANE(plane, tile) {
        ff_plane flow[3], gradient[3];
        ff_cells cells[2];
        ff_load_plane(flow, &job->v, tile, plane);
        ff_load_plane(gradient, &job->d_out, tile, plane);
        locate_ahead(s, &lattice, plane, flow, 0, cells);
        for (int i = 0; i < vectors; i++) {
            ff_vec g[3];
            ff_contributions contributions;
            unsigned fallback = 0;
            if (i + 1 < vectors) locate_ahead(s, &lattice, plane, flow, i + 1, cells);
            FF_UNROLL
            for (int c = 0; c < ndim; c++)
                g[3 - ndim + c] = (ff_real)job->scale * gradient[c].vec[i];
            if (job->d_u.data)
                fallback =
                    ff_find_contributions(ndim, job, &sums, &cells[i % 2], g, &contributions);
            if (job->out.data) find_d_v(s, &lattice, &cells[i % 2], g, gradient, i);
            if (!job->d_u.data) continue;
            const unsigned used = used_lanes(tile, i);
            ff_add_contributions(ndim, ff_deform_sums_at(&sums, tile->item, 0, 0, 0),
                                 &contributions, used & ~fallback);
            if (used & fallback) {
                ff_vec v[3];
                read_v(ndim, job, flow, i, v);
                ff_scatter_lanes(&lattice, tile->item, plane, i, used & fallback, v, g);
            }
        }
        if (job->out.data) ff_store_plane(&job->out, tile, plane, gradient);
    }
}

static void measure(const ff_deform_job *job, const ff_deform_tile *tile,
                    ff_deform_summary *summary) {
    ff_vec largest[3] = {{0}, {0}, {0}};
    FOR_EACH_PLANE(plane, tile) {
        ff_plane flow[3];
        ff_load_plane(flow, &job->v, tile, plane);
        for (int c = 0; c < job->ndim; c++) {
            ff_vec most = largest[c];
            for (int i = 0; i < ff_vectors_in(ff_plane_voxels(tile)); i++)
                most = ff_greater(ff_magnitude(flow[c].vec[i]) + 0 * flow[c].vec[i], most);
            largest[c] = most;
        }
    }
    for (int c = 0; c < job->ndim; c++)
        for (int lane = 0; lane < FF_LANES; lane++)
            if (largest[c][lane] > summary->largest[c]) summary->largest[c] = largest[c][lane];
}

/* The determinants, their backward pass, or for an inversion the count of folds. */
FF_INLINE void differentiate(int operation, stages s, const ff_deform_job *job,
                             const ff_deform_tile *tile, ff_invert_report *report) {
    ff_plane u_planes[3 * 3], d_out_planes[3], out[3];
    ff_ring u = {&job->u, u_planes, -1}, d_out = {&job->d_out, d_out_planes, -1};
    ff_padding padding;
    ff_pad_tile(&padding, job, tile);
    for (int64_t i = 0; i < tile->size[0]; i++) {
        if (operation == FF_DEFORM_JACOBIAN_BACKWARD) {
            ff_find_d_u(s.ndim, &padding, &u, &d_out, i, out);
        } else {
            s.determinants(&padding, &u, i, out);
        }
        if (operation != FF_DEFORM_INVERT)
            ff_copy_plane(true, &job->out, tile, tile->at[0] + i, (ff_real *)out, padding.pitch);
        for (int64_t r = 0; operation == FF_DEFORM_INVERT && r < tile->size[1]; r++)
            for (int64_t j = 0; j < tile->size[2]; j++)
                report->folded += out->at[r * padding.pitch + j] <= 0;
    }
}

/* Puts the components of a cell in the order of the axes. */
FF_RARE void sort_components(const ff_deform_job *job, ff_cell *cell) {
    const ff_cell by_channel = *cell;
    const int first = 3 - job->ndim;
    for (int c = first; c < 3; c++)
        memcpy(cell->corner[c], by_channel.corner[first + job->axis[c].component],
               sizeof cell->corner[c]);
}

FF_INLINE void invert_vector(stages s, const ff_lattice *lattice, int32_t plane, int i,
                             unsigned used, ff_plane *flow, ff_invert_report *report) {
    const ff_deform_job *job = lattice->job;
    const int ndim = s.ndim;
    const bool is_sorted = job->axis[2].component == ndim - 1 && job->axis[3 - ndim].component == 0;
    ff_newton state = ff_newton_start();
    int iterations = 0;
    for (;; iterations++) {
        ff_vec u[3] = {{0}, {0}, {0}};
        ff_cells cells;
        ff_cell cell;
        s.locate(lattice, plane, i, state.v, &cells);
        s.gather(lattice, &cells, &cell);
        if (!is_sorted) sort_components(job, &cell);
        ff_jacobian jacobian;
        if (!ff_sample_cells(ndim, &cell, cells.fraction, u, &jacobian))
            ff_newton_count_miss(&state, ff_component_sum(ndim, u));
        const ff_vec is_active = ff_newton_advance(&state, u, &jacobian, ff_squared_tolerance(job));
        if (!(ff_bits(is_active > 0) & used) || iterations == job->max_iterations) break;
    }
    for (int lane = 0; used >> lane; lane++)
        ff_report_voxel(report, job, state.best_error[lane], iterations);
    FF_UNROLL
    for (int c = 3 - ndim; c < 3; c++) flow[job->axis[c].component].vec[i] = state.best[c];
}

FF_INLINE void invert(stages s, const ff_deform_job *job, const ff_deform_tile *tile,
                      ff_invert_report *report) {
    ff_lattice lattice;
    ff_make_lattice(&lattice, job, tile);
    FOR_EACH_PLANE(plane, tile) {
        ff_plane flow[3];
        for (int i = 0; i < ff_vectors_in(ff_plane_voxels(tile)); i++)
            invert_vector(s, &lattice, plane, i, used_lanes(tile, i), flow, report);
        ff_store_plane(&job->out, tile, plane, flow);
    }
}

FF_INLINE void run_tile(int operation, stages s, const ff_deform_job *job,
                        const ff_deform_tile *tile, ff_invert_report *report) {
    if (operation == FF_DEFORM_COMPOSE) {
        compose(s, job, tile);
    } else if (operation == FF_DEFORM_COMPOSE_BACKWARD) {
        compose_backward(s, job, tile);
    } else {
        differentiate(operation, s, job, tile, report);
        if (operation == FF_DEFORM_INVERT) invert(s, job, tile, report);
    }
}

#define STAGE static __attribute__((noinline)) void
#define STAGES(unused, ndim)                                                                   \
    STAGE locate_##ndim##d(const ff_lattice *lattice, int32_t plane, int i, const ff_vec v[3], \
                           ff_cells *cells) {                                                  \
        ff_locate_cells(ndim, lattice, plane, i, v, cells);                                    \
    }                                                                                          \
    STAGE gather_##ndim##d(const ff_lattice *lattice, const ff_cells *cells, ff_cell *cell) {  \
        ff_gather_cells(ndim, lattice, cells, cell);                                           \
    }                                                                                          \
    STAGE determinants_##ndim##d(const ff_padding *padding, ff_ring *u, int64_t i,             \
                                 ff_plane *out) {                                              \
        ff_find_determinants(ndim, padding, u, i, out);                                        \
    }
FF_EACH_NDIM(STAGES, ~)

#define LEAF(OPERATION, ndim)                                                                     \
    static void run_##OPERATION##_##ndim##d(const ff_deform_job *job, const ff_deform_tile *tile, \
                                            ff_deform_summary *summary) {                         \
        const stages s = {ndim, locate_##ndim##d, gather_##ndim##d, determinants_##ndim##d};      \
        run_tile(FF_DEFORM_##OPERATION, s, job, tile, &summary->report);                          \
    }
FF_DEFORM_LEAVES(LEAF)

#define SLOT(OPERATION, ndim) run_##OPERATION##_##ndim##d,
static ff_deform_leaf *const leaves[] = {FF_DEFORM_LEAVES(SLOT)};
const ff_deform_table FF_VARIANT(ff_deform, FF_TARGET) = {leaves, measure, ff_flush_sums};
