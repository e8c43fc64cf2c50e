/* Regularisers: the sweep through one tile, a group of channels at a time and row by row. All the
 * SIMD leaves share it, and it calls their stages. */
#ifndef FF_CPU_REG_SWEEP_H
#define FF_CPU_REG_SWEEP_H

#include "loader.h"
#include "row_solvers.h"

/* Loads each row, and then computes the row for which that was the last neighbour missing. */
static void sweep_rows(sweep *w) {
    static void (*const compute[])(sweep *) = {
        [FF_REG_MATVEC] = matvec_row,   [FF_REG_DIAG] = diag_row,
        [FF_REG_DENSITY] = density_row, [FF_REG_ENERGY] = energy_row,
        [FF_REG_PRECOND] = precond_row, [FF_REG_RELAX] = relax_row};
    ff_cursor *cur = &w->cur;
    const int64_t *begin = cur->tile->begin, *end = cur->tile->end;
    const int *halo = cur->halo;
    for (ff_index plane = (ff_index)begin[0] - halo[0]; plane < end[0] + halo[0]; plane++) {
        const bool computes = plane - halo[0] >= begin[0];
        if (computes) ff_cursor_move(cur, 0, plane - halo[0]);
        for (ff_index row = (ff_index)begin[1] - halo[1]; row < end[1] + halo[1]; row++) {
            if (cur->x.operand) cur->leaf->load_row(cur, &cur->x, plane, row);
            if (cur->other.operand) cur->leaf->load_row(cur, &cur->other, plane, row);
            if (cur->weight.operand) cur->leaf->load_row(cur, &cur->weight, plane, row);
            if (!computes || row - halo[1] < begin[1]) continue;
            ff_cursor_move(cur, 1, row - halo[1]);
            compute[cur->job->operation](w);
        }
    }
}

static ff_ring make_ring(const ff_cursor *cur, const ff_operand *operand, ff_real *memory) {
    const ff_reg_tile_plan *plan = cur->plan;
    const bool is_shared = operand->channels == 1;
    const ff_index channel_pitch = (ff_index)(plan->ring_planes * plan->ring_rows * plan->pitch);
    return (ff_ring){.operand = operand,
                     .memory = memory,
                     .first_channel = is_shared ? 0 : cur->first_channel,
                     .channels = is_shared ? 1 : cur->channels,
                     .channel_pitch = is_shared ? 0 : channel_pitch,
                     .is_weight = operand == &cur->job->weight};
}

static void start_group(sweep *w, ff_real *first_row) {
    ff_cursor *cur = &w->cur;
    const ff_reg_job *job = cur->job;
    const ff_reg_tile_plan *plan = cur->plan;
    const ff_index pitch = (ff_index)plan->pitch;
    for (ff_index c = 0; c < cur->channels; c++)
        cur->terms[c] = ff_reg_channel_terms(job, cur->first_channel + c);
    if (job->x.data) cur->x = make_ring(cur, &job->x, first_row + plan->x_ring * pitch);
    if (job->other.data && job->operation == FF_REG_DENSITY)
        cur->other = make_ring(cur, &job->other, first_row + plan->other_ring * pitch);
    if (job->weight.data && job->operation != FF_REG_ENERGY)
        cur->weight = make_ring(cur, &job->weight, first_row + plan->weight_ring * pitch);
    w->diagonal = (ff_planar){first_row + plan->diagonal * pitch, pitch};
    w->rhs = (ff_planar){first_row + plan->rhs * pitch, pitch};
    w->solver = ff_sym_scratch_at(cur->channels, ff_reg_is_packed(job),
                                  (ff_vec *)(first_row + plan->solver * pitch), pitch / FF_LANES);
    w->matrix = (ff_planar){(ff_real *)w->solver.matrix, pitch};
    w->result = (ff_planar){(ff_real *)w->solver.result, pitch};
    w->vector = (ff_planar){(ff_real *)w->solver.vector, pitch};
    w->has_interior_diagonal = false;
}

static void find_halo_sources(ff_cursor *cur) {
    const ff_index first = (ff_index)cur->tile->begin[2], last = first + cur->length - 1;
    for (int k = 0; k < FF_REG_NEIGHBOURS; k++) {
        const ff_index i = (k < FF_REG_MAX_RADIUS ? first : last) + ff_reg_neighbour_offset(k);
        cur->halo_source[k] = ff_reg_source(FF_BOUND_ANY, &cur->job->axis[2], i);
        cur->halo_source[k].index -= first;
    }
}

/* Only the voxels at the ends of a row can be near a face. */
static void fill_factor_rows(const ff_cursor *cur) {
    const ff_planar rows = cur->factor_rows;
    const ff_index first = (ff_index)cur->tile->begin[2], length = cur->length, vectors = cur->end;
    const int count = ff_factor_count(cur->job);
    for (int f = 0; f < count; f++)
        for (ff_index v = 0; v < vectors; v++)
            ff_planar_row(rows, f)[v] = ff_splat(ff_interior_factors[f]);
    for (ff_index i = 0; i < length; i++) {
        if (i == FF_REG_MAX_RADIUS) i = (ff_index)ff_max(i, length - FF_REG_MAX_RADIUS);
        if (!ff_reg_is_interior(&cur->job->axis[2], first + i))
            cur->leaf->find_factors(cur, 2, first + i, (ff_planar){rows.at + i, rows.pitch});
    }
}

static double sweep_tile(const ff_reg_leaf *leaf, const ff_reg_job *job,
                         const ff_reg_tile_plan *plan, const ff_reg_tile *tile, void *scratch) {
    ff_real *first_row = (ff_real *)scratch + FF_RING_PAD;
    sweep w = {.cur = {.leaf = leaf,
                       .job = job,
                       .plan = plan,
                       .tile = tile,
                       .length = (ff_index)(tile->end[2] - tile->begin[2]),
                       .factor_rows = {first_row + plan->factor_rows * plan->pitch, plan->pitch}}};
    ff_cursor *cur = &w.cur;
    for (int d = 0; d < 3; d++) {
        cur->at[d] = (ff_index)tile->begin[d];
        cur->halo[d] = ff_reg_has_axis(job->ndim, d) ? job->radius : 0;
    }
    cur->end = (ff_index)ff_vectors_in(cur->length);
    find_halo_sources(cur);
    fill_factor_rows(cur);
    if (job->operation == FF_REG_RELAX) fill_colours(cur);
    for (; cur->first_channel < job->channels; cur->first_channel += cur->channels) {
        cur->channels = (ff_index)ff_min(plan->group, job->channels - cur->first_channel);
        start_group(&w, first_row);
        sweep_rows(&w);
    }
    double energy = 0;
    for (int lane = 0; lane < FF_WIDE_LANES; lane++) energy += w.energy[lane];
    return energy;
}

#endif
