/* The axes from which each surface's dispatch header builds its pyramid of leaves.
 *
 * FF_EACH_x(X, ...) calls X(..., choice) for each choice, so the lists nest by naming one another.
 * ANY is the run-time leaf, which reads the choice from the job. */
#ifndef FF_KERNELS_LEAVES_H
#define FF_KERNELS_LEAVES_H

#include "ff_static.h" /* FF_STATIC_ORDERS and FF_STATIC_BOUNDS, written by make */
#include "kernels/common/base.h"

#define FF_EACH_NDIM(X, ...) X(__VA_ARGS__, 1) X(__VA_ARGS__, 2) X(__VA_ARGS__, 3)
#define FF_EACH_ORDER(X, ...) FF_STATIC_ORDERS(X, __VA_ARGS__) X(__VA_ARGS__, ANY)
#define FF_EACH_BOUND(X, ...) FF_STATIC_BOUNDS(X, __VA_ARGS__) X(__VA_ARGS__, ANY)
#define FF_EACH_REAL(X, ...) X(__VA_ARGS__, f32) X(__VA_ARGS__, f64)

/* For leaves that step through dense memory, and gain nothing from narrow offsets. */
#define FF_WIDE_INDEX(X, ...) X(__VA_ARGS__, i64)

/* FF_INDEX32 is set for each back end, in the files that choose a leaf. */
#if defined(FF_INDEX32) && FF_INDEX32
#define FF_EACH_INDEX(X, ...) X(__VA_ARGS__, i64) X(__VA_ARGS__, i32)
#else
#define FF_EACH_INDEX(X, ...) X(__VA_ARGS__, i64)
#endif

enum { FF_ORDER_0, FF_ORDER_1, FF_ORDER_2, FF_ORDER_3, FF_ORDER_4, FF_ORDER_5, FF_ORDER_6 };
enum { FF_ORDER_7 = 7, FF_ORDER_ANY = -1, FF_BOUND_ANY = -1 };

/* The boundary of a leaf for points whose taps are all known to be inside the field. */
enum { FF_BOUND_NONE = -2 };

/* The constants of one leaf, passed by value down to the inlined maths. */
typedef struct {
    int ndim, order, bound;
} ff_leaf;

FF_INLINE ff_leaf ff_leaf_make(int ndim, int order, int bound) {
    ff_leaf leaf = {ndim, order, bound};
    return leaf;
}

#define FF_LEAF(ndim, order, bound) ff_leaf_make(ndim, FF_ORDER_##order, FF_BOUND_##bound)

FF_INLINE int ff_leaf_order(ff_leaf leaf, int run_time) {
    return leaf.order == FF_ORDER_ANY ? run_time : leaf.order;
}

FF_INLINE int ff_leaf_bound(ff_leaf leaf, int run_time) {
    return leaf.bound == FF_BOUND_ANY ? run_time : leaf.bound;
}

/* Where a list that ends in ANY has the choice that all `count` axes share. */
static inline int ff_choice_slot(const int *list, const int *choice, int count) {
    bool shared = true;
    for (int d = 1; d < count; d++) shared = shared && choice[d] == choice[0];
    int slot = 0;
    while (list[slot] >= 0 && !(shared && list[slot] == choice[0])) slot++;
    return slot;
}

#define FF_CHOICE(prefix, name) prefix##name,

/* The position in a list whose last axis is the bound, and whose others come to `outer`. */
static inline int ff_bound_slot(int outer, const int *bound, int count) {
    static const int bounds[] = {FF_EACH_BOUND(FF_CHOICE, FF_BOUND_)};
    return outer * (int)(sizeof bounds / sizeof *bounds) + ff_choice_slot(bounds, bound, count);
}

/* The position in an ndim x order x bound list, for `count` axes with these orders and bounds. */
static inline int ff_leaf_slot(int ndim, const int *order, const int *bound, int count) {
    static const int orders[] = {FF_EACH_ORDER(FF_CHOICE, FF_ORDER_)};
    const int order_count = sizeof orders / sizeof *orders;
    return ff_bound_slot((ndim - 1) * order_count + ff_choice_slot(orders, order, count), bound,
                         count);
}

#ifdef FF_INDEX32
/* The position in a real x index list. */
static inline int ff_variant_slot(int real_bits, bool fits_32_bits) {
    return (real_bits == 64) * (1 + FF_INDEX32) + (FF_INDEX32 && fits_32_bits);
}
#endif

#endif
