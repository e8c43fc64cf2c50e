/* Regularisers: the SIMD stages that depend on the boundary. They load a row into a ring, fill in
 * its ghost voxels, and find the boundary factors. */
#ifndef FF_CPU_REG_LOADER_H
#define FF_CPU_REG_LOADER_H

#include "cursor.h"

/* The factors are ordered so that an operation reads only the first few. */
FF_INLINE int ff_factor_count(const ff_reg_job *job) {
    if (job->operation == FF_REG_MATVEC) return ff_reg_has_cross(job) ? FF_ZERO_GHOST : FF_CROSS;
    return job->operation == FF_REG_DIAG || ff_reg_solves(job) ? FF_FACTORS : FF_IMPULSE;
}

/* Writes the factors of position i on axis d, one in each row of `out`. */
FF_INLINE void ff_find_factors(int leaf_bound, const ff_cursor *cur, int d, ff_index i,
                               ff_planar out) {
    const ff_reg_axis *axis = &cur->job->axis[d];
    const int count = ff_factor_count(cur->job), bound = ff_reg_bound(leaf_bound, axis);
    const ff_index n = (ff_index)axis->size;
    out.at[FF_FRACTION] = ff_reg_inside_fraction(bound, n, i);
    for (int s = 0; s < 2 && count > FF_CROSS; s++)
        out.at[(FF_CROSS + s) * out.pitch] = ff_reg_cross_factor(leaf_bound, axis, i, 2 * s - 1);
    for (int s = 0; s < 2 && count > FF_ZERO_GHOST; s++)
        out.at[(FF_ZERO_GHOST + s) * out.pitch] = ff_reg_zero_ghost(bound, n, i, 2 * s - 1);
    for (int k = 0; k < FF_REG_NEIGHBOURS && count > FF_IMPULSE; k++) {
        const ff_folded from = ff_reg_source(leaf_bound, axis, i + ff_reg_neighbour_offset(k));
        const ff_real is_self = (ff_real)(from.index == i),
                      own = from.index == i ? (ff_real)from.sign : 0;
        out.at[(FF_IMPULSE + k) * out.pitch] = ff_reg_slides(leaf_bound, axis) ? is_self : own;
        out.at[(FF_OWN_IMPULSE + k) * out.pitch] = own;
    }
}

/* The sign with which channel c of a ring takes a source on this axis. */
FF_INLINE int ff_ring_sign(int leaf_bound, const ff_ring *ring, ff_index c, const ff_reg_axis *axis,
                           ff_folded source) {
    if (!ff_reg_has_signs(leaf_bound) || source.sign == 1 || ring->is_weight) return 1;
    const bool is_along = axis->component == ring->first_channel + c;
    return is_along || !ff_reg_slides(leaf_bound, axis) ? source.sign : 1;
}

/* Sets the voxels beyond the ends of a row. Those whose source is in the row are copied from it.
 * The others are read from `run`, or stay as they are if that is NULL. */
FF_INLINE void ff_fill_halo(int leaf_bound, const ff_cursor *cur, const ff_ring *ring, ff_real *row,
                            const ff_run *run) {
    const ff_index length = cur->length, channels = ring->channels, pitch = ring->channel_pitch;
    const int radius = cur->halo[2];
    for (int k = FF_REG_MAX_RADIUS - radius; k < FF_REG_MAX_RADIUS + radius; k++) {
        const ff_folded from = cur->halo_source[k];
        const ff_index to = ff_reg_neighbour_offset(k) + (k < FF_REG_MAX_RADIUS ? 0 : length - 1);
        const bool is_in_row = from.index >= 0 && from.index < length;
        if (!is_in_row && !run) continue;
        const ff_real *source =
            is_in_row ? row + from.index : run->first + from.index * (ff_index)run->step;
        const ff_index stride = is_in_row ? pitch : (ff_index)run->channel_stride;
        for (ff_index c = 0; c < channels; c++) {
            const int sign = ff_ring_sign(leaf_bound, ring, c, &cur->job->axis[2], from);
            const ff_real value = sign ? source[c * stride] : 0;
            row[c * pitch + to] = sign < 0 ? -value : value;
        }
    }
}

/* After the current row of x has changed in its ring. */
FF_INLINE void ff_refresh_halo(int leaf_bound, const ff_cursor *cur) {
    ff_fill_halo(leaf_bound, cur, &cur->x, ff_ring_rows(cur, &cur->x).at, NULL);
}

/* Loads the row at these positions on axes 0 and 1, which may be beyond a face. */
FF_INLINE void ff_load_row(int leaf_bound, const ff_cursor *cur, const ff_ring *ring,
                           ff_index plane, ff_index row) {
    const ff_reg_axis *axis = cur->job->axis;
    const ff_folded from[2] = {ff_reg_source(leaf_bound, &axis[0], plane),
                               ff_reg_source(leaf_bound, &axis[1], row)};
    const ff_index at[3] = {from[0].index, from[1].index, (ff_index)cur->tile->begin[2]};
    const ff_index first_row = (ff_index)cur->tile->begin[1] - cur->halo[1];
    const ff_run run =
        ff_cursor_run(cur, ring->operand, at, ring->first_channel, ring->channels, row - first_row,
                      (ff_index)cur->tile->end[1] + cur->halo[1] - first_row);
    const ff_planar rows = {ring->memory + ff_ring_offset(cur, plane, row), ring->channel_pitch};
    ff_load_run(&run, rows);
    ff_fill_halo(leaf_bound, cur, ring, rows.at, &run);
    if (!ff_reg_has_signs(leaf_bound) || (from[0].sign == 1 && from[1].sign == 1)) return;
    for (ff_index c = 0; c < ring->channels; c++) {
        const int sign = ff_ring_sign(leaf_bound, ring, c, &axis[0], from[0]) *
                         ff_ring_sign(leaf_bound, ring, c, &axis[1], from[1]);
        ff_vec *vec = ff_planar_row(rows, c);
        for (ff_index v = -1; sign != 1 && v <= ff_vectors_in(cur->length); v++)
            vec[v] = sign == 0 ? ff_splat(0) : -vec[v];
    }
}

#endif
