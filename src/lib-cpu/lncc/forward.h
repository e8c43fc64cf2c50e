/* From voxels to the value and coefficients of each box, along axes 2, 1 and 0 in turn. */
#ifndef FF_CPU_LNCC_FORWARD_H
#define FF_CPU_LNCC_FORWARD_H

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
    for (ptrdiff_t y = axis->boxes.first; y < axis->boxes.end; y += axis->block) {
        const int count = (int)ff_min(axis->block, axis->boxes.end - y);
        for (; next < y + count + axis->radius; next++) {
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
        list_lines(&t->rows, y, count, axis->radius, t->lines);
        sum_lines(t, &(window_block){t->lines, 0, t->columns, count, 2 * axis->radius + 1,
                                     plane + (y - axis->boxes.first) * row, row});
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

/* As ff_lncc_totals, for a few rows. */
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
    if (!holds(t->axis[0].own, z) || !holds(t->axis[1].own, y)) return;
    const ff_real share = 1 / times;
    totals->value += share * sum.value;
    totals->by_floor[0] += share * sum.by_floor[0];
    totals->by_floor[1] += share * sum.by_floor[1];
}

static void flush_totals(tile *t, lane_totals *totals) {
    ff_lncc_totals sum = {0};
    for (int lane = 0; lane < FF_LANES; lane++) {
        sum.value += totals->value[lane];
        sum.by_floor[0] += totals->by_floor[0][lane];
        sum.by_floor[1] += totals->by_floor[1][lane];
    }
    ff_add_totals(&t->totals, sum);
    *totals = (lane_totals){0};
}

/* The next `count` planes of boxes. */
static void evaluate_block(tile *t, int count) {
    enum { ROWS_PER_FLUSH = 32 }; /* so that rounding does not build up */
    const int radius = t->axis[0].radius;
    const span rows = t->axis[1].boxes;
    const ptrdiff_t z = t->next_box, row = t->columns * t->fields;
    while (t->next_plane < z + count + radius) sum_plane(t, t->next_plane++);
    list_lines(&t->planes, z, count, radius, t->lines);
    window_block block = {t->lines, 0, t->columns, count, 2 * radius + 1, t->box_rows, row};
    lane_totals totals = {0};
    int unflushed = 0;
    for (ptrdiff_t y = rows.first; y < rows.end; y++, block.offset += row) {
        if (radius > 0) sum_lines(t, &block);
        const ff_vec *moments = radius > 0 ? t->box_rows : t->lines[0] + block.offset;
        for (int i = 0; i < count; i++) {
            if (has_holes(t)) {
                evaluate_row(true, t, z + i, y, moments + i * row, &totals);
            } else {
                evaluate_row(false, t, z + i, y, moments + i * row, &totals);
            }
        }
        unflushed += count;
        if (unflushed < ROWS_PER_FLUSH && y + 1 < rows.end) continue;
        flush_totals(t, &totals);
        unflushed = 0;
    }
    t->next_box += count;
}

/* Computes the tile's boxes that are before plane `end`. */
static void evaluate_boxes(tile *t, ptrdiff_t end) {
    end = ff_min(end, t->axis[0].boxes.end);
    while (t->next_box < end) evaluate_block(t, (int)ff_min(t->axis[0].block, end - t->next_box));
}

#endif
