/* filter: a kernel as a list of the terms that each result adds up. */
#ifndef FF_CPU_FILTER_TERMS_H
#define FF_CPU_FILTER_TERMS_H

#include "lib-cpu/simd/vector.h"
#include "plan.h"

/* A nonzero tap. In a kernel with a parity it also stands for its mirror image, tap `last - tap`.
 * The two samples are halved before they are added, so as not to overflow, and the weight doubled.
 */
typedef struct {
    int32_t tap;
    ff_real weight;
} term;

_Static_assert(sizeof(term) <= FF_TERM_BYTES, "the plan reserves too little");

typedef struct {
    const term *at;
    ptrdiff_t count, last;
    int parity;    /* 1 if symmetric, -1 if antisymmetric, and otherwise 0 */
    bool is_dense; /* no tap is missing between the first term and the last */
} term_list;

static ff_real weight_of(const ff_filter_axis *axis, ptrdiff_t t) {
    return (ff_real)ff_filter_weight(axis, axis->transposes ? axis->count - 1 - t : t);
}

static bool has_parity(const ff_filter_axis *axis, int parity) {
    for (ptrdiff_t t = 0; 2 * t < axis->count; t++) {
        const ff_real weight = weight_of(axis, t), mirror = weight_of(axis, axis->count - 1 - t);
        if (weight != (ff_real)parity * mirror || isinf(2 * weight)) return false;
    }
    return true;
}

static term_list list_terms(term *terms, const ff_filter_axis *axis, ff_real gain) {
    const ptrdiff_t last = axis->count - 1;
    const int parity = last == 0 ? 0 : has_parity(axis, 1) ? 1 : has_parity(axis, -1) ? -1 : 0;
    ptrdiff_t count = 0;
    for (int32_t t = 0; t <= (parity ? last / 2 : last); t++) {
        const ff_real weight = weight_of(axis, t) * (parity && 2 * t != last ? 2 * gain : gain);
        if (weight != 0) terms[count++] = (term){t, weight};
    }
    return (term_list){terms, count, last, parity,
                       count > 0 && terms[count - 1].tap - terms->tap < count};
}

#endif
