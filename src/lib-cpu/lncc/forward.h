/* From voxels to the value and coefficients of each box, along axes 2, 1 and 0 in turn. */
#ifndef FF_CPU_LNCC_FORWARD_H
#define FF_CPU_LNCC_FORWARD_H

#include "lib-cpu/simd/widen.h"
#include "windows.h"

FF_INLINE bool has_holes(const tile *t) {
    return t->fields == COUNTED_MOMENTS;
}

static void sum_lines(const tile *t, const window_block *block) {
    if (has_holes(t)) {
        sum_moments(true, *block);
    } else {
        sum_moments(false, *block);
    }
}

/* Near a face, a line of the extended images may repeat one that the ring still holds. */
FF_INLINE const ff_vec *earlier_copy(const tile_axis *axis, const ring *r, ptrdiff_t at) {
    if (at > axis->radius && at < axis->size) return NULL;
    ptrdiff_t back = 0;
    if (axis->bound == FF_BOUND_ZERO) back = at < 0 || at > axis->size;
    if (axis->bound == FF_BOUND_REPLICATE) back = at <= 0 || at >= axis->size;
    if (axis->bound == FF_BOUND_DCT1 || axis->bound == FF_BOUND_DCT2)
        back = ff_bound_phase(axis->bound, 2 * at - ff_bound_mirror(axis->bound, axis->size),
                              axis->size);
    if (back == 0 && ff_bound_repeats(axis->bound)) back = ff_bound_period(axis->bound, axis->size);
    return back > 0 && back < r->size && at - back >= r->first ? line_of(r, at - back) : NULL;
}

FF_INLINE void copy_line(const ring *r, ptrdiff_t at, const ff_vec *from) {
    memcpy(line_of(r, at), from, (size_t)r->stride * sizeof *from);
}

/* Each row is loaded one step early, since a load waits for any pending stores that it spans. */
static void sum_plane(tile *t, ptrdiff_t z) {
    const ff_vec *copy = earlier_copy(&t->axis[0], &t->planes, z);
    if (copy) {
        copy_line(&t->planes, z, copy);
        return;
    }
    const tile_axis *axis = &t->axis[1];
    const ptrdiff_t row = t->columns * t->fields;
    ff_vec *current = t->dense, *following = current + VOXEL_ROWS / 2 * t->pitch;
    ff_vec *plane = line_of(&t->planes, z);
    ptrdiff_t next = t->rows.first;
    load_voxels(t, z, next, current);
    for (ptrdiff_t y = axis->boxes.first; y < axis->boxes.end;) {
        const block_part part = part_from(axis, y, axis->boxes.end);
        for (; next < y + part.count + axis->radius; next++) {
            const ff_vec *following_copy = earlier_copy(axis, &t->rows, next + 1);
            if (!following_copy && next + 1 < axis->boxes.end + axis->radius)
                load_voxels(t, z, next + 1, following);
            if (copy) {
                copy_line(&t->rows, next, copy);
            } else if (has_holes(t)) {
                sum_voxels(true, t, current, line_of(&t->rows, next));
            } else {
                sum_voxels(false, t, current, line_of(&t->rows, next));
            }
            FF_SWAP(current, following);
            copy = following_copy;
        }
        list_lines(&t->rows, y, part.count, axis->radius, t->lines);
        sum_lines(t, &(window_block){t->lines, 0, t->columns, part, 2 * axis->radius + 1,
                                     plane + (y - axis->boxes.first) * row, row});
        y += part.count;
    }
}

/* Each box's normalised weight, times its multiplicity along axis 2. */
static const ff_vec *load_weights(const tile *t, ptrdiff_t z, ptrdiff_t y) {
    const ff_operand *weight = &t->job->pair.weight;
    if (!weight->data) return t->repeats;
    const int64_t at[3] = {ff_fold(t->axis[0].bound, z, t->axis[0].size).index,
                           ff_fold(t->axis[1].bound, y, t->axis[1].size).index, 0};
    ff_vec *row = t->dense + VOXEL_ROWS * t->pitch;
    const source_row from = {ff_lncc_voxel(weight, t->image, at), weight->stride[2],
                             look_ahead(t, weight), t->c.weight_scale, 0};
    load_rows(t, &from, 1, t->axis[2].boxes, row);
    for (ptrdiff_t v = 0; v < t->columns; v++) row[v] *= t->repeats[v];
    return row;
}

FF_INLINE ff_real multiplicity_of(const tile *t, ptrdiff_t z, ptrdiff_t y) {
    return (ff_real)(ff_box_multiplicity(t->axis[0].bound, z, t->axis[0].size) *
                     ff_box_multiplicity(t->axis[1].bound, y, t->axis[1].size));
}

/* Where row y starts in a plane of coefficients. */
FF_INLINE ptrdiff_t coefficient_row(const tile *t, ptrdiff_t y) {
    return (y - t->axis[1].own.first + t->axis[1].radius) * t->columns * COEFFICIENTS;
}

/* As ff_lncc_totals, for the rows that one plane has in a cell. */
typedef struct {
    ff_vec value, by_floor[2];
} lane_totals;

FF_INLINE void evaluate_row(bool is_counted, const tile *t, ptrdiff_t z, ptrdiff_t y,
                            const ff_vec *moments, lane_totals *totals) {
    const ff_lncc_constants c = t->c;
    const ff_vec *weights = load_weights(t, z, y), *shares = t->shares;
    const ff_real times = multiplicity_of(t, z, y);
    const ptrdiff_t columns = t->columns;
    ff_vec *to[2] = {NULL, NULL};
    FF_UNROLL
    for (int side = 0; side < 2; side++)
        if (t->coefficients[side].lines)
            to[side] = line_of(&t->coefficients[side], z) + coefficient_row(t, y);
    lane_totals sum = {0};
    for (ptrdiff_t v = 0; v < columns; v++, moments += EQUAL_MOMENTS + is_counted) {
        const ff_lncc_box box =
            ff_lncc_box_of(is_counted, &c, load_moments(is_counted, moments), times * weights[v]);
        sum.value = ff_madd(shares[v], box.value, sum.value);
        FF_UNROLL
        for (int side = 0; side < 2; side++) {
            if (!to[side]) continue;
            sum.by_floor[side] = ff_madd(shares[v], box.by_floor[side], sum.by_floor[side]);
            store_coefficients(to[side] + v * COEFFICIENTS, 1, box.of[side]);
        }
    }
    if (!holds(t->axis[1].own, y)) return;
    const ff_real share = 1 / times;
    totals->value += share * sum.value;
    totals->by_floor[0] += share * sum.by_floor[0];
    totals->by_floor[1] += share * sum.by_floor[1];
}

FF_INLINE double sum_lanes(ff_vec x) {
    ff_wide wide = ff_widen(x, 0);
    FF_UNROLL
    for (int half = 1; half < FF_HALVES; half++) wide += ff_widen(x, half);
    double sum = wide[0];
    FF_UNROLL_FULLY
    for (int lane = 1; lane < FF_WIDE_LANES; lane++) sum += wide[lane];
    return sum;
}

/* Moves the totals of `count` planes from z to the cells that hold their row y. */
static void flush_totals(const tile *t, ptrdiff_t z, int count, ptrdiff_t y, lane_totals *totals) {
    const int64_t *extent = t->plan->cell_extent, *cells = t->plan->cells;
    const ptrdiff_t in_plane = y / FF_LNCC_CELL_ROWS * cells[2] + t->axis[2].own.first / extent[2];
    for (int i = 0; i < count; i++) {
        if (!holds(t->axis[0].own, z + i)) continue;
        const ff_lncc_totals sum = {
            sum_lanes(totals[i].value),
            {sum_lanes(totals[i].by_floor[0]), sum_lanes(totals[i].by_floor[1])}};
        const ptrdiff_t cell = (z + i) / extent[0] * cells[1] * cells[2] + in_plane;
        ff_add_totals(&t->image->partials[cell].totals, sum);
        totals[i] = (lane_totals){0};
    }
}

/* The next planes of boxes. */
static void evaluate_block(tile *t, block_part part) {
    const int radius = t->axis[0].radius, count = part.count;
    const span rows = t->axis[1].boxes, own = t->axis[1].own;
    const ptrdiff_t z = t->next_box, row = t->columns * t->fields;
    while (t->next_plane < z + count + radius) sum_plane(t, t->next_plane++);
    list_lines(&t->planes, z, count, radius, t->lines);
    window_block block = {t->lines, 0, t->columns, part, 2 * radius + 1, t->box_rows, row};
    lane_totals totals[MAX_BLOCK];
    for (int i = 0; i < count; i++) totals[i] = (lane_totals){0};
    for (ptrdiff_t y = rows.first; y < rows.end; y++, block.offset += row) {
        if (radius > 0) sum_lines(t, &block);
        const ff_vec *moments = radius > 0 ? t->box_rows : t->lines[0] + block.offset;
        for (int i = 0; i < count; i++) {
            if (has_holes(t)) {
                evaluate_row(true, t, z + i, y, moments + i * row, &totals[i]);
            } else {
                evaluate_row(false, t, z + i, y, moments + i * row, &totals[i]);
            }
        }
        if (holds(own, y) && ((y + 1) % FF_LNCC_CELL_ROWS == 0 || y + 1 == own.end))
            flush_totals(t, z, count, y, totals);
    }
    t->next_box += count;
}

/* Computes the tile's boxes that are before plane `end`. Their blocks are a radius ahead of the
 * voxels', so that each block of voxels needs one more of boxes. */
static void evaluate_boxes(tile *t, ptrdiff_t end) {
    const tile_axis *axis = &t->axis[0];
    end = ff_min(end, axis->boxes.end);
    while (t->next_box < end)
        evaluate_block(t, part_from(axis, t->next_box - axis->radius, end - axis->radius));
}

#endif
