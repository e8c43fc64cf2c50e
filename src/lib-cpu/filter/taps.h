/* filter: correlation of a block, tap by tap. */
#ifndef FF_CPU_FILTER_TAPS_H
#define FF_CPU_FILTER_TAPS_H

#include "block.h"
#include "plan.h"

/* In a kernel with a parity, a term is weight * (tap + parity * mirror). */
typedef struct {
    ptrdiff_t tap, mirror;
    ff_real weight;
} term;

_Static_assert(sizeof(term) <= FF_TERM_BYTES, "the plan reserves too little");

typedef struct {
    const term *at;
    ptrdiff_t count;
    int parity; /* 1 if symmetric, -1 if antisymmetric, and otherwise 0 */
} term_list;

static ff_real weight_of(const ff_filter_axis *axis, ptrdiff_t t) {
    return (ff_real)ff_filter_weight(axis, axis->transposes ? axis->count - 1 - t : t);
}

static bool has_parity(const ff_filter_axis *axis, int parity) {
    for (ptrdiff_t t = 0; 2 * t < axis->count; t++)
        if (weight_of(axis, t) != (ff_real)parity * weight_of(axis, axis->count - 1 - t))
            return false;
    return true;
}

static term_list list_terms(term *terms, const ff_filter_axis *axis) {
    term_list list = {terms, 0, has_parity(axis, 1) ? 1 : has_parity(axis, -1) ? -1 : 0};
    for (ptrdiff_t t = 0; t < (list.parity ? (axis->count + 1) / 2 : axis->count); t++) {
        const ptrdiff_t mirror = axis->count - 1 - t;
        const ff_real weight = weight_of(axis, t) * (list.parity && t == mirror ? 0.5F : 1);
        if (weight != 0) terms[list.count++] = (term){t, mirror, weight};
    }
    return list;
}

/* A chunk is the same few vectors of each row. All the results of a group read it from L1. */
enum { CHUNK = FF_VECTOR_BYTES == 64 ? 4 : 8 };

FF_INLINE void sum_chunk(bool along, int parity, int vectors, const term_list *terms,
                         const block *b, ptrdiff_t x) {
    const term *first = terms->at, *end = first + terms->count;
    const ptrdiff_t offset = b->offset + x, step = b->step;
    for (ptrdiff_t j = 0; j < b->count; j++) {
        const ff_real *const *from = b->from + j;
        ff_vec sum[CHUNK] = {0};
        prefetch_chunk(b->next, j, x, vectors);
        FF_KEEP_ROLLED
        for (const term *t = first; t < end; t++) {
            const ff_real *tap = (along ? *from + t->tap * step : from[t->tap]) + offset;
            const ff_real *mirror =
                !parity ? tap : (along ? *from + t->mirror * step : from[t->mirror]) + offset;
            const ff_vec weight = ff_splat(t->weight);
            FF_OPAQUE(tap);
            if (parity) FF_OPAQUE(mirror);
            FF_UNROLL_FULLY
            for (int v = 0; v < vectors; v++) {
                ff_vec value = ff_load(tap + v * FF_LANES);
                if (parity > 0) value += ff_load(mirror + v * FF_LANES);
                if (parity < 0) value -= ff_load(mirror + v * FF_LANES);
                sum[v] = ff_madd(value, weight, sum[v]);
            }
        }
        ff_real *to = b->to.at + j * b->to.pitch + x;
        FF_UNROLL_FULLY
        for (int v = 0; v < vectors; v++) ff_store(to + v * FF_LANES, sum[v]);
    }
}

/* The last chunk is narrower if little is left, and overlaps the one before. */
FF_INLINE void sum_chunks(bool along, int parity, const term_list *terms, const block *b) {
    const ptrdiff_t width = b->to.width;
    for (ptrdiff_t x = 0, vectors = CHUNK; x < width; x += vectors * FF_LANES) {
        while (vectors > 1 && (vectors * FF_LANES > width || vectors * FF_LANES >= 2 * (width - x)))
            vectors /= 2;
        x = ff_min(x, width - vectors * FF_LANES);
        if (vectors == CHUNK) sum_chunk(along, parity, CHUNK, terms, b, x);
        if (vectors == 4 && CHUNK > 4) sum_chunk(along, parity, 4, terms, b, x);
        if (vectors == 2) sum_chunk(along, parity, 2, terms, b, x);
        if (vectors == 1) sum_chunk(along, parity, 1, terms, b, x);
    }
}

static void sum_terms(const term_list *terms, const block *given) {
    const block b = *given;
    if (b.step && terms->parity > 0) sum_chunks(true, 1, terms, &b);
    if (b.step && terms->parity < 0) sum_chunks(true, -1, terms, &b);
    if (b.step && terms->parity == 0) sum_chunks(true, 0, terms, &b);
    if (!b.step && terms->parity > 0) sum_chunks(false, 1, terms, &b);
    if (!b.step && terms->parity < 0) sum_chunks(false, -1, terms, &b);
    if (!b.step && terms->parity == 0) sum_chunks(false, 0, terms, &b);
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
            const ptrdiff_t count = ff_min(terms->count - t, FF_SUM_BLOCK);
            sum_terms(&(term_list){terms->at + t, count, terms->parity}, &chunk);
            for (int v = 0; v < b->count * CHUNK; v++)
                excess[v] = ff_add_block(&total[v], sum[v] - excess[v]);
        }
        for (ptrdiff_t j = 0; j < b->count; j++)
            memcpy(b->to.at + j * b->to.pitch + x, total + j * CHUNK, width * sizeof(ff_real));
    }
}

static void correlate_block(const term_list *terms, const block *b) {
    for (ptrdiff_t j = 0; j < b->count; j += FF_FILTER_GROUP) {
        block group = *b;
        group.from += j;
        group.to.at += j * b->to.pitch;
        group.next.at += j * b->next.pitch;
        group.count = ff_min(b->count - j, FF_FILTER_GROUP);
        (terms->count <= FF_SUM_BLOCK ? sum_terms : sum_many_terms)(terms, &group);
    }
}

#endif
