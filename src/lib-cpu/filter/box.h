/* filter: the mean of a long box, in three additions a result, by van Herk's method.
 *
 * The windows of up to `count` consecutive results all hold one row. Each is a suffix that ends
 * there, plus a prefix of what follows. So nothing is subtracted, and no error or NaN is carried
 * from one window to another. */
#ifndef FF_CPU_FILTER_BOX_H
#define FF_CPU_FILTER_BOX_H

#include "block.h"
#include "plan.h"

enum { BOX_CHUNK = 4 };

/* A box's runs of equal taps, in the order in which they are applied. */
typedef struct {
    ff_filter_run at[FF_FILTER_RUNS];
} run_list;

static run_list list_runs(const ff_filter_axis *axis, ff_real gain) {
    run_list runs;
    for (int r = 0; r < FF_FILTER_RUNS; r++) {
        runs.at[r] = axis->run[axis->transposes ? FF_FILTER_RUNS - 1 - r : r];
        runs.at[r].weight *= gain;
    }
    return runs;
}

/* Adds up `count` rows, from row `start` in a direction. The sum that reaches row i goes to result
 * i - shift, if that is below `results`. */
FF_INLINE void scan_rows(int vectors, const block *b, ptrdiff_t x, ff_real weight, ptrdiff_t start,
                         ptrdiff_t count, int direction, ptrdiff_t shift, ptrdiff_t results,
                         bool adds) {
    ff_vec total[BOX_CHUNK] = {0}, sum[BOX_CHUNK] = {0};
    for (ptrdiff_t k = 1, i = start; k <= count; k++, i += direction) {
        const ff_real *row = b->from[i] + b->offset + x;
        FF_UNROLL
        for (int v = 0; v < vectors; v++) {
            sum[v] = ff_madd(ff_load(row + v * FF_LANES), ff_splat(weight), sum[v]);
            if (k % 64 == 0) sum[v] = -ff_add_block(&total[v], sum[v]);
        }
        if (i - shift >= results) continue;
        ff_real *to = b->to.at + (i - shift) * b->to.pitch + x;
        if (direction < 0) prefetch_chunk(b->next, i - shift, x, vectors);
        FF_UNROLL
        for (int v = 0; v < vectors; v++) {
            const ff_vec value = total[v] + sum[v];
            ff_store(to + v * FF_LANES, adds ? ff_load(to + v * FF_LANES) + value : value);
        }
    }
}

FF_INLINE void box_chunk(int vectors, const run_list *runs, const block *b, ptrdiff_t x) {
    ptrdiff_t tap = 0;
    bool adds = false;
    for (int r = 0; r < FF_FILTER_RUNS; tap += runs->at[r++].count) {
        const ptrdiff_t count = runs->at[r].count;
        const ff_real weight = (ff_real)runs->at[r].weight;
        if (count == 0 || weight == 0) continue;
        for (ptrdiff_t j = 0; j < b->count; j += count) {
            const ptrdiff_t end = ff_min(j + count, b->count), shared = tap + j + count - 1;
            scan_rows(vectors, b, x, weight, shared, count, -1, tap, end, adds);
            scan_rows(vectors, b, x, weight, shared + 1, end - j - 1, 1, shared - j, end, true);
        }
        adds = true;
    }
}

static void box_across(const run_list *runs, const block *given) {
    const block b = *given;
    ptrdiff_t x = 0;
    for (; x + BOX_CHUNK * FF_LANES <= b.to.width; x += BOX_CHUNK * FF_LANES)
        box_chunk(BOX_CHUNK, runs, &b, x);
    for (; x < b.to.width; x += FF_LANES) box_chunk(1, runs, &b, ff_min(x, b.to.width - FF_LANES));
}

/* `count` equal taps, `step` reals apart. */
typedef struct {
    const ff_real *from;
    ptrdiff_t count, step;
    ff_real weight;
} comb;

/* Rows for the partial sums of a comb, and a table of pointers. */
typedef struct {
    row_set rows;
    const ff_real **table;
} comb_scratch;

FF_INLINE void add_taps(ff_terms *sum, comb c, ff_real *to, ptrdiff_t length) {
    for (ptrdiff_t t = 0; t < c.count; t++) {
        if (sum->count == FF_MAX_SUMMED) ff_terms_flush(sum, to, length);
        ff_terms_add(sum, c.from + t * c.step, c.weight);
    }
}

/* Adds a comb to a sum of rows. Sums of four taps make a comb with four times the step. From a
 * step of two vectors, the row is viewed as rows of one step, and the comb is a box across them. */
static void add_comb(ff_terms *sum, comb c, ff_real *to, ptrdiff_t length,
                     const comb_scratch *scratch) {
    ff_real *partial = scratch->rows.at;
    for (; c.count > FF_MAX_SUMMED && c.step < 2 * FF_LANES; partial += scratch->rows.pitch) {
        const ptrdiff_t rest = c.count % 4, step = c.step;
        const ff_real *from = c.from;
        add_taps(sum, (comb){from + (c.count - rest) * step, rest, step, c.weight}, to, length);
        const ff_vec weight = ff_splat(c.weight);
        c = (comb){partial, c.count / 4, 4 * step, 1};
        for (ptrdiff_t i = 0; i < length + (c.count - 1) * c.step; i += FF_LANES) {
            const ff_vec even =
                ff_madd(ff_load(from + i), weight, ff_load(from + i + 2 * step) * weight);
            const ff_vec odd =
                ff_madd(ff_load(from + i + step), weight, ff_load(from + i + 3 * step) * weight);
            ff_store(partial + i, even + odd);
        }
    }
    if (c.count > FF_MAX_SUMMED) {
        const block b = {scratch->table, .to = {partial, c.step, c.step},
                         .count = ff_ceil_div(length, c.step),
                         .next = {(const char *)partial, 0, 0}};
        for (ptrdiff_t j = 0; j < b.count + c.count - 1; j++)
            scratch->table[j] = c.from + j * c.step;
        box_across(&(run_list){{{c.count, c.weight}}}, &b);
        c = (comb){partial, 1, 0, 1};
    }
    add_taps(sum, c, to, length);
}

static void box_along(const run_list *runs, const block *b, const comb_scratch *scratch) {
    for (ptrdiff_t j = 0; j < b->count; j++) {
        ff_real *to = b->to.at + j * b->to.pitch;
        const ff_real *from = b->from[j] + b->offset;
        ff_terms sum;
        ff_terms_start(&sum, 0,
                       (ptrdiff_t)((uintptr_t)b->next.at - (uintptr_t)to) + j * b->next.pitch);
        for (const ff_filter_run *run = runs->at; run < runs->at + FF_FILTER_RUNS; run++) {
            const comb c = {from, run->count, b->step, (ff_real)run->weight};
            from += c.count * c.step;
            if (c.count == 0 || c.weight == 0) continue;
            add_comb(&sum, c, to, b->to.width, scratch);
            ff_terms_flush(&sum, to, b->to.width);
        }
    }
}

#endif
