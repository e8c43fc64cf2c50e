/* filter: one axis applied to the rows of a tile, with its boundary. */
#ifndef FF_CPU_FILTER_PASS_H
#define FF_CPU_FILTER_PASS_H

#include "box.h"
#include "taps.h"

/* A transpose is the reversed kernel on an axis that is extended by zeros. Its results reach beyond
 * the axis, and are then added to the samples that the boundary puts there. */
typedef struct {
    const ff_filter_axis *axis;
    int bound;
    int64_t first; /* the offset of the first tap */
    ff_real gain;  /* a factor of all the weights */
    bool is_identity, has_prefix_sums;
    term_list terms;
    run_list runs;
    row_set results; /* in scratch */
} pass;

static pass pass_make(const ff_filter_axis *axis, ff_real gain, term *terms, row_set results) {
    pass p = {.axis = axis,
              .bound = axis->transposes ? FF_BOUND_ZERO : axis->bound,
              .first = axis->transposes ? -ff_filter_last(axis) : axis->first,
              .gain = gain,
              .is_identity = ff_filter_is_identity(axis),
              .has_prefix_sums = ff_has_prefix_sums(axis),
              .results = results};
    if (p.has_prefix_sums) p.runs = list_runs(axis, gain);
    if (!p.has_prefix_sums) p.terms = list_terms(terms, axis, gain);
    return p;
}

/* The positions of the results that a segment needs. */
FF_INLINE ff_span results_of(const pass *p, ff_span segment) {
    if (p->axis->transposes && segment.begin == 0) segment.begin = p->axis->first;
    if (p->axis->transposes && segment.end == p->axis->n) segment.end += ff_filter_last(p->axis);
    return segment;
}

/* The positions that those results read. */
FF_INLINE ff_span window_of(const pass *p, ff_span segment) {
    const ff_span results = results_of(p, segment);
    return (ff_span){results.begin + p->first, results.end + p->first + p->axis->count - 1};
}

/* The first position from k on that is beyond the axis. */
FF_INLINE int64_t skip_axis(int64_t k, int64_t n) {
    return k >= 0 && k < n ? n : k;
}

/* `at` has the first of the results, and each is `width` reals, `pitch` after the one before. */
static void fold_results(const pass *p, ff_span results, ff_real *at, ptrdiff_t pitch,
                         ptrdiff_t width) {
    const int64_t n = p->axis->n;
    for (int64_t k = skip_axis(results.begin, n); k < results.end; k = skip_axis(k + 1, n)) {
        const ff_folded image = ff_fold(p->axis->bound, k, n);
        if (image.sign == 0) continue;
        ff_real *to = at + (image.index - results.begin) * pitch;
        const ff_real *from = at + (k - results.begin) * pitch, sign = (ff_real)image.sign;
        if (width >= FF_LANES) ff_add_row(to, from, sign, width);
        for (ptrdiff_t i = 0; width < FF_LANES && i < width; i++) to[i] += sign * from[i];
    }
}

/* Filters across the rows of a segment's window, and returns where the results are: in b.to, or in
 * scratch, `margin` reals into each row. Scratch takes those that need folding, and the partial
 * sums of a box whose rows would evict each other from the cache. */
static row_set filter_across(const pass *p, ff_span segment, block b, ptrdiff_t margin) {
    const ff_span results = results_of(p, segment);
    const bool conflicts = p->has_prefix_sums && b.to.pitch * sizeof(ff_real) % L1_WAY_BYTES == 0;
    if (!b.to.at || p->axis->transposes || conflicts)
        b.to = (row_set){p->results.at + margin, p->results.pitch, ff_max(b.to.width, FF_LANES)};
    b.count = results.end - results.begin;
    if (p->has_prefix_sums) box_across(&p->runs, &b);
    if (!p->has_prefix_sums) correlate_block(&p->terms, &b);
    if (p->axis->transposes) fold_results(p, results, b.to.at, b.to.pitch, b.to.width);
    b.to.at += (segment.begin - results.begin) * b.to.pitch;
    return b.to;
}

/* Sets a vec128 in each row to `sign` times others of its reals: those from `shift` on, in a
 * direction of 1 or -1, or only that one if the direction is 0. */
FF_INLINE void pad_vec128(row_set rows, ptrdiff_t count, ptrdiff_t shift, int direction, int sign) {
    for (ff_real *to = rows.at; count-- > 0; to += rows.pitch) {
        ff_vec128 v = {0};
        if (sign && direction > 0) v = ff_load_vec128(to + shift, FF_LANES_128);
        if (sign && direction < 0)
            v = reversed(ff_load_vec128(to + shift + 1 - FF_LANES_128, FF_LANES_128));
        if (sign && direction == 0) v = to[shift] - v;
        ff_store_vec128(to, FF_LANES_128, v * (ff_real)sign);
    }
}

/* The same for a whole vector. */
FF_INLINE void pad_vector(row_set rows, ptrdiff_t count, ptrdiff_t shift, int direction, int sign) {
    for (ff_real *to = rows.at; count-- > 0; to += rows.pitch) {
        ff_vec v = {0};
        if (sign && direction > 0) v = ff_load(to + shift);
        if (sign && direction < 0) v = reversed_vector(ff_load(to + shift + 1 - FF_LANES));
        if (sign && direction == 0) v = ff_splat(to[shift]);
        ff_store(to, v * (ff_real)sign);
    }
}

/* And for the channels of one column. */
FF_INLINE void pad_column(row_set rows, ptrdiff_t count, ptrdiff_t shift, ptrdiff_t channels,
                          int sign) {
    for (; channels >= FF_LANES_128; channels -= FF_LANES_128, rows.at += FF_LANES_128)
        pad_vec128(rows, count, shift, 1, sign);
    for (; channels > 0; channels--, rows.at++)
        for (ptrdiff_t i = 0; i < count * rows.pitch; i += rows.pitch)
            rows.at[i] = sign ? (ff_real)sign * rows.at[i + shift] : 0;
}

/* Whether `length` columns from k have the sign of its image, and follow it in a direction. */
FF_INLINE bool follows_image(const pass *p, int64_t k, ff_folded image, int direction, int length) {
    const ff_folded last = ff_fold(p->bound, k + length - 1, p->axis->n);
    return last.sign == image.sign && last.index == image.index + direction * (length - 1);
}

/* Fills in some columns beyond the axis. `rows` starts at the first of them. */
static void pad_rows(const pass *p, ff_span columns, row_set rows, ptrdiff_t count,
                     ptrdiff_t channels) {
    const int bound = p->bound;
    const int direction = !ff_bound_repeats(bound) ? 0 : bound == FF_BOUND_DFT ? 1 : -1;
    for (int64_t k = columns.begin, done = 0; k < columns.end; k += done) {
        const ff_folded image = ff_fold(bound, k, p->axis->n);
        const ptrdiff_t shift = (image.index - k) * channels;
        const int64_t most = channels == 1 ? columns.end - k : 1;
        if (most >= FF_LANES && follows_image(p, k, image, direction, FF_LANES)) {
            pad_vector(rows, count, shift, direction, image.sign);
            done = FF_LANES;
        } else if (most >= FF_LANES_128 && follows_image(p, k, image, direction, FF_LANES_128)) {
            pad_vec128(rows, count, shift, direction, image.sign);
            done = FF_LANES_128;
        } else {
            pad_column(rows, count, shift, channels, image.sign);
            done = 1;
        }
        rows.at += done * channels;
    }
}

/* As filter_across, but along at most a group of padded rows. */
static row_set filter_along(const pass *p, ff_span segment, block b, const comb_scratch *scratch) {
    const ff_span results = results_of(p, segment);
    if (!b.to.at || p->axis->transposes)
        b.to = (row_set){p->results.at, p->results.pitch,
                         whole_vectors((results.end - results.begin) * b.step)};
    if (p->has_prefix_sums) box_along(&p->runs, &b, scratch);
    if (!p->has_prefix_sums) correlate_block(&p->terms, &b);
    for (ptrdiff_t j = 0; p->axis->transposes && j < b.count; j++)
        fold_results(p, results, b.to.at + j * b.to.pitch, b.step, b.step);
    b.to.at += (segment.begin - results.begin) * b.step;
    return b.to;
}

#endif
