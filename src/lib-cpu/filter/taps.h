/* filter: correlation of a block, tap by tap. Loads limit the speed, so taps share them: across
 * rows in a sliding window of registers, and along a row by shuffles. */
#ifndef FF_CPU_FILTER_TAPS_H
#define FF_CPU_FILTER_TAPS_H

#include "block.h"
#include "terms.h"

enum {
    CHUNK = 4, /* vectors of a row that are summed together */
    MAX_RADIUS = 4
};

/* The constants that an inner loop is built for. */
typedef struct {
    bool along, is_dense;
    int parity;
    int radius; /* if not 0, the kernel is symmetric with this radius, and has no zero */
} form;

FF_INLINE ptrdiff_t count_terms(form f, const term_list *terms) {
    return f.radius ? f.radius + 1 : terms->count;
}

FF_INLINE ptrdiff_t tap_of(form f, const term_list *terms, ptrdiff_t t) {
    return f.radius ? t : f.is_dense ? terms->at->tap + t : terms->at[t].tap;
}

FF_INLINE ptrdiff_t mirror_of(form f, const term_list *terms, ptrdiff_t t) {
    if (!f.parity) return tap_of(f, terms, t);
    return (f.radius ? 2 * f.radius : terms->last) - tap_of(f, terms, t);
}

/* Along a row, the samples of a pair come halved. */
FF_INLINE ff_vec load_tap(form f, const ff_real *from) {
    return f.parity && !f.along ? ff_load(from) * 0.5F : ff_load(from);
}

FF_INLINE ff_vec add_term(form f, ff_vec sum, ff_vec tap, ff_vec mirror, term t) {
    const ff_vec value = !f.parity ? tap : f.parity > 0 ? tap + mirror : tap - mirror;
    return ff_madd(value, ff_splat(t.weight), sum);
}

/* Otherwise gcc loads it again for each use. */
FF_INLINE ff_vec load_once(const ff_real *from) {
    typedef ff_vec unaligned __attribute__((aligned(sizeof(ff_real)), may_alias));
    return *(const volatile unaligned *)from;
}

/* Given v[0], the vector at `row`, gets the next four along it. */
FF_INLINE void shift_four_times(ff_vec v[5], const ff_real *row) {
    v[4] = load_once(row + 4);
#if FF_REAL_BITS == 32
    v[2] = FF_SHUFFLE(v[0], v[4], 2, 3, 4, 5);
    v[1] = FF_SHUFFLE(v[0], v[2], 1, 2, 5, 6);
    v[3] = FF_SHUFFLE(v[2], v[4], 1, 2, 5, 6);
#else
    v[2] = load_once(row + 2);
    v[1] = FF_SHUFFLE(v[0], v[2], 1, 2);
    v[3] = FF_SHUFFLE(v[2], v[4], 1, 2);
#endif
}

/* Adds four dense terms along a row of one channel. */
FF_INLINE ff_vec add_four_terms(form f, ff_vec sum, const ff_real *tap, const ff_real *mirror,
                                const term *terms) {
    ff_vec low[5] = {load_once(tap)}, high[5] = {f.parity ? load_once(mirror - 4) : sum};
    shift_four_times(low, tap);
    if (f.parity) shift_four_times(high, mirror - 4);
    FF_UNROLL
    for (int i = 0; i < 4; i++) sum = add_term(f, sum, low[i], high[4 - i], terms[i]);
    return sum;
}

/* All the terms of a constant radius, likewise. */
FF_INLINE ff_vec sum_short_kernel(form f, const ff_real *row, const term *terms) {
    ff_vec v[2 * MAX_RADIUS + 1] = {load_once(row)}, sum = {0};
    shift_four_times(v, row);
    if (f.radius > 2) shift_four_times(v + 4, row + 4);
    FF_UNROLL_FULLY
    for (int t = 0; t <= f.radius; t++) sum = add_term(f, sum, v[t], v[2 * f.radius - t], terms[t]);
    return sum;
}

/* Some vectors of result j. */
FF_INLINE void sum_chunk(form f, int vectors, const term_list *terms, const block *b, ptrdiff_t j,
                         ptrdiff_t x) {
    const ff_real *const *from = b->from + j;
    const ptrdiff_t count = count_terms(f, terms), offset = b->offset + x;
    const bool shifts = f.along && f.is_dense && b->step == 1;
    ff_vec sum[CHUNK] = {0};
    ptrdiff_t t = 0;
    prefetch_chunk(b->next, j, x, vectors);
    if (shifts && f.radius > 1) {
        FF_UNROLL
        for (int v = 0; v < vectors; v++)
            sum[v] = sum_short_kernel(f, *from + offset + v * FF_LANES, terms->at);
        t = count;
    }
    for (; shifts && !f.radius && t + 4 <= count; t += 4) {
        const ff_real *tap = *from + offset + tap_of(f, terms, t);
        const ff_real *mirror = *from + offset + mirror_of(f, terms, t);
        FF_UNROLL
        for (int v = 0; v < vectors; v++)
            sum[v] =
                add_four_terms(f, sum[v], tap + v * FF_LANES, mirror + v * FF_LANES, terms->at + t);
    }
    for (; t < count; t++) {
        const ptrdiff_t i = tap_of(f, terms, t), k = mirror_of(f, terms, t);
        const ff_real *tap = (f.along ? *from + i * b->step : from[i]) + offset;
        const ff_real *mirror = (f.along ? *from + k * b->step : from[k]) + offset;
        FF_UNROLL
        for (int v = 0; v < vectors; v++)
            sum[v] = add_term(f, sum[v], load_tap(f, tap + v * FF_LANES),
                              load_tap(f, mirror + v * FF_LANES), terms->at[t]);
    }
    ff_real *to = b->to.at + j * b->to.pitch + x;
    FF_UNROLL
    for (int v = 0; v < vectors; v++) ff_store(to + v * FF_LANES, sum[v]);
}

/* A result at a time. The last vector of a row overlaps the one before. */
FF_INLINE void sum_rows(form f, const term_list *terms, const block *b) {
    const ptrdiff_t width = b->to.width;
    for (ptrdiff_t j = 0; j < b->count; j++) {
        ptrdiff_t x = 0;
        for (; x + CHUNK * FF_LANES <= width; x += CHUNK * FF_LANES)
            sum_chunk(f, CHUNK, terms, b, j, x);
        for (; x < width; x += FF_LANES) sum_chunk(f, 1, terms, b, j, ff_min(x, width - FF_LANES));
    }
}

/* As many results as the registers hold, with two windows of rows. */
#if defined(__x86_64__) && FF_VECTOR_BYTES < 64
enum { SLIDE = 4 };
#else
enum { SLIDE = 8 };
#endif

/* One vector of SLIDE results, for dense terms across rows. Each term moves the window of its taps
 * on by a row, and that of their mirror images back. Unrolling turns the moves into renaming. */
FF_INLINE void slide_windows(form f, const term_list *terms, const block *b, ptrdiff_t j,
                             ptrdiff_t x) {
    const ff_real *const *taps = b->from + j + tap_of(f, terms, 0);
    const ff_real *const *mirrors = b->from + j + mirror_of(f, terms, 0);
    const ptrdiff_t count = count_terms(f, terms), offset = b->offset + x;
    ff_vec sum[SLIDE] = {0}, low[SLIDE], high[SLIDE] = {0};
    FF_UNROLL_FULLY
    for (int i = 1; i < SLIDE; i++) {
        low[i - 1] = load_tap(f, taps[i - 1] + offset);
        high[i] = load_tap(f, mirrors[i] + offset);
    }
    for (ptrdiff_t t = 0; t < count;) {
        FF_UNROLL_FULLY
        for (int u = 0; u < SLIDE; u++) {
            low[(u + SLIDE - 1) % SLIDE] = load_tap(f, taps[t + SLIDE - 1] + offset);
            if (f.parity) high[(SLIDE - u) % SLIDE] = load_tap(f, mirrors[-t] + offset);
            FF_UNROLL_FULLY
            for (int i = 0; i < SLIDE; i++)
                sum[i] = add_term(f, sum[i], low[(i + u) % SLIDE], high[(i + SLIDE - u) % SLIDE],
                                  terms->at[t]);
            if (++t == count) break;
        }
    }
    ff_real *to = b->to.at + j * b->to.pitch + x;
    FF_UNROLL_FULLY
    for (int i = 0; i < SLIDE; i++, to += b->to.pitch) {
        ff_store(to, sum[i]);
        FF_OPAQUE(to);
    }
}

/* A whole group across rows. The vectors of a cache line take turns to prefetch it in each row. */
FF_INLINE void sum_group(form f, const term_list *terms, const block *b) {
    enum { TURNS = FF_LINE_REALS / FF_LANES, ROWS = SLIDE / TURNS };
    const ptrdiff_t width = b->to.width;
    for (ptrdiff_t x = 0, turn = 0; x < width; x += FF_LANES, turn = (turn + 1) & (TURNS - 1)) {
        FF_KEEP_ROLLED
        for (ptrdiff_t j = 0; j < FF_FILTER_GROUP; j += SLIDE) {
            ptrdiff_t ahead = x * b->next.element + (j + turn * ROWS) * b->next.pitch;
            FF_UNROLL_FULLY
            for (int i = 0; i < ROWS; i++, ahead += b->next.pitch) {
                ff_prefetch(b->next.at, ahead);
                FF_OPAQUE(ahead);
            }
            slide_windows(f, terms, b, j, ff_min(x, width - FF_LANES));
        }
    }
}

/* The copies are known not to change with the stores, so they stay in registers. */
FF_INLINE void run_form(form f, term_list terms, block b) {
    term few[MAX_RADIUS + 1];
    if (f.radius) terms.at = memcpy(few, terms.at, (f.radius + 1) * sizeof *few);
    if (f.is_dense && !f.along) {
        sum_group(f, &terms, &b);
    } else {
        sum_rows(f, &terms, &b);
    }
}

/* X(..., name, parity, radius), in the order that sum_terms looks them up. */
#define EACH_PARITY(X, ...) \
    X(__VA_ARGS__, antisymmetric, -1, 0) X(__VA_ARGS__, any, 0, 0) X(__VA_ARGS__, symmetric, 1, 0)
#if FF_IS_TUNED
#define EACH_RADIUS(X, ...)  \
    X(__VA_ARGS__, r1, 1, 1) \
    X(__VA_ARGS__, r2, 1, 2) X(__VA_ARGS__, r3, 1, 3) X(__VA_ARGS__, r4, 1, 4)
#else
#define EACH_RADIUS(X, ...)
#endif
#define DENSE_FORMS(X, way, along) EACH_PARITY(X, way, along, true) EACH_RADIUS(X, way, along, true)
#define SPARSE_FORMS(X, way, along) EACH_PARITY(X, sparse_##way, along, false)

#define DEFINE_LOOP(way, along, is_dense, name, parity, radius)        \
    static void way##_##name(const term_list *terms, const block *b) { \
        run_form((form){along, is_dense, parity, radius}, *terms, *b); \
    }
#define LIST_LOOP(way, along, is_dense, name, ...) way##_##name,

DENSE_FORMS(DEFINE_LOOP, across, false)
DENSE_FORMS(DEFINE_LOOP, along, true)
SPARSE_FORMS(DEFINE_LOOP, across, false)
SPARSE_FORMS(DEFINE_LOOP, along, true)

static void sum_terms(const term_list *terms, const block *b) {
    typedef void inner_loop(const term_list *, const block *);
    static inner_loop *const loops[2][2][3 + MAX_RADIUS] = {
        {{SPARSE_FORMS(LIST_LOOP, across, false)}, {SPARSE_FORMS(LIST_LOOP, along, true)}},
        {{DENSE_FORMS(LIST_LOOP, across, false)}, {DENSE_FORMS(LIST_LOOP, along, true)}}};
    const bool along = b->step > 0,
               is_dense = terms->is_dense && (along || b->count == FF_FILTER_GROUP);
    const ptrdiff_t radius = terms->count - 1;
    const bool has_radius = FF_IS_TUNED && is_dense && terms->parity > 0 && radius <= MAX_RADIUS &&
                            terms->last == 2 * radius;
    loops[is_dense][along][1 + terms->parity + (has_radius ? radius : 0)](terms, b);
}

/* A long kernel goes in parts, whose rows fit in L1, and which are added by Kahan's method. */
static void sum_many_terms(const term_list *terms, const block *b) {
    const ptrdiff_t width = ff_min(b->to.width, CHUNK * FF_LANES);
    for (ptrdiff_t next = 0; next < b->to.width; next += width) {
        const ptrdiff_t x = ff_min(next, b->to.width - width);
        ff_vec total[FF_FILTER_GROUP * CHUNK] = {0}, excess[FF_FILTER_GROUP * CHUNK] = {0};
        ff_vec sum[FF_FILTER_GROUP * CHUNK] = {0};
        block chunk = *b;
        chunk.offset += x;
        chunk.to = (row_set){(ff_real *)sum, CHUNK * FF_LANES, width};
        chunk.next.at += x * chunk.next.element;
        for (ptrdiff_t t = 0; t < terms->count; t += FF_SUM_BLOCK) {
            term_list part = *terms;
            part.at += t;
            part.count = ff_min(terms->count - t, FF_SUM_BLOCK);
            sum_terms(&part, &chunk);
            for (int v = 0; v < b->count * CHUNK; v++)
                excess[v] = ff_add_block(&total[v], sum[v] - excess[v]);
        }
        for (ptrdiff_t j = 0; j < b->count; j++)
            memcpy(b->to.at + j * b->to.pitch + x, total + j * CHUNK, width * sizeof(ff_real));
    }
}

/* The last group overlaps the one before, as a whole one is quicker. */
static void correlate_block(const term_list *terms, const block *b) {
    for (ptrdiff_t next = 0; next < b->count; next += FF_FILTER_GROUP) {
        const ptrdiff_t j = ff_max(0, ff_min(next, b->count - FF_FILTER_GROUP));
        block group = *b;
        group.from += j;
        group.to.at += j * b->to.pitch;
        group.next.at += j * b->next.pitch;
        group.count = ff_min(b->count - j, FF_FILTER_GROUP);
        (terms->count <= FF_SUM_BLOCK ? sum_terms : sum_many_terms)(terms, &group);
    }
}

#endif
