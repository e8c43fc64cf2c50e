/* From the boxes' coefficients to each voxel's derivatives, along axes 0, 1 and 2 in turn. */
#ifndef FF_CPU_LNCC_BACKWARD_H
#define FF_CPU_LNCC_BACKWARD_H

#include "forward.h"
#include "lib-cpu/similarity/gauss_newton_row.h"

/* Fills those of these lines that are not boxes of the tile's, in `columns` from `offset`. */
static void fill_halo(const tile_axis *axis, const ring *r, span lines, ptrdiff_t offset,
                      ptrdiff_t columns) {
    for (ptrdiff_t at = lines.first; at < lines.end; at++) {
        if (holds(axis->boxes, at)) continue;
        const ff_box_terms terms = ff_box_terms_at(axis->bound, at, axis->size, axis->radius);
        ff_vec *to = line_of(r, at) + offset;
        if (terms.count == 0) memset(to, 0, (size_t)columns * COEFFICIENTS * sizeof *to);
        for (int i = 0; i < terms.count; i++) {
            const ff_vec *from = line_of(r, terms.first + i * terms.step) + offset;
            for (ptrdiff_t v = 0; v < columns * COEFFICIENTS; v += COEFFICIENTS) {
                ff_coefficients sum = ff_repeat_coefficients(
                    load_coefficients(from + v), (ff_real)(terms.times - i), terms.sign);
                if (i > 0) sum = ff_add_coefficients(sum, load_coefficients(to + v));
                store_coefficients(to + v, 1, sum);
            }
        }
    }
}

/* Likewise along axis 2, for dense rows of the three fields. */
static void fill_row_halo(const tile *t, ff_real *alpha) {
    ff_real *beta = alpha + t->pitch * FF_LANES, *gamma = beta + t->pitch * FF_LANES;
    for (const halo_element *e = t->halo; e < t->halo + t->halo_count; e++) {
        ptrdiff_t from = e->terms.first;
        ff_real times = (ff_real)e->terms.times;
        ff_real sum[] = {times * alpha[from], times * beta[from], times * gamma[from]};
        for (int i = 1; i < e->terms.count; i++) {
            from += e->terms.step, times--;
            sum[0] += times * alpha[from], sum[1] += times * beta[from];
            sum[2] += times * gamma[from];
        }
        alpha[e->at] = sum[0], beta[e->at] = sum[1], gamma[e->at] = (ff_real)e->terms.sign * sum[2];
    }
}

FF_INLINE ff_coefficients load_dense_coefficients(const ff_real *from, ptrdiff_t pitch) {
    return (ff_coefficients){ff_load(from), ff_load(from + pitch), ff_load(from + 2 * pitch)};
}

FF_INLINE ff_run own_run(const tile *t, const ff_operand *operand, const int64_t at[3]) {
    return (ff_run){ff_lncc_voxel(operand, t->image, at),
                    length_of(t->axis[2].own),
                    operand->stride[2],
                    1,
                    0,
                    look_ahead(t, operand)};
}

/* Whether vectors can be loaded and stored where the run is. */
FF_INLINE bool has_vectors(ff_run run) {
    return run.step == 1 && run.length >= FF_LANES;
}

FF_INLINE const ff_real *dense_voxels(const tile *t, int side, const int64_t at[3]) {
    const ff_run run = own_run(t, ff_lncc_input(&t->job->pair, side), at);
    if (has_vectors(run)) return run.first;
    ff_real *copy = (ff_real *)(t->dense + (VOXEL_ROWS + 1 + side) * t->pitch);
    for (ptrdiff_t i = 0; i < run.length; i++) copy[i] = run.first[i * run.step];
    return copy;
}

/* `sums` points at the row's first own voxel. */
static void write_row(const tile *t, int side, ptrdiff_t z, ptrdiff_t y, const ff_real *sums) {
    const ff_image_pair *pair = &t->job->pair;
    const bool is_system = pair->gradient.data, needs_taming = t->c.needs_taming;
    const int64_t at[3] = {z, y, t->axis[2].own.first};
    const ptrdiff_t radius = t->axis[2].radius, pitch = t->pitch * FF_LANES;
    const ptrdiff_t length = length_of(t->axis[2].own);
    const ff_real share = 1 / multiplicity_of(t, z, y), *gains = (ff_real *)t->gains;
    const ff_real *own = dense_voxels(t, side, at), *other = dense_voxels(t, 1 - side, at);
    const ff_lncc_constants *c = &t->c;
    const ff_run out = is_system ? (ff_run){0} : own_run(t, ff_lncc_output(pair, side), at);
    ff_real *derivatives = has_vectors(out) ? out.first : (ff_real *)t->derivatives;
    ff_real *curvatures = (ff_real *)(t->derivatives + t->columns);
    for (ptrdiff_t next = 0; next < length; next += FF_LANES) {
        const ptrdiff_t i = ff_max(ff_vector_start(next, length), 0);
        ff_coefficients sum = load_dense_coefficients(sums + i, pitch);
        for (ptrdiff_t tap = 1; tap <= radius; tap++)
            sum = ff_add_coefficients(
                sum, ff_add_coefficients(load_dense_coefficients(sums + i - tap, pitch),
                                         load_dense_coefficients(sums + i + tap, pitch)));
        ff_moments voxel =
            ff_moments_of(ff_normalise(c, side, ff_load(own + i)),
                          ff_normalise(c, 1 - side, ff_load(other + i)), ff_splat(1));
        if (needs_taming) voxel = ff_tame_voxel(voxel.mean[0], voxel.mean[1]);
        const ff_vec gain = share * ff_load(gains + i) * voxel.count;
        const ff_vec derivative = ff_lncc_derivative(sum, voxel.mean[0], voxel.mean[1], gain);
        ff_prefetch(derivatives + i, out.ahead);
        ff_store(derivatives + i, is_system ? derivative : derivative * c->scale[side]);
        if (is_system) ff_store(curvatures + i, gain * sum.beta);
    }
    if (is_system)
        ff_gauss_newton_row(pair, t->image->item, t->image->channel, at, length, c->scale[side],
                            derivatives, curvatures);
    for (ptrdiff_t i = 0; !has_vectors(out) && i < out.length; i++)
        out.first[i * out.step] = derivatives[i];
}

/* `plane` has been summed along axis 0. */
static void write_plane(const tile *t, int side, ptrdiff_t z, ff_vec *plane) {
    const tile_axis *axis = &t->axis[1];
    const span summed = widened(axis->own, axis->radius);
    const ring rows = {plane, t->columns * COEFFICIENTS, length_of(summed), summed.first};
    const ptrdiff_t stride = COEFFICIENTS * t->pitch;
    const ptrdiff_t skipped = t->axis[2].own.first - t->axis[2].boxes.first;
    ff_vec *sums = t->row_sums + t->margin;
    fill_halo(axis, &rows, summed, 0, t->columns);
    for (ptrdiff_t y = axis->own.first; y < axis->own.end;) {
        const block_part part = part_from(axis, y, axis->own.end);
        const int count = part.count;
        list_lines(&rows, y, count, axis->radius, t->lines);
        sum_coefficients(
            (window_block){t->lines, 0, t->columns, part, 2 * axis->radius + 1, sums, stride}, 1,
            t->pitch);
        for (int i = 0; i < count; i++) fill_row_halo(t, (ff_real *)(sums + i * stride));
        for (int i = 0; i < count; i++)
            write_row(t, side, z, y + i, (ff_real *)(sums + i * stride) + skipped);
        y += count;
    }
}

/* The planes from z, whose boxes have been computed. */
static void write_block(const tile *t, int side, ptrdiff_t z, block_part part) {
    const int count = part.count;
    const tile_axis *axis = &t->axis[0];
    const ring *planes = &t->coefficients[side];
    if (axis->radius == 0) {
        write_plane(t, side, z, line_of(planes, z));
        return;
    }
    const ptrdiff_t offset = coefficient_row(t, t->axis[1].boxes.first);
    const ptrdiff_t columns = length_of(t->axis[1].boxes) * t->columns;
    const span added = {z == axis->own.first ? z - axis->radius : z + axis->radius,
                        z + count + axis->radius};
    fill_halo(axis, planes, added, offset, columns);
    list_lines(planes, z, count, axis->radius, t->lines);
    sum_coefficients((window_block){t->lines, offset, columns, part, 2 * axis->radius + 1,
                                    t->plane_sums + offset, coefficient_plane(t)},
                     COEFFICIENTS, 1);
    for (int i = 0; i < count; i++)
        write_plane(t, side, z + i, t->plane_sums + i * coefficient_plane(t));
}

#endif
