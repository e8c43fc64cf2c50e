/* filter: the SIMD leaf, which fuses the passes of a sweep.
 *
 *   input -> ring of rows -> across rows -> along rows -> ring of planes -> across planes -> output
 *
 * The rows come first, so that the halo of a band costs loads and no arithmetic. */
#include "tile.h"

static void scale_row(ff_real *to, const ff_real *from, ptrdiff_t length, ff_real factor) {
    if (factor == 1 && to == from) return;
    ff_sum_terms(to, &(ff_terms){factor != 0, {from}, {factor}, 0, 0}, length);
}

static void fill_ring_of_rows(worker *w, int64_t plane, ff_span missing, ptrdiff_t length) {
    const pass *p = &w->pass[FF_ROWS];
    ring *r = &w->ring[FF_ROWS];
    for (int64_t k = missing.begin; k < missing.end;) {
        const ff_folded image = ff_fold(p->bound, k, p->axis->n);
        if (w->reads_reals && image.sign > 0) {
            ring_add(r, input_row(w, plane, image.index));
            k++;
            continue;
        }
        ff_real *to[FF_LANES_128] = {0};
        const int count = rows_at_once(w, k, missing.end);
        for (int i = 0; i < count; i++, k++) ring_add(r, to[i] = ring_storage(r));
        if (image.sign) load_rows(w, to, plane, image.index, count);
        scale_row(*to, *to, length, (ff_real)image.sign);
    }
}

/* For rows that are not filtered across. It loads them where those results would go. */
static row_set load_segment(const worker *w, int64_t plane, ff_span rows, ptrdiff_t length) {
    const row_set results = w->pass[FF_ROWS].results;
    const ff_real gain = w->pass[FF_ROWS].gain;
    for (int64_t y = rows.begin; y < rows.end;) {
        ff_real *to[FF_LANES_128] = {0};
        const int count = rows_at_once(w, y, rows.end);
        for (int i = 0; i < count; i++)
            to[i] = results.at + w->margin + (y - rows.begin + i) * results.pitch;
        if (!w->reads_reals) load_rows(w, to, plane, y, count);
        for (int i = 0; i < count; i++, y++)
            scale_row(to[i], w->reads_reals ? input_row(w, plane, y) : to[i], length, gain);
    }
    return (row_set){results.at + w->margin, results.pitch, 0};
}

/* Filters a segment of rows across them, into `to` if it is given and the pass can. */
static row_set across_rows(worker *w, int64_t plane, ff_span rows, row_set to, upcoming next) {
    const pass *p = &w->pass[FF_ROWS];
    const ptrdiff_t length = (w->loaded.end - w->loaded.begin) * w->channels;
    if (p->is_identity) return load_segment(w, plane, rows, length);
    ring *r = &w->ring[FF_ROWS];
    const ff_span window = window_of(p, rows);
    fill_ring_of_rows(w, plane, ring_missing(r, window), length);
    if (!to.at || w->reads_reals) to.width = length;
    return filter_across(p, rows, (block){ring_window(r, window), .to = to, .next = next},
                         w->margin);
}

/* Pads a group of those rows, and likewise filters along them. */
static row_set along_rows(const worker *w, row_set rows, ptrdiff_t count, row_set to,
                          upcoming next) {
    const pass *p = &w->pass[FF_COLUMNS];
    const ff_real *from[FF_FILTER_GROUP];
    const row_set after = {rows.at + (w->loaded.end - w->loaded.begin) * w->channels, rows.pitch,
                           0};
    rows.at -= (w->loaded.begin - w->window.begin) * w->channels;
    pad_rows(p, (ff_span){w->window.begin, w->loaded.begin}, rows, count, w->channels);
    pad_rows(p, (ff_span){w->loaded.end, w->window.end}, after, count, w->channels);
    for (ptrdiff_t j = 0; j < count; j++) from[j] = rows.at + j * rows.pitch;
    return filter_along(p, w->columns, (block){from, 0, w->channels, to, count, next}, &w->comb);
}

FF_INLINE row_set rows_from(row_set rows, ptrdiff_t j) {
    if (rows.at) rows.at += j * rows.pitch;
    return rows;
}

/* The rows of the input that are loaded next, once these are done. */
static upcoming next_input(const worker *w, int64_t plane, ff_span rows) {
    const ff_segments *cut = &w->sweep->cut[FF_ROWS];
    int64_t row = rows.end + ff_filter_last(&cut->axis), column = w->loaded.begin;
    if (!w->pass[FF_PLANES].is_identity) {
        plane++;
        row = rows.begin + cut->axis.first;
    } else if (cut->count == 1) {
        const bool is_last_tile = w->columns.end == w->pass[FF_COLUMNS].axis->n;
        row = is_last_tile ? rows.end : 0;
        column = is_last_tile ? 0 : w->loaded.end;
    }
    return upcoming_at(&w->in, plane, row, column, FF_ROWS);
}

/* Filters a segment of rows within its plane, into the ring of planes or else the output. */
static void filter_rows(worker *w, int64_t plane, ff_span rows, row_set to) {
    const bool is_last = w->pass[FF_PLANES].is_identity;
    const bool has_columns = !w->pass[FF_COLUMNS].is_identity;
    const ptrdiff_t total = rows.end - rows.begin;
    const int64_t bottom = rows.begin + ff_filter_last(w->pass[FF_ROWS].axis);
    const row_set across =
        across_rows(w, plane, rows, has_columns ? (row_set){0} : to, next_input(w, plane, rows));
    for (ptrdiff_t j = 0; j < total; j += FF_FILTER_GROUP) {
        const ptrdiff_t count = ff_min(total - j, FF_FILTER_GROUP);
        const row_set place = rows_from(to, j);
        row_set done = rows_from(across, j);
        if (has_columns) {
            const upcoming next =
                is_last
                    ? upcoming_at(&w->out, plane, rows.begin + j + count, w->columns.begin, FF_ROWS)
                    : upcoming_at(&w->in, plane + 1, bottom + j, w->loaded.begin, FF_ROWS);
            done = along_rows(w, done, count, place, next);
        }
        if (done.at == place.at) continue;
        if (is_last) store_rows(w, plane, rows.begin + j, FF_ROWS, done, count);
        for (ptrdiff_t i = 0; !is_last && i < count; i++)
            memcpy(place.at + i * place.pitch, done.at + i * done.pitch,
                   w->width * sizeof(ff_real));
    }
}

/* Filters some segments of rows, in one segment of planes. */
static void filter_band(worker *w, ff_span band, ff_span planes) {
    const pass *p = &w->pass[FF_PLANES];
    const ff_segments *cut = &w->sweep->cut[FF_ROWS];
    const ff_span rows = {ff_segment(cut, band.begin).begin, ff_segment(cut, band.end - 1).end};
    const ptrdiff_t pitch = whole_vectors(w->width);
    ring *r = &w->ring[FF_PLANES];
    const ff_span window = window_of(p, planes), missing = ring_missing(r, window);
    for (int64_t k = missing.begin; k < missing.end; k++) {
        const ff_folded image = ff_fold(p->bound, k, p->axis->n);
        const row_set plane = {ring_storage(r), pitch, pitch};
        ring_add(r, plane.at);
        ring_clear(&w->ring[FF_ROWS]);
        for (int64_t s = band.begin; image.sign && s < band.end; s++) {
            const ff_span segment = ff_segment(cut, s);
            filter_rows(w, image.index, segment, rows_from(plane, segment.begin - rows.begin));
        }
        scale_row(plane.at, plane.at, (rows.end - rows.begin) * pitch, (ff_real)image.sign);
    }
    block b = {.from = ring_window(r, window)};
    for (int64_t y = rows.begin; y < rows.end; y++, b.offset += pitch) {
        b.to = output_rows(w, planes.begin, y, FF_PLANES);
        b.next = upcoming_at(&w->out, planes.begin, y + 1, w->columns.begin, FF_PLANES);
        const row_set done = filter_across(p, planes, b, 0);
        if (done.at != b.to.at)
            store_rows(w, planes.begin, y, FF_PLANES, done, planes.end - planes.begin);
    }
}

/* The units of one tile. */
static void filter_tile(worker *w, ff_span units) {
    const ff_filter_sweep *s = w->sweep;
    const ff_segments *planes = &s->cut[FF_PLANES], *rows = &s->cut[FF_ROWS];
    ring_clear(&w->ring[FF_ROWS]);
    for (int64_t unit = units.begin; unit < units.end; unit++) {
        if (w->pass[FF_PLANES].is_identity) {
            const ff_span segment = ff_segment(rows, unit);
            filter_rows(w, 0, segment, output_rows(w, 0, segment.begin, FF_ROWS));
            continue;
        }
        const int64_t first = unit / planes->count * s->band, segment = unit % planes->count;
        if (unit == units.begin || segment == 0) ring_clear(&w->ring[FF_PLANES]);
        filter_band(w, (ff_span){first, ff_min(first + s->band, rows->count)},
                    ff_segment(planes, segment));
    }
}

static void filter_units(const void *state, void *scratch, int64_t begin, int64_t end) {
    const ff_filter_sweep *s = state;
    const int64_t units = s->cut[FF_PLANES].count * ff_ceil_div(s->cut[FF_ROWS].count, s->band);
    worker w;
    start_worker(&w, s, scratch);
    for (int64_t tile = begin / units; tile * units < end; tile++) {
        start_tile(&w, tile);
        filter_tile(&w,
                    (ff_span){ff_max(begin - tile * units, 0), ff_min(end - tile * units, units)});
    }
}

const ff_filter_table FF_VARIANT(ff_filter, FF_TARGET) = {filter_units};
