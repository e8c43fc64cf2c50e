/* Displacement field operations, with one voxel in each SIMD lane. */
#include "determinants.h"
#include "gather.h"
#include "kernels/deform/invert.h"
#include "scatter.h"

/* The stages that several leaves share, each compiled once for an ndim. */
typedef struct {
    int ndim;
    void (*locate)(const ff_lattice *lattice, int i, int count, const ff_vec *const v[3],
                   ff_cells *cells);
    void (*gather)(const ff_lattice *lattice, int count, const ff_cells *cells, ff_gathered *u);
    void (*determinants)(const ff_padding *padding, ff_ring *u, int64_t i, ff_plane *out);
} stages;

/* The lanes of vector i that are voxels of the tile. */
FF_INLINE unsigned used_lanes(const ff_deform_tile *tile, int i) {
    return (1U << ff_min(ff_plane_voxels(tile) - i * FF_LANES, FF_LANES)) - 1;
}

/* A stage takes a few vectors at a time, so that the next does not wait for its results. */
enum { GROUP = 8 };

typedef struct {
    ff_cells cells[GROUP];
    ff_gathered u[GROUP];
} vector_group;

/* Makes the group hold vector i of the tile, whose v is in `flow`, and returns its place there. */
FF_INLINE int advance_group(stages s, const ff_lattice *lattice, const ff_plane *flow, int i,
                            bool needs_u, vector_group *group) {
    const int place = i % GROUP;
    if (place == 0) {
        const int count = (int)ff_min(lattice->vectors - i, GROUP);
        const ff_vec *v[3];
        FF_UNROLL
        for (int c = 3 - s.ndim; c < 3; c++) v[c] = &flow[lattice->job->axis[c].component].vec[i];
        s.locate(lattice, i, count, v, group->cells);
        if (needs_u) s.gather(lattice, count, group->cells, group->u);
    }
    if (needs_u) ff_prefetch_cells(s.ndim, lattice, &group->cells[place]);
    return place;
}

/* u in the cells, by channel. */
FF_INLINE void sample(int ndim, const ff_deform_job *job, const ff_cells *cells, ff_gathered *from,
                      ff_vec u[3]) {
    if (from->has_windows && !cells->signed_lanes) {
        ff_interpolate_windows(ndim, cells, &from->cell, u);
        if (__builtin_expect(ff_all(ff_is_finite(ff_component_sum(ndim, u))), 1)) return;
    }
    ff_jacobian unused;
    ff_finish_cells(job, cells, from);
    ff_sample_cells(ndim, &from->cell, cells->fraction, u, &unused);
}

FF_INLINE void compose(stages s, const ff_deform_job *job, const ff_deform_tile *tile) {
    const ff_real scale = (ff_real)job->scale;
    ff_lattice lattice;
    ff_plane flow[3];
    vector_group group;
    ff_make_lattice(&lattice, job, tile);
    ff_load_plane(flow, &job->v, tile, tile->at[0]);
    for (int i = 0; i < lattice.vectors; i++) {
        ff_vec u[3] = {{0}, {0}, {0}};
        if (lattice.u) {
            const int n = advance_group(s, &lattice, flow, i, true, &group);
            sample(s.ndim, job, &group.cells[n], &group.u[n], u);
        }
        FF_UNROLL
        for (int c = 0; c < s.ndim; c++)
            flow[c].vec[i] = scale * flow[c].vec[i] + scale * u[3 - s.ndim + c];
    }
    ff_store_plane(&job->out, tile, tile->at[0], flow);
}

/* The gradient of g . u in the cells. g is by channel. */
FF_INLINE void sample_gradient(int ndim, const ff_deform_job *job, const ff_cells *cells,
                               ff_gathered *from, const ff_vec g[3], ff_vec gradient[3]) {
    const int corners = 1 << ndim;
    ff_vec dots[8];
    if (from->has_windows && !cells->signed_lanes) {
        const ff_mask starts[2] = {ff_starts_window(cells, 0), ff_starts_window(cells, 1)};
        ff_corner_dots(ndim, &from->cell, g, dots);
        FF_UNROLL
        for (int k = 0; k < corners; k += 2) ff_pick_ends(starts, &dots[k]);
        const ff_vec sum = ff_cell_backward(ndim, dots, cells->fraction, gradient);
        if (__builtin_expect(ff_all(ff_is_finite(sum)), 1)) return;
    }
    ff_finish_cells(job, cells, from);
    ff_corner_dots(ndim, &from->cell, g, dots);
    const ff_vec sum = ff_cell_backward(ndim, dots, cells->fraction, gradient);
    if (!ff_all(ff_is_finite(sum)))
        ff_cell_backward_masked(ndim, &from->cell, cells->fraction, g, sum, gradient);
}

FF_INLINE void compose_backward(stages s, const ff_deform_job *job, const ff_deform_tile *tile) {
    const int ndim = s.ndim;
    const ff_real scale = (ff_real)job->scale;
    const ff_operand sums = ff_deform_sums(job);
    char *item_sums = job->d_u.data ? ff_deform_sums_at(job, tile->item, 0, 0, 0) : NULL;
    ff_lattice lattice;
    ff_plane flow[3], gradient[3];
    vector_group group;
    ff_make_lattice(&lattice, job, tile);
    ff_load_plane(flow, &job->v, tile, tile->at[0]);
    ff_load_plane(gradient, &job->d_out, tile, tile->at[0]);
    for (int i = 0; i < lattice.vectors; i++) {
        const int n = advance_group(s, &lattice, flow, i, job->out.data != NULL, &group);
        const ff_cells *cells = &group.cells[n];
        ff_vec g[3], of_u[3];
        FF_UNROLL
        for (int c = 0; c < ndim; c++) g[3 - ndim + c] = scale * gradient[c].vec[i];
        ff_contributions contributions;
        const unsigned fallback = ff_find_contributions(ndim, job, &sums, cells, g, &contributions);
        if (job->out.data) {
            sample_gradient(ndim, job, cells, &group.u[n], g, of_u);
            FF_UNROLL
            for (int c = 3 - ndim; c < 3; c++) {
                ff_vec *d_v = &gradient[job->axis[c].component].vec[i];
                *d_v = scale * (*d_v + of_u[c]);
            }
        }
        if (!item_sums) continue;
        const unsigned used = used_lanes(tile, i);
        if (FF_REAL_BITS < 64 && job->sum_bits == 64) {
            ff_add_contributions(ndim, true, item_sums, sums.stride[3 - ndim], &contributions,
                                 used & ~fallback);
        } else {
            ff_add_contributions(ndim, false, item_sums, sums.stride[3 - ndim], &contributions,
                                 used & ~fallback);
        }
        if (used & fallback) ff_scatter_lanes(&lattice, tile->item, i, used & fallback, flow, g);
    }
    if (job->out.data) ff_store_plane(&job->out, tile, tile->at[0], gradient);
}

static void measure(const ff_deform_job *job, const ff_deform_tile *tile,
                    ff_deform_summary *summary) {
    ff_plane flow[3];
    ff_load_plane(flow, &job->v, tile, tile->at[0]);
    for (int c = 0; c < job->ndim; c++) {
        const ff_vec known = ff_splat((ff_real)summary->largest[c]);
        ff_vec largest = known;
        for (int i = 0; i < ff_vectors_in(ff_plane_voxels(tile)); i++)
            largest = ff_greater(ff_magnitude(flow[c].vec[i]) + 0 * flow[c].vec[i], largest);
        if (ff_all(largest == known)) continue;
        for (int lane = 0; lane < FF_LANES; lane++)
            if (largest[lane] > summary->largest[c]) summary->largest[c] = largest[lane];
    }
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

FF_INLINE void invert_vector(stages s, const ff_lattice *lattice, int i, unsigned used,
                             ff_plane *flow, ff_invert_report *report) {
    const ff_deform_job *job = lattice->job;
    const int ndim = s.ndim;
    const bool is_sorted = job->axis[2].component == ndim - 1 && job->axis[3 - ndim].component == 0;
    ff_newton state = ff_newton_start();
    int iterations = 0;
    for (;; iterations++) {
        ff_vec u[3] = {{0}, {0}, {0}};
        ff_cells cells;
        ff_gathered from;
        const ff_vec v[3] = {state.v[0], state.v[1], state.v[2]};
        s.locate(lattice, i, 1, (const ff_vec *[]){v, v + 1, v + 2}, &cells);
        s.gather(lattice, 1, &cells, &from);
        ff_finish_cells(job, &cells, &from);
        if (!is_sorted) sort_components(job, &from.cell);
        ff_jacobian jacobian;
        if (!ff_sample_cells(ndim, &from.cell, cells.fraction, u, &jacobian))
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
    for (; lattice.plane < tile->at[0] + tile->size[0]; lattice.plane++) {
        ff_plane flow[3];
        for (int i = 0; i < lattice.vectors; i++)
            invert_vector(s, &lattice, i, used_lanes(tile, i), flow, report);
        ff_store_plane(&job->out, tile, lattice.plane, flow);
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

#define STAGE static __attribute__((noinline))
#define STAGES(unused, ndim)                                                                 \
    STAGE void locate_##ndim##d(const ff_lattice *lattice, int i, int count,                 \
                                const ff_vec *const v[3], ff_cells *restrict cells) {        \
        ff_locate_cells(ndim, lattice, i, count, v, cells);                                  \
    }                                                                                        \
    STAGE void gather_##ndim##d(const ff_lattice *lattice, int count, const ff_cells *cells, \
                                ff_gathered *u) {                                            \
        ff_gather(ndim, lattice, count, cells, u);                                           \
    }                                                                                        \
    STAGE void determinants_##ndim##d(const ff_padding *padding, ff_ring *u, int64_t i,      \
                                      ff_plane *out) {                                       \
        ff_find_determinants(ndim, padding, u, i, out);                                      \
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
