/* Regularisers: the colouring of one axis, for multicolour Gauss-Seidel.
 *
 * Two of the n positions that have one colour are at least `period` apart, also around the ends of
 * a periodic axis. For that, each of its last n % period positions gets an extra colour. */
#ifndef FF_CPU_REG_COLOURING_H
#define FF_CPU_REG_COLOURING_H

#include "kernels/common/variant.h"

/* The positions of one colour: first, first + period, and so on. */
typedef struct {
    ff_index first, count;
} ff_colour;

FF_INLINE int ff_colour_count(ff_index n, int period, bool wraps) {
    return period + (wraps ? (int)(n % period) : 0);
}

FF_INLINE ff_colour ff_colour_of(ff_index n, int period, bool wraps, int colour) {
    const ff_index regular = n - (wraps ? n % period : 0);
    const ff_colour extra = {regular + colour - period, 1};
    const ff_colour repeating = {colour, (regular - colour + period - 1) / period};
    return colour < period ? repeating : extra;
}

#endif
