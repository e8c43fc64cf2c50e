/* Regularisers: the block Jacobi preconditioner and the Gauss-Seidel relaxation of the cursor's
 * row. Both solve a system with the matrix H + diag L at each voxel. */
#ifndef FF_CPU_REG_ROW_SOLVERS_H
#define FF_CPU_REG_ROW_SOLVERS_H

#include "colouring.h"
#include "row_operations.h"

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
    combine_rows(&w->cur, w->matrix, w->matrix,
                 w->cur.job->hessian.data ? FF_MODE_ADD : FF_MODE_SET, w->diagonal);
    FF_SYM_UNROLL(factor_vectors, w->cur.channels, w->solver, w->cur.end);
}

static void substitute_row(const sweep *w) {
    FF_SYM_UNROLL(substitute_vectors, w->cur.channels, w->solver, w->cur.begin, w->cur.end);
}

static void precond_row(sweep *w) {
    const ff_cursor *cur = &w->cur;
    if (cur->job->hessian.data) load_group(cur, &cur->job->hessian, w->matrix);
    load_group(cur, &cur->job->other, w->vector);
    factor_row(w);
    substitute_row(w);
    store_group(w, &cur->job->out, w->vector, FF_MODE_SET);
}

/* Lists the positions in the ring, along axis 0 or 1, that hold a copy of the current row: its own
 * first, and then those of ghost rows. Returns their number. */
static int find_copies(const ff_cursor *cur, int d, ff_index copy[FF_REG_WIDTH]) {
    int count = 0;
    copy[count++] = cur->at[d];
    if (cur->factors[d] == ff_interior_factors &&
        ff_reg_is_interior(&cur->job->axis[d], cur->at[d] - 1) &&
        ff_reg_is_interior(&cur->job->axis[d], cur->at[d] + 1))
        return count;
    const ff_index first = d == 0 ? cur->at[0] : (ff_index)cur->tile->begin[1];
    const ff_index last = d == 0 ? cur->at[0] : (ff_index)cur->tile->end[1] - 1;
    for (int e = FF_REG_MAX_RADIUS - cur->halo[d]; e < FF_REG_MAX_RADIUS + cur->halo[d]; e++) {
        const ff_index i = (e < FF_REG_MAX_RADIUS ? first : last) + ff_reg_neighbour_offset(e);
        if (ff_reg_source(FF_BOUND_ANY, &cur->job->axis[d], i).index == cur->at[d])
            copy[count++] = i;
    }
    return count;
}

static void fill_colours(const ff_cursor *cur) {
    const int period = cur->job->radius + 1;
    const bool wraps = ff_reg_tile_wraps(cur->job, cur->plan);
    ff_real *colours = (ff_real *)ff_planar_row(cur->factor_rows, FF_COLOURS);
    ff_planar_row(cur->factor_rows, FF_COLOURS)[ff_vectors_in(cur->length) - 1] = ff_splat(-1);
    for (int c = 0; c < ff_colour_count(cur->length, period, wraps); c++) {
        const ff_colour colour = ff_colour_of(cur->length, period, wraps, c);
        for (ff_index i = 0; i < colour.count; i++) colours[colour.first + i * period] = (ff_real)c;
    }
}

/* Adds the solution in w->vector to the voxels of one colour. */
static void update_colour(const sweep *w, int colour) {
    const ff_cursor *cur = &w->cur;
    const ff_planar x = ff_ring_rows(cur, &cur->x);
    const ff_vec *colours = ff_planar_row(cur->factor_rows, FF_COLOURS);
    const ff_index begin = cur->begin, end = cur->end;
    for (ff_index c = 0; c < cur->channels; c++) {
        ff_vec *row = ff_planar_row(x, c), *change = ff_planar_row(w->vector, c);
        for (ff_index v = begin; v < end; v++)
            row[v] += ff_where(colours[v] == (ff_real)colour, change[v]);
    }
    cur->leaf->refresh_halo(cur);
}

/* H x at a voxel does not change until that voxel is updated, so it is subtracted from g once. */
static void relax_row(sweep *w) {
    ff_cursor *cur = &w->cur;
    load_group(cur, &cur->job->other, w->rhs);
    if (cur->job->hessian.data) {
        load_group(cur, &cur->job->hessian, w->matrix);
        apply_hessian(w, w->rhs, -1);
    }
    factor_row(w);
    ff_index plane[FF_REG_WIDTH], row[FF_REG_WIDTH];
    const int planes = find_copies(cur, 0, plane), rows = find_copies(cur, 1, row);
    const int period = cur->job->radius + 1;
    const bool wraps = ff_reg_tile_wraps(cur->job, cur->plan);
    const int colours = ff_colour_count(cur->length, period, wraps);
    for (int c = 0; c < colours; c++) {
        cur->begin = c < period ? 0 : ff_colour_of(cur->length, period, wraps, c).first / FF_LANES;
        cur->leaf->product(cur, w->vector);
        combine_rows(cur, w->vector, w->rhs, FF_MODE_SUBTRACT, w->vector);
        substitute_row(w);
        update_colour(w, c);
        if (c + 1 == colours || planes * rows > 1)
            store_group(w, &cur->job->x, ff_ring_rows(cur, &cur->x), FF_MODE_SET);
        for (int i = 1; i < planes * rows; i++)
            cur->leaf->load_row(cur, &cur->x, plane[i / rows], row[i % rows]);
    }
    cur->begin = 0;
}

#endif
