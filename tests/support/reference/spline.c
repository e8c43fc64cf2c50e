#include "spline.h"

#include <math.h>

static void find_weights(double u, int order, int derivative, double *w) {
    w[0] = derivative <= order;
    for (int q = 1; q <= order; q++) {
        for (int j = q; j >= 0; j--) {
            const double left = j > 0 ? w[j - 1] : 0, same = j < q ? w[j] : 0;
            w[j] = q > order - derivative ? left - same
                                          : ((u + (q - j)) * left + (j + 1 - u) * same) / q;
        }
    }
}

/* 0 for the boundaries that do not repeat. */
static int64_t period_of(int bound, int64_t n) {
    switch (bound) {
    case FF_BOUND_DCT1: return n > 1 ? 2 * n - 2 : 1;
    case FF_BOUND_DCT2:
    case FF_BOUND_DST2: return 2 * n;
    case FF_BOUND_DST1: return 2 * n + 2;
    case FF_BOUND_DFT: return n;
    default: return 0;
    }
}

int extend(int bound, int64_t n, int64_t k, int64_t *index) {
    const int64_t period = period_of(bound, n), r = period ? (k % period + period) % period : k;
    *index = r < 0 ? 0 : r < n ? r : n - 1;
    if (*index == r || bound == FF_BOUND_REPLICATE) return 1;
    if (bound == FF_BOUND_ZERO || (bound == FF_BOUND_DST1 && (r == n || r == period - 1))) return 0;
    *index = bound == FF_BOUND_DCT1   ? period - r
             : bound == FF_BOUND_DST1 ? 2 * n - r
                                      : period - 1 - r;
    return bound == FF_BOUND_DCT1 || bound == FF_BOUND_DCT2 ? 1 : -1;
}

taps find_taps(int64_t origin, double x, int64_t n, int order, int bound) {
    const double period = (double)period_of(bound, n), cell = floor(x);
    const double near_cell = period ? fmod(cell, period) : fmax(-0x1p52, fmin(cell, 0x1p52));
    int64_t first = origin + (int64_t)near_cell - order / 2;
    double u = x - cell;
    if (order % 2 == 0) {
        first += u >= 0.5;
        u += u >= 0.5 ? -0.5 : 0.5;
    }
    taps t = {.count = order + 1};
    for (int r = 0; r < 3; r++) find_weights(u, order, r, t.weight[r]);
    for (int j = 0; j <= order; j++) t.sign[j] = extend(bound, n, first + j, &t.index[j]);
    return t;
}

double break_tie(int64_t origin, double x, int64_t n, int bound, int ties) {
    if (ties == FF_TIES_UP || x - floor(x) != 0.5 || x != floor(x) + 0.5) return x;
    const int64_t period = period_of(bound, n), below = origin + (int64_t)floor(x);
    const int64_t r = period ? (below % period + period) % period : below;
    const bool mirrored = period && bound != FF_BOUND_DFT && r >= n - 1;
    /* Only dct2 and dst2 mirror an even index onto an odd one. */
    const bool flips = mirrored && (bound == FF_BOUND_DCT2 || bound == FF_BOUND_DST2);
    const bool just_past_end = bound == FF_BOUND_DCT1 && r == n - 1 && below >= 0;
    const bool up = ties == FF_TIES_HIGHER ? !mirrored || just_past_end : (r % 2 != 0) != flips;
    return up ? x + 0.5 : x - 0.5;
}
