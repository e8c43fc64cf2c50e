/* Regularisers: the matrix-vector product, diagonal, density and energy of the cursor's row. */
#ifndef FF_CPU_REG_ROW_OPERATIONS_H
#define FF_CPU_REG_ROW_OPERATIONS_H

#include "cursor.h"
#include "kernels/posdef/ldl.h"

/* The state of a sweep through one tile: the cursor, and scratch rows for its group of channels. */
typedef struct {
    ff_cursor cur;
    ff_planar diagonal, rhs, matrix, result, vector; /* the last three are parts of `solver` */
    ff_sym_scratch solver;
    bool has_interior_diagonal; /* `diagonal` still holds that of an earlier interior row */
    ff_wide energy;
} sweep;

static ff_run current_run(const ff_cursor *cur, const ff_operand *operand, ff_index first_channel,
                          ff_index channels) {
    return ff_cursor_run(cur, operand, cur->at, first_channel, channels,
                         cur->at[1] - (ff_index)cur->tile->begin[1],
                         (ff_index)(cur->tile->end[1] - cur->tile->begin[1]));
}

/* Loads the current row of the group's channels, or of all the entries of a packed Hessian. */
static void load_group(const ff_cursor *cur, const ff_operand *operand, ff_planar rows) {
    const ff_run run = current_run(
        cur, operand, cur->first_channel,
        operand->channels > cur->job->channels ? (ff_index)operand->channels : cur->channels);
    ff_load_run(&run, rows);
}

static void store_group(const sweep *w, const ff_operand *operand, ff_planar rows, int mode) {
    const ff_run run = current_run(&w->cur, operand, w->cur.first_channel, w->cur.channels);
    ff_store_run(&run, rows, mode, w->matrix);
}

/* out = a combined with b, for each channel. */
static void combine_rows(const ff_cursor *cur, ff_planar out, ff_planar a, int mode, ff_planar b) {
    const ff_index begin = cur->begin, end = cur->end;
    for (ff_index c = 0; c < cur->channels; c++)
        for (ff_index v = begin; v < end; v++)
            ff_planar_row(out, c)[v] =
                ff_lanes_combine(mode, ff_planar_row(a, c)[v], ff_planar_row(b, c)[v]);
}

FF_INLINE void add_hessian_product(ff_index n, const sweep *w, ff_planar sum, ff_real sign) {
    const ff_planar x = ff_ring_rows(&w->cur, &w->cur.x);
    const ff_sym_scratch solver = w->solver;
    const ff_index vectors = w->cur.end, x_pitch = (ff_index)(x.pitch / FF_LANES);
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
    FF_SYM_UNROLL(add_hessian_product, w->cur.channels, w, sum, sign);
}

static void matvec_row(sweep *w) {
    const ff_cursor *cur = &w->cur;
    cur->leaf->product(cur, w->result);
    if (cur->job->hessian.data) {
        load_group(cur, &cur->job->hessian, w->matrix);
        apply_hessian(w, w->result, 1);
    }
    if (cur->job->other.data) {
        load_group(cur, &cur->job->other, w->rhs);
        combine_rows(cur, w->result, w->rhs, FF_MODE_SUBTRACT, w->result);
    }
    store_group(w, &cur->job->out, w->result, cur->job->mode);
}

/* Without weights, all interior rows have the same diag L, so it is computed once. */
static void find_diagonal(sweep *w) {
    const bool is_interior = !w->cur.weight.operand && w->cur.factors[0] == ff_interior_factors &&
                             w->cur.factors[1] == ff_interior_factors;
    if (!is_interior || !w->has_interior_diagonal) w->cur.leaf->diagonal(&w->cur, w->diagonal);
    w->has_interior_diagonal = is_interior;
}

static void diag_row(sweep *w) {
    find_diagonal(w);
    combine_rows(&w->cur, w->result, w->diagonal, FF_MODE_SET, w->diagonal);
    store_group(w, &w->cur.job->out, w->result, w->cur.job->mode);
}

static void density_row(sweep *w) {
    const ff_cursor *cur = &w->cur;
    cur->leaf->density(cur, w->result);
    if (cur->job->out.channels > 1) {
        store_group(w, &cur->job->out, w->result, cur->job->mode);
        return;
    }
    for (ff_index c = 1; c < cur->channels; c++)
        for (ff_index v = 0; v < cur->end; v++)
            ff_planar_row(w->result, 0)[v] += ff_planar_row(w->result, c)[v];
    const bool adds = cur->first_channel > 0 && cur->job->mode == FF_MODE_SET;
    const ff_run run = current_run(cur, &cur->job->out, 0, 1);
    ff_store_run(&run, w->result, adds ? FF_MODE_ADD : cur->job->mode, w->matrix);
}

static void energy_row(sweep *w) {
    const ff_cursor *cur = &w->cur;
    cur->leaf->density(cur, w->result);
    if (cur->job->weight.data) load_group(cur, &cur->job->weight, w->rhs);
    const ff_index vectors = cur->end;
    const ff_mask is_in_last = ff_iota() < (ff_real)(cur->length - (vectors - 1) * FF_LANES);
    ff_wide sum = ff_wide_splat(0);
    for (ff_index c = 0; c < cur->channels; c++) {
        ff_vec *density = ff_planar_row(w->result, c);
        for (ff_index v = 0; cur->job->weight.data && v < vectors; v++)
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

#endif
