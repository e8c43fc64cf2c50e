/* Regularisers: each operation on the row in hand, and the sweep through a tile's rows. */
#ifndef FF_CPU_REG_ROWS_H
#define FF_CPU_REG_ROWS_H

#include "row_stencils.h"

#include "kernels/posdef/ldl.h"

typedef struct {
    ff_cursor s;
    const ff_stages *stages;
    ff_planar diagonal, rhs, matrix, result, vector; /* the last three are in `room` */
    ff_sym_scratch solver;
    bool has_interior_diagonal; /* from an earlier row */
    ff_wide energy;
} sweep;

static ff_run current_run(const ff_cursor *s, const ff_operand *operand, ff_index first_channel,
                          ff_index channels) {
    return ff_cursor_run(s, operand, s->at, first_channel, channels, s->at[1] - s->tile->begin[1],
                         s->tile->end[1] - s->tile->begin[1]);
}

static void load_group(const ff_cursor *s, const ff_operand *operand, ff_planar rows) {
    const ff_run run =
        current_run(s, operand, s->first_channel,
                    operand->channels > s->job->channels ? operand->channels : s->channels);
    ff_load_run(&run, rows);
}

static void store_group(const sweep *w, const ff_operand *operand, ff_planar rows, int mode) {
    const ff_run run = current_run(&w->s, operand, w->s.first_channel, w->s.channels);
    ff_store_run(&run, rows, mode, w->matrix);
}

/* out = a combined with b, for each channel. */
static void combine_rows(const ff_cursor *s, ff_planar out, ff_planar a, int mode, ff_planar b) {
    const ff_index begin = s->begin, end = s->end;
    for (ff_index c = 0; c < s->channels; c++)
        for (ff_index v = begin; v < end; v++)
            ff_planar_row(out, c)[v] =
                ff_lanes_combine(mode, ff_planar_row(a, c)[v], ff_planar_row(b, c)[v]);
}

FF_INLINE void add_hessian_product(ff_index n, const sweep *w, ff_planar sum, ff_real sign) {
    const ff_planar x = ff_ring_rows(&w->s.x, &w->s);
    const ff_sym_scratch solver = w->solver;
    const ff_index vectors = w->s.end, x_pitch = x.pitch / FF_LANES;
    for (ff_index v = 0; v < vectors; v++) {
        const ff_vec *h = solver.matrix + v, *u = ff_planar_row(x, 0) + v;
        FF_UNROLL
        for (ff_index k = 0; k < n; k++) {
            const ff_vec product = solver.is_packed
                                       ? ff_sym_row_product(n, h, solver.pitch, u, x_pitch, k)
                                       : h[k * solver.pitch] * u[k * x_pitch];
            ff_vec *to = &ff_planar_row(sum, k)[v];
            *to = ff_madd(ff_splat(sign), product, *to);
        }
    }
}

/* sum += sign * H x, after H has been loaded. */
static void apply_hessian(const sweep *w, ff_planar sum, ff_real sign) {
    FF_SYM_UNROLL(add_hessian_product, w->s.channels, w, sum, sign);
}

static void matvec_row(sweep *w) {
    const ff_cursor *s = &w->s;
    w->stages->product(s, w->result);
    if (s->job->hessian.data) {
        load_group(s, &s->job->hessian, w->matrix);
        apply_hessian(w, w->result, 1);
    }
    if (s->job->other.data) {
        load_group(s, &s->job->other, w->rhs);
        combine_rows(s, w->result, w->rhs, FF_MODE_SUBTRACT, w->result);
    }
    store_group(w, &s->job->out, w->result, s->job->mode);
}

/* Without weights, it is the same in all rows away from the faces. */
static void find_diagonal(sweep *w) {
    const bool is_interior = !w->s.weight.operand && w->s.factors[0] == ff_interior_factors &&
                             w->s.factors[1] == ff_interior_factors;
    if (!is_interior || !w->has_interior_diagonal) w->stages->diagonal(&w->s, w->diagonal);
    w->has_interior_diagonal = is_interior;
}

static void diag_row(sweep *w) {
    find_diagonal(w);
    combine_rows(&w->s, w->result, w->diagonal, FF_MODE_SET, w->diagonal);
    store_group(w, &w->s.job->out, w->result, w->s.job->mode);
}

static void density_row(sweep *w) {
    const ff_cursor *s = &w->s;
    w->stages->density(s, w->result);
    if (s->job->out.channels > 1) {
        store_group(w, &s->job->out, w->result, s->job->mode);
        return;
    }
    for (ff_index c = 1; c < s->channels; c++)
        for (ff_index v = 0; v < s->end; v++)
            ff_planar_row(w->result, 0)[v] += ff_planar_row(w->result, c)[v];
    const bool adds = s->first_channel > 0 && s->job->mode == FF_MODE_SET;
    const ff_run run = current_run(s, &s->job->out, 0, 1);
    ff_store_run(&run, w->result, adds ? FF_MODE_ADD : s->job->mode, w->matrix);
}

static void energy_row(sweep *w) {
    const ff_cursor *s = &w->s;
    w->stages->density(s, w->result);
    if (s->job->weight.data) load_group(s, &s->job->weight, w->rhs);
    const ff_index vectors = s->end;
    const ff_mask is_in_last = ff_iota() < (ff_real)(s->length - (vectors - 1) * FF_LANES);
    ff_wide sum = ff_wide_splat(0);
    for (ff_index c = 0; c < s->channels; c++) {
        ff_vec *density = ff_planar_row(w->result, c);
        for (ff_index v = 0; s->job->weight.data && v < vectors; v++)
            density[v] *= ff_planar_row(w->rhs, c)[v];
        density[vectors - 1] = ff_where(is_in_last, density[vectors - 1]);
        for (ff_index i = 0; i < vectors * FF_LANES; i += FF_WIDE_LANES) {
            ff_narrowed part;
            memcpy(&part, (const ff_real *)density + i, sizeof part);
            sum += __builtin_convertvector(part, ff_wide);
        }
    }
    w->energy += sum;
}

FF_INLINE ff_sym_scratch scratch_of_vector(ff_sym_scratch solver, ff_index v) {
    return (ff_sym_scratch){solver.is_packed,  solver.pitch,      solver.matrix + v,
                            solver.result + v, solver.vector + v, solver.inverse + v,
                            solver.work + v};
}

FF_INLINE void factor_vectors(ff_index n, ff_sym_scratch solver, ff_index end) {
    for (ff_index v = 0; v < end; v++) ff_sym_factor(n, scratch_of_vector(solver, v));
}

FF_INLINE void substitute_vectors(ff_index n, ff_sym_scratch solver, ff_index begin, ff_index end) {
    for (ff_index v = begin; v < end; v++) ff_sym_substitute(n, scratch_of_vector(solver, v));
}

/* Factors H + diag L, after any H has been loaded. */
static void factor_row(sweep *w) {
    find_diagonal(w);
    combine_rows(&w->s, w->matrix, w->matrix, w->s.job->hessian.data ? FF_MODE_ADD : FF_MODE_SET,
                 w->diagonal);
    FF_SYM_UNROLL(factor_vectors, w->s.channels, w->solver, w->s.end);
}

static void substitute_row(const sweep *w) {
    FF_SYM_UNROLL(substitute_vectors, w->s.channels, w->solver, w->s.begin, w->s.end);
}

static void precond_row(sweep *w) {
    const ff_cursor *s = &w->s;
    if (s->job->hessian.data) load_group(s, &s->job->hessian, w->matrix);
    load_group(s, &s->job->other, w->vector);
    factor_row(w);
    substitute_row(w);
    store_group(w, &s->job->out, w->vector, FF_MODE_SET);
}

/* Lists the positions in the ring that stand for the row in hand along axis 0 or 1, its own first.
 */
static int find_images(const ff_cursor *s, int d, ff_index image[FF_REG_WIDTH]) {
    int count = 0;
    image[count++] = s->at[d];
    if (s->factors[d] == ff_interior_factors && ff_is_interior(&s->job->axis[d], s->at[d] - 1) &&
        ff_is_interior(&s->job->axis[d], s->at[d] + 1))
        return count;
    const ff_index first = d == 0 ? s->at[0] : s->tile->begin[1];
    const ff_index last = d == 0 ? s->at[0] : s->tile->end[1] - 1;
    for (int e = FF_REG_MAX_RADIUS - s->halo[d]; e < FF_REG_MAX_RADIUS + s->halo[d]; e++) {
        const ff_index i = (e < FF_REG_MAX_RADIUS ? first : last) + ff_halo_offset(e);
        if (ff_fold(s->x.bound[d], i, s->job->axis[d].size).index == s->at[d]) image[count++] = i;
    }
    return count;
}

static void fill_colours(const ff_cursor *s) {
    const int period = s->job->reach + 1;
    const bool wraps = ff_reg_tile_wraps(s->job, s->plan);
    ff_real *table = (ff_real *)ff_planar_row(s->factor_rows, FF_COLOURS);
    ff_planar_row(s->factor_rows, FF_COLOURS)[ff_vectors_in(s->length) - 1] = ff_splat(-1);
    for (int c = 0; c < ff_colour_count(s->length, period, wraps); c++) {
        const ff_colour colour = ff_colour_of(s->length, period, wraps, c);
        for (ff_index i = 0; i < colour.count; i++) table[colour.first + i * period] = (ff_real)c;
    }
}

/* Adds the room's vector to the voxels of one colour. */
static void update_colour(const sweep *w, int colour) {
    const ff_cursor *s = &w->s;
    const ff_planar x = ff_ring_rows(&s->x, s);
    const ff_vec *colours = ff_planar_row(s->factor_rows, FF_COLOURS);
    const ff_index begin = s->begin, end = s->end;
    for (ff_index c = 0; c < s->channels; c++) {
        ff_vec *row = ff_planar_row(x, c), *change = ff_planar_row(w->vector, c);
        for (ff_index v = begin; v < end; v++)
            row[v] += ff_where(colours[v] == (ff_real)colour, change[v]);
    }
    ff_ring_fill_halo(&s->x, s, x.at, NULL);
}

/* A voxel's H x stays as it is until its turn, so it is taken from g once. */
static void relax_row(sweep *w) {
    ff_cursor *s = &w->s;
    load_group(s, &s->job->other, w->rhs);
    if (s->job->hessian.data) {
        load_group(s, &s->job->hessian, w->matrix);
        apply_hessian(w, w->rhs, -1);
    }
    factor_row(w);
    ff_index plane[FF_REG_WIDTH], row[FF_REG_WIDTH];
    const int planes = find_images(s, 0, plane), rows = find_images(s, 1, row);
    const int period = s->job->reach + 1;
    const bool wraps = ff_reg_tile_wraps(s->job, s->plan);
    const int colours = ff_colour_count(s->length, period, wraps);
    for (int c = 0; c < colours; c++) {
        s->begin = c < period ? 0 : ff_colour_of(s->length, period, wraps, c).first / FF_LANES;
        w->stages->product(s, w->vector);
        combine_rows(s, w->vector, w->rhs, FF_MODE_SUBTRACT, w->vector);
        substitute_row(w);
        update_colour(w, c);
        if (c + 1 == colours || planes * rows > 1)
            store_group(w, &s->job->x, ff_ring_rows(&s->x, s), FF_MODE_SET);
        for (int i = 1; i < planes * rows; i++)
            ff_ring_load(&s->x, s, plane[i / rows], row[i % rows]);
    }
    s->begin = 0;
}

/* Loads a row, and computes the one that it completes. */
static void sweep_rows(sweep *w) {
    static void (*const compute[])(sweep *) = {
        [FF_REG_MATVEC] = matvec_row,   [FF_REG_DIAG] = diag_row,
        [FF_REG_DENSITY] = density_row, [FF_REG_ENERGY] = energy_row,
        [FF_REG_PRECOND] = precond_row, [FF_REG_RELAX] = relax_row};
    ff_cursor *s = &w->s;
    const int64_t *begin = s->tile->begin, *end = s->tile->end;
    for (ff_index plane = begin[0] - s->halo[0]; plane < end[0] + s->halo[0]; plane++) {
        const bool computes = plane - s->halo[0] >= begin[0];
        if (computes) ff_cursor_move(s, 0, plane - s->halo[0]);
        for (ff_index row = begin[1] - s->halo[1]; row < end[1] + s->halo[1]; row++) {
            ff_ring_load(&s->x, s, plane, row);
            ff_ring_load(&s->other, s, plane, row);
            ff_ring_load(&s->weight, s, plane, row);
            if (!computes || row - s->halo[1] < begin[1]) continue;
            ff_cursor_move(s, 1, row - s->halo[1]);
            compute[s->job->operation](w);
        }
    }
}

static void open_group(sweep *w, ff_real *first_row) {
    ff_cursor *s = &w->s;
    const ff_reg_job *job = s->job;
    const ff_reg_tile_plan *plan = s->plan;
    const ptrdiff_t pitch = plan->pitch;
    for (ff_index c = 0; c < s->channels; c++)
        s->terms[c] = ff_reg_channel_terms(job, s->first_channel + c);
    s->x.operand = s->other.operand = s->weight.operand = NULL;
    if (job->x.data) ff_ring_open(&s->x, s, &job->x, first_row + plan->x_ring * pitch);
    if (job->other.data && job->operation == FF_REG_DENSITY)
        ff_ring_open(&s->other, s, &job->other, first_row + plan->other_ring * pitch);
    if (job->weight.data && job->operation != FF_REG_ENERGY)
        ff_ring_open(&s->weight, s, &job->weight, first_row + plan->weight_ring * pitch);
    w->diagonal = (ff_planar){first_row + plan->diagonal * pitch, pitch};
    w->rhs = (ff_planar){first_row + plan->rhs * pitch, pitch};
    w->solver = ff_sym_scratch_at(s->channels, ff_reg_is_packed(job),
                                  (ff_vec *)(first_row + plan->solver * pitch), pitch / FF_LANES);
    w->matrix = (ff_planar){(ff_real *)w->solver.matrix, pitch};
    w->result = (ff_planar){(ff_real *)w->solver.result, pitch};
    w->vector = (ff_planar){(ff_real *)w->solver.vector, pitch};
    w->has_interior_diagonal = false;
}

static double sweep_tile(const ff_reg_job *job, const ff_reg_tile_plan *plan,
                         const ff_reg_tile *tile, void *scratch) {
    ff_real *first_row = (ff_real *)scratch + FF_RING_PAD;
    sweep w = {.s = {.job = job,
                     .plan = plan,
                     .tile = tile,
                     .length = tile->end[2] - tile->begin[2],
                     .factor_rows = {first_row + plan->factor_rows * plan->pitch, plan->pitch},
                     .at = {tile->begin[0], tile->begin[1], tile->begin[2]}},
               .stages = &ff_stages_by_ndim[job->ndim - 1]};
    ff_cursor *s = &w.s;
    for (int d = 0; d < 3; d++) s->halo[d] = ff_reg_has_axis(job->ndim, d) ? job->reach : 0;
    s->end = ff_vectors_in(s->length);
    ff_fill_factor_rows(s);
    if (job->operation == FF_REG_RELAX) fill_colours(s);
    for (; s->first_channel < job->channels; s->first_channel += plan->group) {
        s->channels = ff_min(plan->group, job->channels - s->first_channel);
        open_group(&w, first_row);
        sweep_rows(&w);
    }
    double energy = 0;
    for (int lane = 0; lane < FF_WIDE_LANES; lane++) energy += w.energy[lane];
    return energy;
}

#endif
